#pragma once

#include "adapters/json_object.h"
#include "adapters/opensearch/field.h"

namespace tufa::opensearch {

/// A read's `native`: all of it but its query, which may have to wait for a join's keys. It points into its table.
struct Search {
  struct Output {
    std::string function;  // An aggregate's name. Empty for a field itself.
    const Field* field;    // Null for count(*).
  };

  /// The index's path, and what `body` gives for the query.
  std::string statement(const std::string& query) const;
  static std::string query_in(std::string_view statement);
  /// With no paging. `composite` is added to a grouping's own settings, and `aggregations` to the search's.
  JsonFields body(const std::string& query, const JsonFields& composite = {},
                  const JsonFields& aggregations = {}) const;

  std::string index;
  std::vector<Output> outputs;
  /// The fields that the server goes by. If a document has several values in one, the result means nothing.
  std::vector<std::string> singles;
  std::optional<std::vector<const Field*>> group_keys;  // Nothing if documents are wanted.
  std::vector<std::string> sort;
  std::optional<int64_t> limit;
  int64_t most_page_rows = 0;
};

/// The name of an output's aggregation, or of a key.
inline std::string name_at(size_t position) { return fmt::format("c{}", position); }

SqlError several_values(const std::string& field);

}  // namespace tufa::opensearch
