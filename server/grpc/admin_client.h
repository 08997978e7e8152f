#pragma once

#include "server/grpc/client.h"

namespace tufa {

/// AdminService's calls, with their answers as tables.
class AdminClient {
 public:
  explicit AdminClient(Gateway gateway) : client_(std::move(gateway)) {}

  struct Adapters {
    Result kinds;
    Result sources;
  };
  Adapters adapters() const;
  /// An empty name stands for all.
  Result tables(const std::string& source, const Warn& warn) const;
  Result columns(const std::string& source, const std::string& table, const Warn& warn) const;
  /// With `is_brief`, it has the columns that fit a terminal.
  Result queries(bool only_running, bool is_brief) const;
  void cancel(uint64_t query_id) const;
  /// Returns how many tables it has.
  size_t refresh(const std::string& source) const;
  /// With `is_brief`, it has the columns that fit a terminal.
  Result views(bool is_brief) const;
  /// Returns how many rows it has.
  size_t refresh_view(const std::string& name) const;
  std::vector<std::string> reload() const;

 private:
  GatewayClient client_;
};

}  // namespace tufa
