#include "adapters/spark/dialect.h"

#include <fmt/core.h>

#include <map>

#include "core/lists.h"
#include "core/types/text.h"

// A decimal's type in Spark always has the scale of its operand's digits, and no more whole digits than those.

namespace tufa::spark {
namespace {

using enum TypeId;
using enum Fidelity;
using Reading = NativeColumn::Reading;

constexpr TypeSet ordered = integer_types | text_types | datetime_types | boolean | bytea;
constexpr TypeSet own_types = ordered | float_types | numeric;

bool is_known(const Operand& operand) { return operand.constant != nullptr && !operand.constant->is_null(); }

bool needs_no_zone(const Call& call) {
  return call.is_in_utc || (call.result.id != timestamptz && call.args.back().type.id != timestamptz);
}

bool takes_unit(const Call& call, std::initializer_list<std::string_view> units) {
  return call.args.size() == 2 && is_known(call.args[0]) && datetime_types.contains(call.args[1].type.id) &&
         contains(units, to_lower(call.args[0].constant->get<Text>())) && needs_no_zone(call);
}

std::string result_type(const Call& call) {
  return call.result.id == numeric && call.digits ? decimal_name(*call.digits) : type_name(call.result.id);
}

// Spark has a year 0, where Postgres goes from 1 BC to 1 AD.
std::string field_of(const Call& call) {
  const std::string unit = to_lower(call.args[0].constant->get<Text>());
  const std::string field = fmt::format("{}({})", unit, call.args[1].sql);
  return fmt::format("CAST({} AS {})", unit == "year" ? fmt::format("{0} - CAST({0} < 1 AS INT)", field) : field,
                     result_type(call));
}

/// Spark brings them to one type, and rounds if that would have more than 38 digits.
constexpr Proviso share_a_type{
    "38 digits hold them all", [](const Call& call) {
      Digits common{1, 0};
      for (const Operand& arg : call.args) {
        if (arg.type.id != numeric || !arg.digits) continue;
        common = {std::max(common.whole, arg.digits->whole), std::max(common.scale, arg.digits->scale)};
      }
      return common.fits_fixed_size();
    }};
/// An overflow is an error and never a rounding, and a query that meets one before its first row is run again.
constexpr Proviso result_fits{
    "the result has up to 38 digits, or is aggregated and has a scale up to 12", [](const Call& call) {
      return call.digits && (call.digits->fits_fixed_size() || (call.is_aggregated && digits_of_sum(*call.digits)));
    }};
constexpr Proviso widens{"it widens to a number", [](const Call& call) {
                           return (integer_types | numeric | float_types).contains(call.result.id) && !call.can_raise;
                         }};
constexpr Proviso to_double{"the result is a double", [](const Call& call) { return call.result.id == float8; }};
constexpr Proviso to_text{"the result is text", [](const Call& call) {
                            return text_types.contains(call.result.id) && !call.result.has_modifier();
                          }};
constexpr Proviso to_time{
    "the result is a date or a timestamp, and the session is in UTC or there is no timestamptz",
    [](const Call& call) { return datetime_types.contains(call.result.id) && needs_no_zone(call); }};
constexpr Proviso truncates{
    "the unit is from a second to a year, and the session is in UTC or there is no timestamptz", [](const Call& call) {
      return takes_unit(call, {"year", "quarter", "month", "week", "day", "hour", "minute", "second"});
    }};
constexpr Proviso has_field{
    "the field is from a minute to a year but no week, and the session is in UTC or there is no timestamptz",
    [](const Call& call) {
      return takes_unit(call, {"year", "quarter", "month", "day"}) ||
             (takes_unit(call, {"hour", "minute"}) && call.args[1].type.id != date);
    }};
/// Spark refuses a backslash before most characters.
constexpr Proviso has_no_escape{"the pattern is a constant with no backslash", [](const Call& call) {
                                  return is_known(call.args[1]) && !contains(call.args[1].constant->get<Text>(), '\\');
                                }};
constexpr Proviso within_the_text{"the rest are constants from 1 to a million", [](const Call& call) {
                                    return call.args.size() > 1 &&
                                           std::ranges::all_of(call.args.subspan(1), [](const Operand& arg) {
                                             return arg.type.id == int4 && is_known(arg) &&
                                                    arg.constant->integer() > 0 && arg.constant->integer() <= 1'000'000;
                                           });
                                  }};
constexpr Proviso aggregated{"it is, or is within, an aggregate that has no window",
                             [](const Call& call) { return call.is_aggregated; }};

std::vector<Translation> translations_for_spark() {
  auto same_type = [](const Call& call) { return type_name(call.result.id); };
  auto fixed_type = [](const Call& call) {
    return decimal_name({std::min(call.digits->whole, Digits::most_fixed - call.digits->scale), call.digits->scale});
  };
  return {
      {comparisons, ordered, "{0} {f} {1}"},
      {comparisons, numeric, "{0} {f} {1}", exact, share_a_type},
      // Adding zero turns -0 into 0, and keeps the test from a file's statistics, which leave NaN out.
      {comparisons, float_types, "{0} + 0D {f} {1} + 0D"},
      {"IS DISTINCT FROM, IS NOT DISTINCT FROM", ordered, "{0} {f} {1}"},
      {"IS DISTINCT FROM, IS NOT DISTINCT FROM", numeric, "{0} {f} {1}", exact, share_a_type},
      {"IN", ordered, "{0} IN ({rest})"},
      {"IN", numeric, "{0} IN ({rest})", exact, share_a_type},
      {null_tests, own_types, "{0} {f}"},
      {"NOT", boolean, "NOT {0}"},
      {"CASE", ordered | float_types, "CASE {branches} END"},
      {"CASE", numeric, "CASE {branches} END", exact, share_a_type},
      {"COALESCE", ordered | float_types, "coalesce({all})"},
      {"COALESCE", numeric, "coalesce({all})", exact, share_a_type},

      {"CAST", integer_types, "CAST({0} AS {own})", exact, widens, result_type},
      {"CAST", TypeSet(float4) | numeric, "CAST({0} AS DOUBLE)", safe, to_double},
      {"CAST", integer_types | text_types, "CAST({0} AS STRING)", safe, to_text},
      {"+, -, *", numeric, "CAST({0} {f} {1} AS {own})", safe, result_fits, fixed_type},
      {"+, -, *", integer_types, "{0} {f} {1}", safe, aggregated},
      // These can raise, and so stay in Tufa, unless the divisor is a harmless constant.
      {"/", integer_types, "CAST({0} div {1} AS {own})", exact, {}, same_type},
      {"%", integer_types, "{0} % {1}"},

      {"CAST", datetime_types, "CAST({0} AS {own})", safe, to_time, same_type},
      {"date_trunc", text_types, "CAST(date_trunc({all}) AS {own})", safe, truncates, same_type},
      {"extract, date_part", text_types, "{own}", safe, has_field, field_of},

      {"~~", text_types, "{0} LIKE {1}", exact, has_no_escape},
      {"~~*", text_types, "{0} ILIKE {1}", ascii, has_no_escape},
      {"lower, upper", text_types, "{f}({0})", ascii},
      {"||", text_types, "{0} || {1}", safe},
      {"left, right, substr, substring", text_types, "{f}({all})", safe, within_the_text},
      {"starts_with", text_types, "startswith({0}, {1})"},
      {"length, char_length, character_length, octet_length", text_types | bytea, "{f}({0})"},

      {"sum", TypeSet(int2) | int4, "sum({0})"},
      {"sum", int8, "sum({0} + 0BD)"},
      {"sum", numeric, "sum({0})"},
      // Spark would give infinity where Postgres fails. The cast overflows instead.
      {"sum, avg", float8,
       "{f}(CASE WHEN abs({0}) BETWEEN 1e140 AND 1.7976931348623157e308 THEN CAST({0} AS INT) ELSE {0} END)", exact,
       aggregated},
      {"min, max", integer_types | text_types | datetime_types | float_types | numeric, "{f}({0})"},
      {"bool_and, bool_or", boolean, "{f}({0})"},
      {"count", own_types, "count({0})"},

      {"+, -, *", integer_types | numeric | float8, "{0} {f} {1}", unchecked},
      {"-", integer_types | numeric | float8, "- {0}", unchecked},
      {"/", float8, "{0} / {1}", unchecked},
      {"abs", integer_types | numeric | float8, "abs({0})", unchecked},

      {"+, -, *, /, %", integer_types | float_types, "Spark might fail on a row that Postgres would not come to",
       refused},
      {"/, avg", integer_types | numeric, "Spark keeps fewer digits of a quotient", refused},
      {"CASE, COALESCE", numeric, "Spark would give all the branches one scale", refused},
      {"lower, upper, initcap, ~~*", text_types, "Spark maps case by its own tables", refused},
  };
}

std::string text_literal(std::string_view text) {
  const bool is_plain =
      std::ranges::none_of(text, [](char c) { return (c >= 0 && c < ' ') || c == '\'' || c == '\\' || c == '$'; });
  return is_plain ? fmt::format("'{}'", text) : fmt::format("CAST(X'{}' AS STRING)", to_hex(text));
}

std::optional<std::string> number_literal(const Value& value) {
  const TypeId type = value.type().id;
  if (float_types.contains(type)) return fmt::format("CAST('{}' AS {})", value.to_string(), type_name(type));
  if (type == numeric) {
    const Numeric& number = value.get<Numeric>();
    if (!number.is_finite() ||
        number.scale() + std::max(number.is_zero() ? 0 : number.magnitude(), 1) > Digits::most_fixed)
      return std::nullopt;
  }
  const std::string spelt = value.to_string() + (type == numeric ? "BD" : type == int8 ? "L" : type == int2 ? "S" : "");
  return spelt.starts_with('-') ? "(" + spelt + ")" : spelt;
}

class SparkDialect final : public Dialect {
 public:
  std::string_view name() const override { return "Spark"; }
  std::span<const Translation> translations() const override { return translations_; }
  std::string quote(std::string_view name) const override { return enquote(name, '`'); }
  std::string_view no_limit() const override { return "ALL"; }
  std::string_view any_order() const override { return "NULL"; }
  int64_t max_limit() const override { return INT32_MAX; }
  size_t max_depth() const override { return 32; }
  size_t max_terms() const override { return 200; }
  bool keeps_computed_types() const override { return true; }
  bool has_fixed_decimals() const override { return true; }
  bool has_semi_join() const override { return true; }
  bool keeps_type(Type type) const override { return type.id != numeric || type.has_modifier(); }
  bool aggregates_over_windows(std::string_view function) const override {
    return contains(std::array{"count", "sum", "min", "max"}, function);
  }
  std::any native_column_for(Type /*type*/) const override { return NativeColumn(); }

