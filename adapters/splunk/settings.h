#pragma once

#include "adapters/adapter.h"
#include "adapters/url.h"

namespace tufa::splunk {

inline constexpr std::string_view time_field = "_time";

/// What `Table::native` holds.
struct DeclaredTable {
  static const DeclaredTable& of(const Table& table) { return *std::any_cast<const DeclaredTable*>(table.native); }

  std::vector<std::string> indexes;
  std::string search;  // What its events have to match, and maybe commands. It is the administrator's own.
  std::vector<TableColumn> columns;
  std::optional<double> rows;
};

struct Settings {
  static std::vector<std::string> keys();
  explicit Settings(const SourceConfig& config);

  Url url;
  ClientTls tls;
  std::vector<std::string> harmless_warnings;
  std::map<std::string, DeclaredTable> tables;
};

}  // namespace tufa::splunk
