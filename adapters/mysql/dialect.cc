#include "adapters/mysql/dialect.h"

#include <fmt/core.h>

#include "core/lists.h"

namespace tufa::mysql {
namespace {

using enum TypeId;
using enum Fidelity;

constexpr TypeSet exact_numbers = integer_types | numeric;
constexpr TypeSet plain = exact_numbers | float_types | datetime_types | boolean | bytea;

/// A server sorts only by the first max_sort_length bytes, and fails if a few keys outgrow its sort buffer.
constexpr int64_t max_sort_key_length = 1024;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) { return contains(names, name); }

/// CHAR, VARCHAR or TEXT. An ENUM is indexed and sorted by position, and a UUID by its bytes.
bool is_character_string(const NativeColumn& column) {
  return column.data_type.ends_with("char") || column.data_type.ends_with("text");
}

bool is_geometry(const NativeColumn& column) {
  return is_one_of(column.data_type, {"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring",
                                      "multipolygon", "geometrycollection", "geomcollection"});
}

bool is_byte_ordered(const Operand& operand) {
  if (operand.column == nullptr || !is_character_string(native(*operand.column))) return false;
  const NativeColumn& column = native(*operand.column);
  // CHAR is stored padded, and its index compares it so.
  return column.data_type != "char" &&
         is_one_of(column.collation, {exact_collation(Flavor::mariadb), exact_collation(Flavor::mysql)});
}

/// A server refuses to compare a column with a constant that its character set cannot hold.
bool can_hold(std::string_view character_set, std::string_view value) {
  auto all_bytes = [&](auto allowed) {
    return std::ranges::all_of(value, [&](uint8_t byte) { return allowed(byte); });
  };
  if (is_one_of(character_set, {"utf8mb4", "utf16", "utf16le", "utf32"})) return true;
  if (is_one_of(character_set, {"utf8mb3", "utf8", "ucs2"})) return all_bytes([](uint8_t byte) { return byte < 0xf0; });
  if (character_set == "latin1") return all_bytes([](uint8_t byte) { return byte < 0xc0 || byte == 0xc3; });
  return !is_one_of(character_set, {"swe7", "sjis"}) && is_ascii(value);
}

bool byte_ordered_against_constants(const Call& call) {
  return is_byte_ordered(call.args[0]) && call.tests_against_constants();
}

bool index_can_find(const Call& call) {
  const NativeColumn& column = native(*call.args[0].column);
  return is_character_string(column) && std::ranges::all_of(call.args.subspan(1), [&](const Operand& arg) {
           return arg.constant != nullptr && can_hold(column.character_set, arg.constant->get<Text>());
         });
}

/// Under other collations, the index range for a prefix loses rows that go on with an emoji or a tab.
bool index_can_find_prefix(const Call& call) {
  if (!index_can_find(call)) return false;
  Text pattern = call.args[1].constant->get<Text>();
  return !pattern.starts_with('%') && !pattern.starts_with('_') &&
         is_one_of(native(*call.args[0].column).collation,
                   {"utf8mb4_general_ci", "utf8mb3_general_ci", "latin1_swedish_ci", "utf8mb4_0900_bin"});
}

/// An index on a TIMESTAMP cannot be searched for an instant that the type cannot hold.
bool index_can_find_time(const Call& call) {
  return std::ranges::all_of(call.args.subspan(1), [](const Operand& arg) {
    if (arg.constant == nullptr || arg.constant->is_null()) return false;
    std::string spelt = arg.constant->to_string();
    return arg.type.id != timestamptz || (spelt >= "1971" && spelt < "2038");
  });
}

bool can_hold(const TableColumn& column, const Numeric& number) {
  const NativeColumn& about = native(column);
  if (about.data_type == "decimal" && !column.type.has_modifier()) return true;
  const int scale = column.type.has_modifier() ? column.type.scale() : 0;
  if (number.rounded(scale) != number || (about.is_unsigned && number.sign() < 0)) return false;
  if (about.data_type == "decimal") return number.is_zero() || number.magnitude() <= column.type.precision() - scale;
  int bits = about.data_type == "tinyint"     ? 8
             : about.data_type == "smallint"  ? 16
             : about.data_type == "mediumint" ? 24
             : about.data_type == "int"       ? 32
                                              : 64;
  Numeric bound = Numeric::from_int128(Int128{1} << (about.is_unsigned ? bits : bits - 1));
  return number >= -bound && number < bound;
}

/// A server may round or clip a constant to a column's type, and take 1.005 for 1.01, or -129 for -128. It may take -1
/// for 2^64 - 1, too. Adding 0.0 to the column stops all that, at the price of its index.
bool constant_may_not_fit(const Call& call) {
  return std::ranges::any_of(call.args.subspan(1), [&](const Operand& arg) {
    if (arg.constant == nullptr || arg.constant->is_null()) return false;
    Numeric number = arg.type.id == numeric ? arg.constant->get<Numeric>() : Numeric(arg.constant->integer());
    return call.args[0].column == nullptr || !can_hold(*call.args[0].column, number);
  });
}

/// A server that finds one row by its key treats that row's values as constants, and may round them likewise.
bool types_differ(const Call& call) {
  return !call.tests_against_constants() &&
         (call.args[0].type != call.args[1].type || !call.args[0].type.has_modifier());
}

bool only_widens(const Call& call) { return exact_numbers.contains(call.result.id); }

std::vector<Translation> translations_for(Flavor flavor) {
  return {
      {comparisons, exact_numbers, "{0} + 0.0 {f} {1}", exact, constant_may_not_fit},
      {comparisons, numeric, "{0} + 0.0 {f} {1} + 0.0", exact, types_differ},
      {"IS NOT DISTINCT FROM", numeric, "{0} + 0.0 <=> {1} + 0.0", exact, types_differ},
      {"IN", exact_numbers, "{0} + 0.0 IN ({rest})", exact, constant_may_not_fit},
      {"IS NOT DISTINCT FROM", exact_numbers, "{0} + 0.0 <=> {1}", exact, constant_may_not_fit},
      {comparisons, plain, "{0} {f} {1}"},
      {"IN", plain, "{0} IN ({rest})"},
      {"IS NOT DISTINCT FROM", plain, "{0} <=> {1}"},
      {"IS DISTINCT FROM", plain, "NOT ({0} <=> {1})"},
      {null_tests, plain | text_types, "{0} {f}"},
      {"NOT", boolean, "NOT {0}"},
      // Not for decimals, whose branches would be given one scale.
      {"CASE", integer_types | boolean, "CASE {branches} END"},
      {"COALESCE", integer_types | boolean, "COALESCE({all})"},
      {"CAST", integer_types, "{0}", exact, only_widens},
      // These can raise, and so stay in Tufa, unless the divisor is a harmless constant.
      {"/", integer_types, "CAST({0} AS SIGNED) DIV {1}"},
      {"%", integer_types, "CAST({0} AS SIGNED) % {1}"},

      // The value of a date is a CASE that turns zero dates into NULL, which no index helps with.
      {"=, <, <=, >, >=", datetime_types, "{bare} {f} {1}", superset, index_can_find_time},
      {"IN", datetime_types, "{bare} IN ({rest})", superset, index_can_find_time},

      {comparisons, text_types, "{bare} {f} {1}", exact, byte_ordered_against_constants},
      {comparisons, text_types, "CAST({0} AS BINARY) {f} {1}"},
      {"=", text_types, "{bare} = {1}", superset, index_can_find},  // 'a' can equal 'A '.
      {"IN", text_types, "{bare} IN ({rest})", exact, byte_ordered_against_constants},
      {"IN", text_types, "CAST({0} AS BINARY) IN ({rest})"},
      {"IN", text_types, "{bare} IN ({rest})", superset, index_can_find},
      {"IS NOT DISTINCT FROM", text_types, "CAST({0} AS BINARY) <=> {1}"},
      {"IS DISTINCT FROM", text_types, "NOT (CAST({0} AS BINARY) <=> {1})"},
      // Not as binary, where _ would match one byte. CONVERT keeps the server from using an index that loses rows.
      {"~~", text_types, fmt::format("CONVERT({{0}} USING utf8mb4) COLLATE {} LIKE {{1}}", exact_collation(flavor))},
      {"~~", text_types, "{bare} LIKE {1}", superset, index_can_find_prefix},
      {"length", text_types, "CHAR_LENGTH({0})"},
      {"length, octet_length", text_types | bytea, "LENGTH({0})"},

      {"+, -, *", exact_numbers | float8, "{0} {f} {1}", unchecked},
      {"-", exact_numbers | float8, "- {0}", unchecked},
      {"/", float8, "{0} / {1}", unchecked},
      {"abs", exact_numbers | float8, "ABS({0})", unchecked},
      {"CASE", plain | text_types, "CASE {branches} END", unchecked},
      {"COALESCE", plain | text_types, "COALESCE({all})", unchecked},
      {"||", text_types, "CONCAT({all})", unchecked},
      {"sum", exact_numbers | float8, "sum({0})", unchecked},
      {"avg", float_types, "avg({0})", unchecked},  // Not of exact numbers: it keeps four more digits, and no more.
      {"min, max", plain, "{f}({0})", unchecked},
  };
}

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
      default: return std::nullopt;
    }
  }

  std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const override {
    const NativeColumn& about = native(column);

    if (datetime_types.contains(column.type.id)) {
      return fmt::format("(CASE WHEN YEAR({0}) > 0 AND DAY({0}) BETWEEN 1 AND DAY(LAST_DAY({0})) THEN {0} END)", name);
    }
    if (about.data_type == "year") return "(" + name + " + 0)";  // Against a bare YEAR, 5 means 2005.
    if (about.has_fixed_decimals) return "CAST(" + name + " AS DOUBLE)";
    if (plain.contains(column.type.id)) return read_form(column, name);
    if (!is_character_string(about) && !is_one_of(about.data_type, {"enum", "set"})) return std::nullopt;
    return is_character_string(about) && about.character_set == "utf8mb4" ? name
                                                                          : "CONVERT(" + name + " USING utf8mb4)";
  }

  std::string read_form(const TableColumn& column, const std::string& name) const override {
    const NativeColumn& about = native(column);

    // A FLOAT would be printed with six digits.
    if (about.data_type == "float" || about.has_fixed_decimals) return "CAST(" + name + " AS DOUBLE)";
    if (about.data_type == "bit") return "(" + name + " + 0)";
    return is_geometry(about) ? "ST_AsText(" + name + ")" : name;
  }

  // MySQL copies these whole into its sort buffer, and fails if one is larger.
  bool sorts_rows_with(const TableColumn& column) const override {
    return native(column).data_type != "json" && !is_geometry(native(column));
  }

  // NULL is the least value here. Testing for it costs the index, so that is done only where it matters.
  std::optional<std::string> sort_key(const Operand& operand, const SortKey& key) const override {
    std::string sql = operand.sql;
    if ((text_types | bytea).contains(operand.type.id)) {
      bool is_short = operand.column != nullptr && native(*operand.column).max_length <= max_sort_key_length;
      if (!is_short && !operand.is_only_printed) return std::nullopt;
      if (operand.type.id != bytea && !is_byte_ordered(operand)) sql = "CAST(" + sql + " AS BINARY)";
    }
    if (key.descending) sql += " DESC";
    if (key.nulls_first != key.descending || !operand.may_be_null) return sql;
    return fmt::format("{} IS NULL{}, {}", operand.sql, key.nulls_first ? " DESC" : "", sql);
  }

  std::string group_key(const Operand& operand) const override {
    if (!text_types.contains(operand.type.id) || is_byte_ordered(operand)) return operand.sql;
    return fmt::format("CONVERT({} USING utf8mb4) COLLATE {}", operand.sql, exact_collation(flavor_));
  }

  bool has_full_join() const override { return false; }
  bool joins_only_by_index() const override { return true; }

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

bool is_sorted_as_it_is(const TableColumn& column) {
  const Dialect& any = dialect(Flavor::mysql);
  std::optional<std::string> value = any.value_of(column, "c");
  return value && any.sort_key({column.type, *value, nullptr, &column, "c", false}, {}) == "c";
}

std::string_view exact_collation(Flavor flavor) {
  return flavor == Flavor::mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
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
