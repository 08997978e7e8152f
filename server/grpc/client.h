#pragma once

#include <stop_token>

#include "server/engine/result.h"
#include "server/progress_watch.h"

// Calls to a running gateway, for the command line.

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace tufa {

/// Where it is, and how to get in.
struct Gateway {
  std::string address;
  std::string user;
  std::string password;
  bool uses_tls = false;
  std::string authority;  // These three are in PEM. With no authority, it trusts those that the system does.
  std::string certificate;
  std::string key;
};

using Warn = std::function<void(const std::string& message)>;

inline std::string with_detail(const std::string& message, const std::string& detail) {
  return detail.empty() ? message : message + ". " + detail;
}

/// How whoever has asked a query stops it, and hears of it.
struct Onlooker {
  static constexpr std::chrono::milliseconds progress_interval{250};

  std::stop_token stop;
  Warn warn;                 // For each notice: a stream's at once, and others after the last row.
  ProgressHandler progress;  // It may be null, and may be called on another thread.
};

class GatewayClient {
 public:
  explicit GatewayClient(Gateway gateway);

  /// The result must not outlive the client.
  Result execute(const std::string& sql, Onlooker onlooker) const;

  // For other calls.

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  void introduce(grpc::ClientContext& context) const;
  /// Throws unless it is OK. `sql` is what its error may point into.
  void check(const grpc::Status& status, std::string_view sql = {}) const;

 private:
  Gateway gateway_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace tufa
