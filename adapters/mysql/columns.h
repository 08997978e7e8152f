#pragma once

#include "adapters/mysql/client.h"
#include "adapters/text_rows.h"

// What information_schema says of a column, in Tufa's terms.

namespace tufa::mysql {

inline constexpr std::string_view column_fields =
    "column_name, data_type, column_type, is_nullable, character_maximum_length, numeric_precision, numeric_scale, "
    "character_set_name, collation_name";

/// From a row that starts with those fields.
TableColumn column_from(const TextRow& row);
bool is_declared_nullable(const TextRow& row);
/// NULL counts as 0.
int64_t number_in(const std::string& text);

/// To MariaDB, JSON is text with a check. Its information_schema hides checks from those who may only read.
class JsonChecks {
 public:
  JsonChecks(const Client& client, const std::string& quoted_table);
  bool cover(const std::string& column) const;

 private:
  std::string definition_;
};

}  // namespace tufa::mysql
