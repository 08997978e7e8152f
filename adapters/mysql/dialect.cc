#include "adapters/mysql/dialect.h"

#include <fmt/core.h>

#include "adapters/mysql/spatial.h"
#include "adapters/mysql/text_rules.h"
#include "adapters/mysql/translations.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::mysql {
namespace {

using enum TypeId;
bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) { return contains(names, name); }

std::optional<std::string> decimal_literal(const Numeric& number) {
  constexpr int max_digits = 35;
  constexpr int max_scale = 30;
  bool fits =
      number.is_finite() && number.scale() <= max_scale && (number.is_zero() || number.magnitude() <= max_digits);
  return fits ? std::optional(number.to_string()) : std::nullopt;
}

/// With an exponent, or it would be a decimal.
std::optional<std::string> double_literal(double number) {
  return std::isfinite(number) ? std::optional(fmt::format("{:.16e}", number)) : std::nullopt;
}

std::optional<std::string> time_literal(const Value& value) {
  std::string spelt = value.to_string();
  if (spelt.find('-') != 4 || spelt.ends_with("BC")) return std::nullopt;  // Outside the years 1 to 9999.
  return fmt::format("{} '{}'", value.type().id == date ? "DATE" : "TIMESTAMP", spelt.substr(0, spelt.find('+')));
}

class MySqlDialect final : public Dialect {
 public:
  explicit MySqlDialect(Flavor flavor) : flavor_(flavor), translations_(translations_for(flavor)) {}

  std::string_view name() const override { return "MySQL"; }
  std::span<const Translation> translations() const override { return translations_; }
  std::string quote(std::string_view name) const override { return enquote(name, '`'); }
  std::string_view no_limit() const override { return "18446744073709551615"; }

  std::optional<std::string> literal(const Value& value) const override {
    if (value.is_null()) return "NULL";
    TypeId type = value.type().id;
    if (integer_types.contains(type)) return value.to_string();
    if (text_types.contains(type)) return text_literal(value.get<Text>());
    if (datetime_types.contains(type)) return time_literal(value);
    switch (type) {
      case boolean: return value.get<bool>() ? "TRUE" : "FALSE";
      case numeric: return decimal_literal(value.get<Numeric>());
      case float4: return double_literal(value.get<float>());
      case float8: return double_literal(value.get<double>());
      case bytea: return "x'" + to_hex(value.get<Bytes>()) + "'";
      case TypeId::geometry: return "x'" + to_hex(stored_form(value.get<Geometry>())) + "'";
      default: return std::nullopt;
    }
  }

  std::optional<std::string> is_among(const Operand& integer, std::string_view keys) const override {
    return fmt::format("{} IN ({})", integer.sql, keys);
  }

  std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const override {
    const NativeColumn& about = native(column);

    if (datetime_types.contains(column.type.id)) return if_valid_date(name);
    if (about.data_type == "year") return "(" + name + " + 0)";  // Against a bare YEAR, 5 means 2005.
    if (about.has_fixed_decimals) return "CAST(" + name + " AS DOUBLE)";
    // A quotient has more digits than it shows.
    if (about.is_of_a_view && about.data_type == "decimal")
      return fmt::format("CAST({} AS DECIMAL({},{}))", name, column.type.precision(), column.type.scale());
    if ((plain | TypeId::geometry).contains(column.type.id)) return read_form(column, name);
    if (!is_character_string(about) && !is_one_of(about.data_type, {"enum", "set"})) return std::nullopt;
    return is_character_string(about) && about.character_set == "utf8mb4" ? name
                                                                          : "CONVERT(" + name + " USING utf8mb4)";
  }

  bool may_hold(const TableColumn& column, const Value& value) const override {
    const TypeId type = value.type().id;
    if (text_types.contains(type))
      return !is_character_string(native(column)) ||
             can_hold(native(column).character_set, value.get<Text>()).value_or(true);
    if (exact_numbers.contains(type)) return number_in(value).is_finite() && can_hold(column, number_in(value));
    return !(float_types | datetime_types).contains(type) || literal(value).has_value();
  }

  std::string read_form(const TableColumn& column, const std::string& name) const override {
    const NativeColumn& about = native(column);

    // A FLOAT would be printed with six digits.
    if (about.data_type == "float" || about.has_fixed_decimals) return "CAST(" + name + " AS DOUBLE)";
    if (about.data_type == "bit") return "(" + name + " + 0)";
    return is_geometry(about) && !column.is_spatial_twin ? "ST_AsText(" + name + ")" : name;
  }

  // MySQL copies these whole into its sort buffer, and fails if one is larger.
  bool sorts_rows_with(const TableColumn& column) const override {
    return native(column).data_type != "json" && !is_geometry(native(column));
  }