  std::optional<std::string> literal(const Value& value) const override {
    const TypeId type = value.type().id;
    if (!own_types.contains(type)) return std::nullopt;
    if (value.is_null())
      return fmt::format("CAST(NULL AS {})", type == numeric ? decimal_name({1, 0}) : type_name(type));
    if (text_types.contains(type)) return text_literal(value.get<Text>());
    if (type == boolean) return value.get<bool>() ? "TRUE" : "FALSE";
    if (type == bytea) return "X'" + to_hex(value.get<Bytes>()) + "'";
    if (!datetime_types.contains(type)) return number_literal(value);
    const std::string spelt = value.to_string();
    if (spelt.find('-') != 4 || spelt.ends_with("BC")) return std::nullopt;  // Outside the years 1 to 9999.
    return fmt::format("{} '{}'", type_name(type), spelt);
  }

  std::optional<std::string> is_among(const Operand& integer, std::string_view keys) const override {
    return fmt::format("{} IN ({})", integer.sql, keys);
  }

  std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const override {
    if (reading_of(column) == Reading::widened) return "CAST(" + name + " AS SMALLINT)";
    if (reading_of(column) == Reading::in_byte_order) return "(" + name + " COLLATE UTF8_BINARY)";
    return reading_of(column) == Reading::as_it_is ? std::optional(name) : std::nullopt;
  }

