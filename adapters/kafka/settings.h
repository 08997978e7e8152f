#pragma once

#include "adapters/adapter.h"
#include "adapters/url.h"

namespace tufa::kafka {

/// What `TableColumn::native` holds: where in a message its value is.
enum class Place : uint8_t { field, partition, offset, timestamp, key, value };
inline Place place_of(const TableColumn& column) { return std::any_cast<Place>(column.native); }

struct DeclaredTable {
  std::string topic;
  std::vector<TableColumn> columns;
  bool is_stream = true;
  std::string event_time;  // The name of a column, or empty.
  std::chrono::microseconds lateness{};
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(10);  // Zero for never.
  bool skips_late = false;
  bool skips_malformed = false;
  int64_t nanos_per_tick = 1'000'000;  // Of a time that is written as a number.
};

struct Settings {
  static std::vector<std::string> keys();
  explicit Settings(const SourceConfig& config);

  SourceConfig config;
  Url url;
  ClientTls tls;
  std::string sasl_mechanism = "PLAIN";
  size_t max_streams = 32;
  std::chrono::milliseconds outage_timeout = std::chrono::minutes(5);
  std::map<std::string, DeclaredTable> tables;
};

}  // namespace tufa::kafka
