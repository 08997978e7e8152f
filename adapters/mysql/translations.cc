#include "adapters/mysql/translations.h"

#include <fmt/core.h>

#include <map>

#include "adapters/mysql/spatial.h"
#include "adapters/mysql/text_rules.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::mysql {
namespace {

using enum TypeId;
using enum Fidelity;

bool is_string_column(const Operand& operand) {
  return operand.column != nullptr && is_character_string(native(*operand.column));
}

bool is_known(const Operand& operand) { return operand.constant != nullptr && !operand.constant->is_null(); }

bool holds_the_constants(const Call& call) {
  return is_string_column(call.args[0]) && std::ranges::all_of(call.args.subspan(1), [&](const Operand& arg) {
           return is_known(arg) &&
                  can_hold(native(*call.args[0].column).character_set, arg.constant->get<Text>()).value_or(false);
         });
}

/// CHAR is stored padded, and its index compares it so even where its collation does not.
bool has_misleading_index(const NativeColumn& column) {
  return column.data_type == "char" &&
         (column.collation.find("nopad") != std::string::npos || column.collation.starts_with("utf8mb4_0900"));
}

std::optional<PrefixRange> range_of(const Call& call) {
  if (!holds_the_constants(call) || has_misleading_index(native(*call.args[0].column))) return std::nullopt;
  return prefix_range(native(*call.args[0].column).collation, call.args[1].constant->get<Text>());
}

std::string prefix_bounds(const Call& call) {
  const PrefixRange range = *range_of(call);
  return fmt::format("{0} >= {1} AND {0} < {2}", call.args[0].bare, text_literal(range.low), text_literal(range.high));
}

// Whichever side the server starts from, it can look the other up.
std::string equal_in_each_collation(const Call& call) {
  std::vector<std::string> tests;
  for (size_t i = 0; i < 2; ++i) {
    if (!is_string_column(call.args[i])) continue;
    const NativeColumn& column = native(*call.args[i].column);
    tests.push_back(fmt::format("{} = CONVERT({} USING {}) COLLATE {}", call.args[i].bare, call.args[1 - i].sql,
                                column.character_set, column.collation));
  }
  return join(tests, " AND ");
}

/// A server rounds a decimal past 30 places, and clips one past 65 digits. A sum takes 22 more.
bool fits_a_sum(Digits digits) { return digits.scale <= 30 && digits.whole + digits.scale <= 43; }

std::string unit_of(const Call& call) {
  return is_known(call.args[0]) ? to_lower(call.args[0].constant->get<Text>()) : "";
}

bool needs_no_zone(const Call& call) {
  return call.is_in_utc || (call.result.id != timestamptz && call.args.back().type.id != timestamptz);
}

std::optional<std::string> truncated(const Call& call) {
  if (call.args.size() != 2 || !datetime_types.contains(call.args[1].type.id) || !needs_no_zone(call))
    return std::nullopt;
  const std::string& value = call.args[1].sql;
  static const std::map<std::string, std::string_view> formats{
      {"year", "%Y-01-01"}, {"quarter", "%Y-01-01"},    {"month", "%Y-%m-01"},       {"week", "%Y-%m-%d"},
      {"day", "%Y-%m-%d"},  {"hour", "%Y-%m-%d %H:00"}, {"minute", "%Y-%m-%d %H:%i"}};
  const std::string unit = unit_of(call);
  if (!formats.contains(unit)) return std::nullopt;
  const std::string start = fmt::format("CAST(DATE_FORMAT({}, '{}') AS DATETIME)", value, formats.at(unit));
  if (unit == "quarter") return fmt::format("{} + INTERVAL QUARTER({}) - 1 QUARTER", start, value);
  return unit == "week" ? fmt::format("{} - INTERVAL WEEKDAY({}) DAY", start, value) : start;
}

/// A server may round or clip a constant to a column's type, and take 1.005 for 1.01, or -129 for -128. It may take -1
/// for 2^64 - 1, too. Adding 0.0 to the column stops all that, at the price of its index.
constexpr Proviso constant_may_not_fit{
    "a constant may not fit the column", [](const Call& call) {
      return std::ranges::any_of(call.args.subspan(1), [&](const Operand& arg) {
        return arg.constant != nullptr && !arg.constant->is_null() &&
               (call.args[0].column == nullptr || !can_hold(*call.args[0].column, number_in(*arg.constant)));
      });
    }};
/// A server that finds one row by its key treats that row's values as constants, and may round them likewise.
constexpr Proviso types_differ{"they are not constants, nor of one type", [](const Call& call) {
                                 return !call.tests_against_constants() &&
                                        (call.args[0].type != call.args[1].type || !call.args[0].type.has_modifier());
                               }};
constexpr Proviso widens{"it widens to an exact number",
                         [](const Call& call) { return exact_numbers.contains(call.result.id); }};
/// Between integers it would have only 64 bits, and an unsigned one may not go below zero.
constexpr Proviso is_decimal_arithmetic{
    "one has decimals, none is unsigned, and the digits fit", [](const Call& call) {
      auto is_usable = [](const Operand& arg) {
        return arg.digits && (arg.column == nullptr || !native(*arg.column).is_unsigned);
      };
      if (!std::ranges::all_of(call.args, is_usable)) return false;
      const auto [a, b] = std::pair(*call.args[0].digits, *call.args[1].digits);
      return a.scale + b.scale > 0 && fits_a_sum({a.whole + b.whole + 1, a.scale + b.scale});
    }};
/// MySQL takes the least bigint over one for an overflow.
constexpr Proviso not_by_one{"the divisor is not 1", [](const Call& call) { return call.args[1].sql != "1"; }};
constexpr Proviso has_decimals{"it has decimals, and the digits fit", [](const Call& call) {
                                 return call.args[0].digits && call.args[0].digits->scale > 0 &&
                                        fits_a_sum(*call.args[0].digits) &&
                                        (call.args[0].column == nullptr || !native(*call.args[0].column).is_unsigned);
                               }};
constexpr Proviso sum_fits{"the digits fit",
                           [](const Call& call) { return call.args[0].digits && fits_a_sum(*call.args[0].digits); }};

/// An index on a TIMESTAMP cannot be searched for an instant that the type cannot hold.
constexpr Proviso index_can_find_time{"the rest are constants that the column can hold", [](const Call& call) {
                                        return std::ranges::all_of(call.args.subspan(1), [](const Operand& arg) {
                                          if (arg.constant == nullptr || arg.constant->is_null()) return false;
                                          const std::string spelt = arg.constant->to_string();
                                          return arg.type.id != timestamptz || (spelt >= "1971" && spelt < "2038");
                                        });
                                      }};
constexpr Proviso of_one_type{"the columns are of one type", [](const Call& call) {
                                return native(*call.args[0].column).data_type == native(*call.args[1].column).data_type;
                              }};
constexpr Proviso to_date{"the result is a date, and the session is in UTC or there is no timestamptz",
                          [](const Call& call) { return call.result.id == date && needs_no_zone(call); }};
constexpr Proviso to_timestamp{
    "the result is a timestamp, and the session is in UTC or there is no timestamptz",
    [](const Call& call) { return datetime_types.contains(call.result.id) && needs_no_zone(call); }};
constexpr Proviso truncates{"the unit is from a minute to a year, and the session is in UTC or there is no timestamptz",
                            [](const Call& call) { return truncated(call).has_value(); }};
constexpr Proviso has_field{
    "the field is from a minute to a year but no week, and the session is in UTC or there is no timestamptz",
    [](const Call& call) {
      const bool has_time = call.args[1].type.id != date && contains(std::array{"hour", "minute"}, unit_of(call));
      return datetime_types.contains(call.args[1].type.id) && needs_no_zone(call) &&
             (has_time || contains(std::array{"year", "quarter", "month", "day"}, unit_of(call)));
    }};

constexpr Proviso byte_ordered{"a column in byte order is tested against constants", [](const Call& call) {
                                 return is_byte_ordered(call.args[0]) && call.tests_against_constants();
                               }};
constexpr Proviso index_can_find{"the rest are constants that the column can hold", holds_the_constants};
constexpr Proviso unpadded_char{
    "the column is a CHAR whose collation does not pad",
    [](const Call& call) { return holds_the_constants(call) && has_misleading_index(native(*call.args[0].column)); }};
constexpr Proviso of_a_view{"a view's column is tested against a constant that it can hold", [](const Call& call) {
                              return holds_the_constants(call) && native(*call.args[0].column).is_of_a_view;
                            }};
constexpr Proviso one_collation{"the columns have one collation", [](const Call& call) {
                                  return std::ranges::all_of(call.args, is_string_column) &&
                                         native(*call.args[0].column).collation ==
                                             native(*call.args[1].column).collation;
                                }};
constexpr Proviso joins_a_column{"one is a column, and neither is a constant", [](const Call& call) {
                                   return call.args.size() == 2 && call.args[1].constant == nullptr &&
                                          !call.args[0].is_only_printed &&
                                          std::ranges::any_of(call.args, is_string_column);
                                 }};
constexpr Proviso has_safe_range{"the pattern has a prefix, and the collation's range for it loses no rows",
                                 [](const Call& call) {
                                   if (!holds_the_constants(call)) return false;
                                   const Text pattern = call.args[1].constant->get<Text>();
                                   return !pattern.starts_with('%') && !pattern.starts_with('_') &&
                                          like_range_is_safe(native(*call.args[0].column).collation);
                                 }};
constexpr Proviso counts_no_characters{
    "the pattern is a constant with no _",
    [](const Call& call) { return is_known(call.args[1]) && !contains(call.args[1].constant->get<Text>(), '_'); }};
constexpr Proviso has_own_range{"the pattern has a prefix, and the collation is binary or Unicode's own",
                                [](const Call& call) { return range_of(call).has_value(); }};
constexpr Proviso short_and_byte_ordered{"the column is short, and in byte order", [](const Call& call) {
                                           return is_short(call.args[0]) && is_byte_ordered(call.args[0]);
                                         }};
constexpr Proviso short_text{"the column is short", [](const Call& call) { return is_short(call.args[0]); }};
constexpr Proviso within_the_text{"the rest are positive constants", [](const Call& call) {
                                    return std::ranges::all_of(call.args.subspan(1), [](const Operand& arg) {
                                      return arg.type.id == int4 && is_known(arg) && arg.constant->integer() > 0;
                                    });
                                  }};
/// A result that outgrows max_allowed_packet would be NULL.
constexpr Proviso both_short{"each is a short column or a short constant", [](const Call& call) {
                               return std::ranges::all_of(call.args, [](const Operand& arg) {
                                 return is_known(arg) ? arg.constant->get<Text>().size() <= longest_shipped_text
                                                      : arg.column != nullptr && is_short(arg);
                               });
                             }};
constexpr Proviso column_and_shape{"one is a column, and the other a constant", [](const Call& call) {
                                     return std::ranges::any_of(call.args, is_known) &&
                                            std::ranges::any_of(
                                                call.args, [](const Operand& arg) { return arg.column != nullptr; });
                                   }};

template <Flavor flavor>
std::string boxes_meet(const Call& call) {
  const size_t known = is_known(call.args[0]) ? 0 : 1;
  return may_meet_box(flavor, call.args[1 - known], call.args[known].constant->get<Geometry>());
}

constexpr Proviso can_raise{"the call can fail", [](const Call& call) { return call.can_raise; }};

}  // namespace

