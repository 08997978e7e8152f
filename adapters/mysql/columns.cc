#include "adapters/mysql/columns.h"

#include "core/types/scalar_text.h"

namespace tufa::mysql {
namespace {

enum ColumnField { name, data_type, column_type, is_nullable, length, precision, scale, character_set, collation };

bool is_unsigned(const TextRow& column) {
  return column[column_type].find(" unsigned") != std::string::npos || column[data_type] == "bit";
}

Type type_from(const TextRow& column) {
  using enum TypeId;
  const std::string& kind = column[data_type];

  const auto digits = static_cast<int>(number_in(column[precision]));
  const Type unsigned_64_bits = Type::numeric(20, 0);

  if (kind == "tinyint" || kind == "year") return int2;
  if (kind == "smallint") return is_unsigned(column) ? int4 : int2;
  if (kind == "mediumint") return int4;
  if (kind == "int") return is_unsigned(column) ? int8 : int4;
  if (kind == "bigint") return is_unsigned(column) ? unsigned_64_bits : int8;
  if (kind == "bit") return digits == 1 ? boolean : unsigned_64_bits;
  if (kind == "decimal") return Type::numeric(digits, static_cast<int>(number_in(column[scale])));
  if (kind == "float") return float4;
  if (kind == "double") return float8;
  if (kind.ends_with("char")) return Type::varchar(static_cast<int>(number_in(column[length])));
  if (kind.ends_with("binary") || kind.ends_with("blob") || kind == "vector") return bytea;
  if (kind == "date") return date;
  if (kind == "datetime") return timestamp;
  if (kind == "timestamp") return timestamptz;
  if (kind == "json") return jsonb;
  if (kind == "uuid") return uuid;
  return kind == "time" ? interval : text;
}

}  // namespace

TableColumn column_from(const TextRow& row) {
  Type type = type_from(row);
  return {.name = row[name],
          .type = type,
          .nullable = is_declared_nullable(row) || datetime_types.contains(type.id),  // A zero date is NULL to Tufa.
          .native = NativeColumn{row[data_type], row[character_set], row[collation], number_in(row[length]),
                                 float_types.contains(type.id) && !row[scale].empty(), is_unsigned(row)}};
}

bool is_declared_nullable(const TextRow& row) { return row[is_nullable] == "YES"; }

int64_t number_in(const std::string& text) { return text.empty() ? 0 : parse_number<int64_t>(text); }

JsonChecks::JsonChecks(const Client& client, const std::string& quoted_table) {
  try {
    definition_ = client.query("SHOW CREATE TABLE " + quoted_table).at(0).at(1);
  } catch (const SqlError& error) {
    if (error.state == sqlstate::connection_failure) throw;  // Otherwise it is a view, which has no checks.
  }
}

bool JsonChecks::cover(const std::string& column) const {
  return definition_.find(fmt::format(" CHECK (json_valid({}))", dialect(Flavor::mariadb).quote(column))) !=
         std::string::npos;
}

}  // namespace tufa::mysql
