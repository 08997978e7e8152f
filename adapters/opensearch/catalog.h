#pragma once

#include "adapters/opensearch/client.h"

namespace tufa::opensearch {

/// What the config says of a table. It is also the table's `native`.
struct TableSettings {
  static const TableSettings& of(const Table& table) { return *std::any_cast<TableSettings>(&table.native); }

  std::string index;  // Encoded. It may be an alias, a pattern or a list.
  std::vector<std::string> arrays;
};

/// The open indexes, the aliases and the data streams, but for those whose names start with a dot.
std::vector<std::string> list_indexes(Client& client);
/// Empty if there is no such index.
std::string version_of(Client& client, const TableSettings& settings);
void describe_columns(Client& client, const TableSettings& settings, Table& table);
void measure_table(Client& client, Table& table);

}  // namespace tufa::opensearch