bool is_character_string(const NativeColumn& column) {
  return column.data_type.ends_with("char") || column.data_type.ends_with("text");
}

bool is_byte_ordered(const Operand& operand) {
  if (!is_string_column(operand)) return false;
  const NativeColumn& column = native(*operand.column);
  // CHAR is stored padded, and its index compares it so.
  return column.data_type != "char" &&
         (column.collation == exact_collation(Flavor::mariadb) || column.collation == exact_collation(Flavor::mysql));
}

bool is_short(const Operand& operand) {
  constexpr int64_t longest_key = 1024;
  static_assert(longest_shipped_text <= longest_key);
  if (operand.type.id == TypeId::geometry) return false;
  if (!(text_types | bytea).contains(operand.type.id) || operand.is_only_printed || operand.is_shipped) return true;
  if (operand.column != nullptr) return native(*operand.column).max_length <= longest_key;
  return operand.type.has_modifier() && operand.type.length() <= longest_key;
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

Numeric number_in(const Value& value) {
  return value.type().id == numeric ? value.get<Numeric>() : Numeric(value.integer());
}

std::vector<Translation> translations_for(Flavor flavor) {
  const std::string by_code_point = fmt::format("CONVERT({{0}} USING utf8mb4) COLLATE {}", exact_collation(flavor));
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
      {"CASE", integer_types | boolean, "CASE {branches} END"},
      {"COALESCE", integer_types | boolean, "COALESCE({all})"},
      {"CAST", integer_types, "{0}", exact, widens},
      // These can raise, and so stay in Tufa, unless the divisor is a harmless constant.
      {"/", integer_types, "CAST({0} AS SIGNED) DIV {1}", exact, not_by_one},
      {"%", integer_types, "CAST({0} AS SIGNED) % {1}"},
      // With nothing added, MySQL could read a generated column that has the same expression and fewer decimals.
      {"+, -, *", numeric, "{0} {f} {1} + 0", exact, is_decimal_arithmetic},

      {"abs, round, floor, ceil, ceiling", numeric, "{f}({0})", safe, has_decimals},

      // The value of a date is a CASE that turns zero dates into NULL, which no index helps with.
      {"=, <, <=, >, >=", datetime_types, "{bare} {f} {1}", superset, index_can_find_time},
      {"IN", datetime_types, "{bare} IN ({rest})", superset, index_can_find_time},
      {"=", datetime_types, "{bare} = {bare1}", superset, of_one_type},
      {"CAST", datetime_types, "CAST({0} AS DATE)", safe, to_date},
      {"CAST", datetime_types, "CAST({0} AS DATETIME(6))", safe, to_timestamp},
      {"date_trunc", text_types, "{own}", safe, truncates, [](const Call& call) { return *truncated(call); }},
      {"extract, date_part", text_types, "EXTRACT({own} FROM {1})", safe, has_field, unit_of},

      {comparisons, text_types, "{bare} {f} {1}", exact, byte_ordered},
      {comparisons, text_types, "CAST({0} AS BINARY) {f} {1}"},
      // MySQL would compare the constant with one in the view by the connection's collation, and find no rows.
      {"=", text_types, "{own}", superset, of_a_view, equal_in_each_collation},
      {"=", text_types, "{bare} = {1}", superset, index_can_find},  // 'a' can equal 'A '.
      {"=", text_types, "{bare} = {bare1}", superset, one_collation},
      {"=", text_types, "{own}", superset, joins_a_column, equal_in_each_collation},
      {"IN", text_types, "{bare} IN ({rest})", exact, byte_ordered},
      {"IN", text_types, "CAST({0} AS BINARY) IN ({rest})"},
      {"IN", text_types, "{bare} IN ({rest})", superset, index_can_find},
      {"IS NOT DISTINCT FROM", text_types, "CAST({0} AS BINARY) <=> {1}"},
      {"IS NOT DISTINCT FROM", text_types, "{bare} = {1}", superset, index_can_find},
      {"IS DISTINCT FROM", text_types, "NOT (CAST({0} AS BINARY) <=> {1})"},
      {"~~", text_types, "CAST({0} AS BINARY) LIKE {1}", exact, counts_no_characters},
      // Not as binary, where _ would match one byte. CONVERT keeps the server from using an index that loses rows.
      {"~~", text_types, by_code_point + " LIKE {1}"},
      {"~~", text_types, "{bare} LIKE {1}", superset, has_safe_range},
      {"~~", text_types, "{own}", superset, has_own_range, prefix_bounds},
      {"~~*", text_types, "LOWER(" + by_code_point + ") LIKE LOWER({1})", ascii},
      {"lower, upper", text_types, "{f}(" + by_code_point + ")", ascii},
      {"||", text_types, "CONCAT({0}, {1})", safe, both_short},
      {"left, right, substr, substring", text_types, "{f}({all})", safe, within_the_text},
      {"length, char_length, character_length", text_types, "CHAR_LENGTH({0})"},
      {"length, octet_length", text_types | bytea, "LENGTH({0})"},
      {"=", text_types, "{own}", native_collation, index_can_find, equal_in_each_collation},
      {"<, <=, >, >=", text_types, "CONCAT({bare}) {f} {1}", native_collation, unpadded_char},
      {"<>, <, <=, >, >=", text_types, "{bare} {f} {1}", native_collation, index_can_find},
      {"IN", text_types, "{bare} IN ({rest})", native_collation, index_can_find},
      {"~~", text_types, "{bare} LIKE {1}", native_collation, has_safe_range},
      {"~~", text_types, "{own} AND CONCAT({bare}) LIKE {1}", native_collation, has_own_range, prefix_bounds},
      {"~~", text_types, "CONCAT({bare}) LIKE {1}", native_collation, index_can_find},

      {"&&", TypeId::geometry, "{own}", superset, column_and_shape,
       flavor == Flavor::mysql ? boxes_meet<Flavor::mysql> : boxes_meet<Flavor::mariadb>},

      {"sum", exact_numbers, "sum({0})", exact, sum_fits},
      {"min, max", exact_numbers | float_types | datetime_types, "{f}({0})"},
      {"min, max", text_types, "{f}({0})", exact, short_and_byte_ordered},
      // Under a collation, MySQL 8.4 converts the first value of a group twice.
      {"min, max", text_types, "CONVERT({f}(CAST({0} AS BINARY)) USING utf8mb4)", exact, short_text},
      {"bool_and", boolean, "min({0})"},
      {"bool_or", boolean, "max({0})"},

      {"+, -, *", exact_numbers | float8, "{0} {f} {1}", unchecked},
      {"-", exact_numbers | float8, "- {0}", unchecked},
      {"/", float8, "{0} / {1}", unchecked},
      {"abs", exact_numbers | float8, "ABS({0})", unchecked},
      {"CASE", plain | text_types, "CASE {branches} END", unchecked},
      {"COALESCE", plain | text_types, "COALESCE({all})", unchecked},
      {"||", text_types, "CONCAT({all})", unchecked},
      {"sum", exact_numbers | float8, "sum({0})", unchecked},
      {"avg", float_types, "avg({0})", unchecked},

      {"/, %", exact_numbers | float_types, "MySQL returns NULL on division by zero", refused, can_raise},
      {"/, avg", exact_numbers, "MySQL keeps fewer digits of a quotient", refused},
      {"+, -, *", integer_types, "MySQL does not overflow where Postgres does", refused},
      {"CASE, COALESCE", numeric, "MySQL would give all the branches one scale", refused},
      {"lower, upper, initcap, ~~*", text_types, "MySQL maps case by its own tables", refused},
  };
}

}  // namespace tufa::mysql