  // NULL is the least value here. Testing for it costs the index, so that is done only where it matters.
  std::optional<std::string> sort_key(const Operand& operand, const SortKey& key) const override {
    std::string sql = operand.sql;
    if (!is_short(operand)) return std::nullopt;
    if (text_types.contains(operand.type.id) && !is_byte_ordered(operand)) sql = "CAST(" + sql + " AS BINARY)";
    if (key.descending) sql += " DESC";
    if (key.nulls_first != key.descending || !operand.may_be_null) return sql;
    return fmt::format("{} IS NULL{}, {}", operand.sql, key.nulls_first ? " DESC" : "", sql);
  }

  // A server may group by sorting, and so on a prefix. It may tell 0 from -0.
  std::optional<std::string> group_key(const Operand& operand) const override {
    if (!is_short(operand) || (float_types.contains(operand.type.id) && !operand.is_only_printed)) return std::nullopt;
    if (!text_types.contains(operand.type.id) || is_byte_ordered(operand)) return operand.sql;
    return fmt::format("CONVERT({} USING utf8mb4) COLLATE {}", operand.sql, exact_collation(flavor_));
  }

  // A union gives its decimals one scale, and may lose a float's sign or digits.
  bool keeps_type(Type type) const override {
    if (type.id == numeric)
      return type.has_modifier() && type.scale() >= 0 && type.scale() <= 30 && type.precision() <= 35;
    return (integer_types | text_types | datetime_types | boolean).contains(type.id);
  }

  // MariaDB needs room for fifteen rows in its sort buffer, with each key at its longest.
  bool has_room_for(std::span<const Operand> keys) const override {
    constexpr int64_t most_characters = 4096;
    int64_t characters = 0;
    for (const Operand& key : keys) {
      if (text_types.contains(key.type.id) && !key.is_only_printed)
        characters += key.column != nullptr     ? native(*key.column).max_length
                      : key.type.has_modifier() ? key.type.length()
                                                : int64_t{longest_shipped_text};
    }
    return characters <= most_characters;
  }

  // MariaDB takes quadratic time for the others.
  bool aggregates_over_windows(std::string_view function) const override {
    return function == "count" || function == "sum";
  }
  const SourceSpeeds& speeds() const override { return mysql_speeds; }
  bool has_full_join() const override { return false; }
  bool joins_only_by_index() const override { return true; }

  bool can_look_up(const Operand& key, const Operand& value) const override {
    if (text_types.contains(key.type.id)) return key.column != nullptr && is_character_string(native(*key.column));
    if (datetime_types.contains(key.type.id)) return key.column != nullptr && value.column != nullptr;
    return integer_types.contains(key.type.id) || key.type.id == bytea ||
           (key.type == value.type && key.type.id == numeric && key.type.has_modifier());
  }

  std::any native_column_for(Type type) const override {
    std::string name = text_types.contains(type.id) ? "varchar" : type.id == numeric ? "decimal" : "";
    return NativeColumn{.data_type = name, .character_set = "utf8mb4"};
  }

 private:
  Flavor flavor_;
  std::vector<Translation> translations_;
};

}  // namespace

const NativeColumn& native(const TableColumn& column) { return std::any_cast<const NativeColumn&>(column.native); }

bool is_geometry(const NativeColumn& column) {
  return is_one_of(column.data_type, {"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring",
                                      "multipolygon", "geometrycollection", "geomcollection"});
}

bool is_sorted_as_it_is(const TableColumn& column) {
  const Dialect& any = dialect(Flavor::mysql);
  std::optional<std::string> value = any.value_of(column, "c");
  return value && any.sort_key({column.type, *value, nullptr, &column, "c", false}, {}) == "c";
}

std::string_view exact_collation(Flavor flavor) {
  return flavor == Flavor::mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

std::string if_valid_date(const std::string& name) {
  return fmt::format("(CASE WHEN YEAR({0}) > 0 AND DAY({0}) BETWEEN 1 AND DAY(LAST_DAY({0})) THEN {0} END)", name);
}

std::string text_literal(std::string_view text) {
  bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '\'' && c != '\\'; });
  return is_plain ? fmt::format("'{}'", text) : fmt::format("_utf8mb4 x'{}'", to_hex(text));
}

const Dialect& dialect(Flavor flavor) {
  static const MySqlDialect for_mariadb(Flavor::mariadb);
  static const MySqlDialect for_mysql(Flavor::mysql);
  return flavor == Flavor::mariadb ? for_mariadb : for_mysql;
}

}  // namespace tufa::mysql