  std::string read_form(const TableColumn& column, const std::string& name) const override {
    switch (reading_of(column)) {
      case Reading::padded: return fmt::format("rpad({0}, greatest(length({0}), {1}))", name, column.type.length());
      case Reading::as_text: return "CAST(" + name + " AS STRING)";
      case Reading::as_json:
        return fmt::format(
            "to_json({0}, map('ignoreNullFields', 'false', 'timestampFormat', '{1}XXX', 'timestampNTZFormat', '{1}'))",
            name, R"(yyyy-MM-dd\'T\'HH:mm:ss.SSSSSS)");
      default: return name;
    }
  }

  // A group of -0 would get the key 0.
  std::optional<std::string> group_key(const Operand& operand) const override {
    return (ordered | numeric).contains(operand.type.id) || operand.is_only_printed ? std::optional(operand.sql)
                                                                                    : std::nullopt;
  }

  std::optional<std::string> sort_key(const Operand& operand, const SortKey& key) const override {
    if (!own_types.contains(operand.type.id)) return std::nullopt;
    return operand.sql + (key.descending ? " DESC" : "") + (key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }

 private:
  static Reading reading_of(const TableColumn& column) { return std::any_cast<NativeColumn>(column.native).reading; }

  std::vector<Translation> translations_ = translations_for_spark();
};

}  // namespace

std::string type_name(TypeId type) {
  static const std::map<TypeId, std::string> names{
      {boolean, "BOOLEAN"},      {int2, "SMALLINT"}, {int4, "INT"},
      {int8, "BIGINT"},          {float4, "FLOAT"},  {float8, "DOUBLE"},
      {bytea, "BINARY"},         {date, "DATE"},     {timestamp, "TIMESTAMP_NTZ"},
      {timestamptz, "TIMESTAMP"}};
  return names.contains(type) ? names.at(type) : "STRING";
}

std::string decimal_name(Digits digits) { return fmt::format("DECIMAL({},{})", digits.precision(), digits.scale); }

const Dialect& dialect() {
  static const SparkDialect instance;
  return instance;
}

}  // namespace tufa::spark
