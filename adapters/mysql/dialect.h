#pragma once

#include "conventions/remote/dialect.h"

namespace tufa::mysql {

enum class Flavor : uint8_t { mariadb, mysql };

/// What `TableColumn::native` holds: the column as information_schema describes it.
struct NativeColumn {
  std::string data_type;  // "varchar"
  std::string character_set;
  std::string collation;
  int64_t max_length = 0;           // In characters, or in bytes for a binary string.
  bool has_fixed_decimals = false;  // As in DOUBLE(7,2), which compares only those.
  bool is_unsigned = false;
  bool is_of_a_view = false;
  bool is_of_innodb = true;
  /// For a spatial column of MySQL 8 that has one SRID, in a system that Tufa knows how to ask about.
  std::optional<int64_t> srid;
  bool is_geographic = false;  // That is in degrees from Greenwich.
};

bool is_geometry(const NativeColumn& column);

const NativeColumn& native(const TableColumn& column);

/// Whether ORDER BY can name the column itself, and so use an index.
bool is_sorted_as_it_is(const TableColumn& column);

/// The collation that compares by code point and does not ignore trailing blanks. utf8mb4_bin does ignore them.
std::string_view exact_collation(Flavor flavor);
/// The value of a date or a time, or NULL if no calendar has its day.
std::string if_valid_date(const std::string& name);
/// A literal that needs no escaping, whatever the text holds.
std::string text_literal(std::string_view text);
const Dialect& dialect(Flavor flavor);

}  // namespace tufa::mysql
