#pragma once

#include "server/engine/engine.h"

namespace tufa {

/// A front end that is serving. Destroying it cancels its queries and closes its connections.
class Listener {
 public:
  virtual ~Listener() = default;
  /// With the port that was chosen, if 0 was asked for.
  virtual ListenAddress address() const = 0;
  /// For the connections to come. It is called only on one that began with TLS.
  virtual void use_certificates(const TlsConfig& tls) = 0;
  /// Takes no more clients, and waits for those that are at work, but no longer than `patience`.
  virtual void drain(std::chrono::milliseconds patience) = 0;
};

/// Throws, naming the key at fault, if a listener could not use it.
void check_tls(const TlsConfig& tls);
/// These throw if the address cannot be had.
std::unique_ptr<Listener> listen_for_grpc(const std::shared_ptr<Engine>& engine, const ListenAddress& address,
                                          const std::optional<TlsConfig>& tls);
std::unique_ptr<Listener> listen_for_postgres(const std::shared_ptr<Engine>& engine, const ListenAddress& address,
                                              const std::optional<TlsConfig>& tls);

}  // namespace tufa
