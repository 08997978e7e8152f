#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/value.h"

namespace tufa {

class Convention;

/// How a column's values are spread. Shares are of all rows.
struct Distribution {
  struct Point {
    Value value;
    double share;
  };

  std::optional<double> null_share;
  std::vector<Point> common;      // Frequent values, each with its share.
  std::vector<Point> cumulative;  // The other values: ascending bounds, each with the share that is at most that.
};

struct TableColumn {
  std::string name;
  Type type;
  bool nullable = true;
  std::optional<double> distinct_values;
  std::optional<double> average_bytes;
  std::any native;  // What only the adapter understands, such as the source's own type and collation.
  Distribution distribution;
  bool is_hidden = false;  // * leaves it out.
  std::string remark;      // Why it has this type, if that may be a surprise. A sentence, for errors.
  /// It is hidden, and has as geometry the values of the text column of its name. It stands in for that column in a
  /// statement that makes use of geometry.
  bool is_spatial_twin = false;
};

struct Index {
  std::vector<size_t> columns;  // Positions in the table.
  /// How many of the first columns it has in Tufa's ascending order, with NULL last.
  size_t ordered_columns = 0;
  bool is_unique = false;  // Among rows with no NULL in these columns. Answers depend on this being true.
  /// The rows are stored in it. A source that only scans must then always give them in its order.
  bool is_clustered = false;
};

/// Of a table that grows for ever, and can be read as it does. Both are names of columns.
struct Streaming {
  std::string event_time;  // Empty if it has none. No row is much older in it than those before.
  std::string position;    // Orders the rows of one partition.
};

/// What is known of a table in a source. It is const once it is shared.
struct Table {
  std::string source;
  std::string schema;  // Within the source; empty where the source has no schemas.
  std::string name;
  std::vector<TableColumn> columns;
  std::vector<size_t> primary_key;  // Positions in `columns`.
  std::optional<double> rows;
  const Convention* convention = nullptr;  // Where it can be scanned.
  std::vector<Index> indexes;
  std::optional<size_t> max_statement_bytes;  // That its source takes.
  bool compares_text_natively = false;
  std::string version;  // As `Connection::versions` gave it.
  std::any native;      // What only the adapter understands.
  std::optional<Streaming> streaming;
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace tufa
