#pragma once

#include <functional>
#include <memory>

#include "adapters/url.h"

namespace tufa::cassandra {

/// A TCP connection, maybe with TLS. Its calls block, and throw SQLSTATE 08006 if it breaks or stays silent.
class Line {
 public:
  Line(const Host& host, const ClientTls& tls);

  /// How long a call may take from now on.
  void set_patience(std::chrono::seconds patience) { patience_ = patience; }
  void send(std::string_view bytes);
  std::string receive(size_t count);
  /// Makes the running call fail, and all later ones. It may be called on any thread, and after the line is gone.
  std::function<void()> interrupter() const;

 private:
  struct State;

  template <class Start>
  void run(Start start);

  std::shared_ptr<State> state_;
  std::chrono::seconds patience_{5};
};

}  // namespace tufa::cassandra
