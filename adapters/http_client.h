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
    std::string body;
    std::vector<std::string> headers;
    std::chrono::seconds timeout{};  // Zero for none. A request that has one is not interrupted.
    std::string_view content_type = "application/json";
  };
  struct Response {
    long status = 0;
    std::string body;
  };

  HttpClient(const Host& host, const ClientTls& tls, const std::string& user, const std::string& password);

  /// Throws SQLSTATE 08006 unless a whole response comes.
  Response send(const Request& request);
  /// For a response that may be of any size: returns its status. A later request breaks it off.
  long open(const Request& request);
  /// Appends more of its body. Returns false at its end, and throws SQLSTATE 08006 if that is not a proper one.
  bool read_more(std::string& body);

  const Wire& wire() const { return wire_; }
  /// See `Connection::interrupter`. It closes the connection, which is how a server learns to stop.
  std::function<void()> interrupter() const;

 private:
  struct Handles;

  /// Until there are bytes to take, or the response has ended.
  void transfer();

  std::shared_ptr<Handles> handles_;
  std::string origin_;
  Wire wire_;
};

}  // namespace tufa
