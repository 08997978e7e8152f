#pragma once

#include "server/engine/engine.h"

namespace tufa {

/// A front end that is serving. Destroying it cancels its queries and closes its connections.
class Listener {
 public:
  virtual ~Listener() = default;
  /// With the port that was chosen, if 0 was asked for.
  virtual ListenAddress address() const = 0;
};

/// These throw if the address cannot be had.
std::unique_ptr<Listener> listen_for_grpc(const std::shared_ptr<Engine>& engine, const ListenAddress& address);
std::unique_ptr<Listener> listen_for_postgres(const std::shared_ptr<Engine>& engine, const ListenAddress& address);

}  // namespace tufa
