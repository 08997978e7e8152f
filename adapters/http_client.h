#pragma once

#include <chrono>

#include "adapters/adapter.h"
#include "adapters/url.h"

namespace tufa {

/// One connection to one server. It follows no redirect and uses no proxy, so a password goes nowhere else.
class HttpClient {
 public:
  struct Request {
    std::string_view method;
    std::string target;  // The path and the query, encoded.
    std::string json;
    std::vector<std::string> headers;
    std::chrono::seconds timeout{};  // Zero for none. A request that has one is not interrupted.
  };
  struct Response {
    long status = 0;
    std::string body;
  };

  HttpClient(const Host& host, const ClientTls& tls, const std::string& user, const std::string& password);

  /// Throws SQLSTATE 08006 unless a whole response comes.
  Response send(const Request& request);

  const Wire& wire() const { return wire_; }
  /// See `Connection::interrupter`. It closes the connection, which is how a server learns to stop.
  std::function<void()> interrupter() const;

 private:
  struct Handles;

  void transfer(bool may_be_interrupted);

  std::shared_ptr<Handles> handles_;
  std::string origin_;
  Wire wire_;
};

/// For a part of a path. It leaves commas and stars as they are.
std::string percent_encoded(std::string_view text);

}  // namespace tufa
