#include "adapters/postgres/dialect.h"

#include <fmt/core.h>

#include "core/geometry/wkb.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::postgres {
namespace {

using enum TypeId;
using enum Fidelity;

constexpr TypeSet strings = text_types | bpchar;
constexpr TypeSet numbers = integer_types | numeric | float_types;
constexpr TypeSet times = datetime_types | interval | TypeId::time;
constexpr TypeSet uncollated = numbers | datetime_types | boolean | bytea | interval | TypeId::time | uuid;

const NativeColumn& native(const TableColumn& column) { return std::any_cast<const NativeColumn&>(column.native); }

bool orders_by_bytes(const Operand& operand) {
  return operand.column != nullptr && native(*operand.column).orders_by_bytes;
}

bool has_default_collation(const Operand& operand) {
  return operand.is_shipped || (operand.column != nullptr && native(*operand.column).collation.empty());
}

bool is_loosely_equal(const Operand& operand) {
  return operand.column != nullptr &&
         (!native(*operand.column).equals_by_bytes || !native(*operand.column).citext.empty());
}

bool is_strictly_equal(const Operand& operand) { return operand.column != nullptr && !is_loosely_equal(operand); }

/// An equality that an index on the column serves.
std::string in_terms_of(const Operand& key, const Operand& value) {
  const NativeColumn& column = native(*key.column);
  return fmt::format("{} = {}{} COLLATE {}", is_loosely_equal(key) ? key.bare : key.sql, value.sql,
                     column.citext.empty() ? "" : "::" + column.citext,
                     column.collation.empty() ? R"("default")" : column.collation);
}

template <bool (*is_key)(const Operand&)>
std::string equal_by_index(const Call& call) {
  return is_key(call.args[1]) ? in_terms_of(call.args[1], call.args[0]) : in_terms_of(call.args[0], call.args[1]);
}

std::string loosely_equal(const Call& call) {
  const auto& [a, b] = std::tie(call.args[0], call.args[1]);
  const bool are_alike = is_loosely_equal(a) && is_loosely_equal(b) &&
                         native(*a.column).collation == native(*b.column).collation &&
                         native(*a.column).citext == native(*b.column).citext;
  return are_alike ? a.bare + " = " + b.bare : equal_by_index<is_loosely_equal>(call);
}

bool is_one_of(const Operand& operand, std::initializer_list<std::string_view> words) {
  return operand.constant != nullptr && !operand.constant->is_null() &&
         contains(words, to_lower(operand.constant->get<Text>()));
}

bool has_no_instant(const Call& call) {
  return call.result.id != timestamptz &&
         std::ranges::count(call.args, timestamptz, [](const Operand& arg) { return arg.type.id; }) == 0;
}

// The source's session is in UTC, not in the client's time zone.
bool needs_no_zone(const Call& call) { return call.is_in_utc || has_no_instant(call); }

constexpr Proviso against_constants{"a column is tested against constants", [](const Call& call) {
                                      return call.args[0].column != nullptr && call.tests_against_constants();
                                    }};
constexpr Proviso byte_ordered{"a column in byte order is tested against a constant", [](const Call& call) {
                                 return orders_by_bytes(call.args[0]) && call.tests_against_constants();
                               }};
constexpr Proviso collations_agree{
    "both are deterministic columns, and at most one collation is not the default", [](const Call& call) {
      const auto& [a, b] = std::tie(call.args[0], call.args[1]);
      return is_strictly_equal(a) && is_strictly_equal(b) && !a.is_regrouped && !b.is_regrouped &&
             (has_default_collation(a) || has_default_collation(b) ||
              native(*a.column).collation == native(*b.column).collation);
    }};
constexpr Proviso has_strict_column{"one is a deterministic column", [](const Call& call) {
                                      return !call.args[0].is_only_printed &&
                                             std::ranges::any_of(call.args, is_strictly_equal);
                                    }};
constexpr Proviso loose_against_constants{
    "the column is citext or nondeterministic, and the rest are constants", [](const Call& call) {
      return is_loosely_equal(call.args[0]) && std::ranges::all_of(call.args.subspan(1), [](const Operand& arg) {
               return arg.constant != nullptr && !arg.constant->is_null();
             });
    }};
constexpr Proviso has_loose_column{"one is citext or nondeterministic",
                                   [](const Call& call) { return std::ranges::any_of(call.args, is_loosely_equal); }};
constexpr Proviso searchable{"the rest are constants", [](const Call& call) {
                               const NativeColumn& column = native(*call.args[0].column);
                               return (!column.citext.empty() || !column.is_read_as_text) &&
                                      std::ranges::all_of(call.args.subspan(1), [](const Operand& arg) {
                                        return arg.constant != nullptr && !arg.constant->is_null();
                                      });
                             }};
constexpr Proviso searchable_by_pattern{
    "the pattern is a constant, and the collation is deterministic",
    [](const Call& call) { return searchable.holds(call) && native(*call.args[0].column).equals_by_bytes; }};
constexpr Proviso between_columns{
    "neither is a constant: unlike IS NOT DISTINCT FROM, this can be hashed",
    [](const Call& call) { return call.args[1].constant == nullptr && !call.args[0].is_only_printed; }};
constexpr Proviso to_number{"the result is a number",
                            [](const Call& call) { return numbers.contains(call.result.id); }};
constexpr Proviso to_string{"the result is a string",
                            [](const Call& call) { return strings.contains(call.result.id); }};
constexpr Proviso zone_free{"the session is in UTC, or there is no timestamptz", needs_no_zone};
constexpr Proviso to_time{"the result is a date or a time, and the session is in UTC or there is no timestamptz",
                          [](const Call& call) { return times.contains(call.result.id) && needs_no_zone(call); }};
constexpr Proviso of_timestamps{
    "it has two arguments, and the session is in UTC or there is no timestamptz", [](const Call& call) {
      return call.args.size() == 2 && datetime_types.contains(call.args[1].type.id) && needs_no_zone(call);
    }};
// Before version 14 the result is a float, which has no scale.
constexpr Proviso whole_field{
    "the field is a whole number, and the session is in UTC or there is no timestamptz", [](const Call& call) {
      return of_timestamps.holds(call) && is_one_of(call.args[0], {"year", "quarter", "month", "week", "day", "hour",
                                                                   "minute", "dow", "doy", "isodow", "isoyear"});
    }};
// Before version 14, a negative position is an error.
constexpr Proviso from_the_start{"the position is a positive constant", [](const Call& call) {
                                   return call.args[2].constant != nullptr && !call.args[2].constant->is_null() &&
                                          call.args[2].constant->integer() > 0;
                                 }};
constexpr Proviso enum_against_constants{"an enum is tested against constants", [](const Call& call) {
                                           return !native(*call.args[0].column).enumeration.empty() &&
                                                  call.tests_against_constants();
                                         }};
constexpr Proviso of_strings{"all are strings or integers", [](const Call& call) {
                               return std::ranges::all_of(call.args, [](const Operand& arg) {
                                 return (strings | integer_types).contains(arg.type.id);
                               });
                             }};
constexpr Proviso by_position{"it takes no pattern",
                              [](const Call& call) { return call.args.size() > 1 && call.args[1].type.id == int4; }};
constexpr Proviso of_jsonb{"the first is jsonb", [](const Call& call) { return call.args[0].type.id == jsonb; }};

bool is_of_postgis(const Operand& operand) {
  return operand.column != nullptr && !native(*operand.column).postgis.empty();
}

constexpr Proviso indexable_boxes{
    "one is a column, and the other a column or a constant", [](const Call& call) {
      return std::ranges::any_of(call.args, is_of_postgis) && std::ranges::all_of(call.args, [](const Operand& arg) {
               return arg.column != nullptr || (arg.constant != nullptr && !arg.constant->is_null());
             });
    }};

// A constant goes as its box, which is short, and which PostGIS is sure to take.
std::string boxes_meet(const Call& call) {
  const std::string& schema = native(*std::ranges::find_if(call.args, is_of_postgis)->column).postgis;
  return join(call.args, fmt::format(" OPERATOR({}.&&) ", schema), [&](const Operand& arg) {
    if (arg.column != nullptr) return fmt::format("{}::{}.geometry", arg.bare, schema);
    const std::optional<geometry::Box> box = geometry::box_of(arg.constant->get<Geometry>());
    if (!box) return fmt::format("'POINT EMPTY'::{}.geometry", schema);
    const auto [min_x, min_y, max_x, max_y] = box->rounded_out();
    return fmt::format("'LINESTRING({} {},{} {})'::{}.geometry", min_x, min_y, max_x, max_y, schema);
  });
}

std::string untyped_constants(const Call& call) {
  return join(call.args.subspan(1), ", ", [](const Operand& arg) { return enquote(arg.constant->get<Text>(), '\''); });
}

std::vector<Translation> translations_for_any_encoding() {
  constexpr TypeSet scalars = uncollated | strings;
  constexpr TypeSet json_and_keys = TypeSet(jsonb) | text_types | int4 | array_of(text);
  return {
      {comparisons, uncollated, "{0} {f} {1}"},
      {"IS NOT DISTINCT FROM", uncollated, "ARRAY[{0}::{type0}] = ARRAY[{1}::{type0}]", exact, between_columns},
      {"IS DISTINCT FROM, IS NOT DISTINCT FROM", uncollated, "{0} {f} {1}"},
      {"IN", uncollated, "{0} IN ({rest})"},
      {null_tests, scalars | json | jsonb | TypeId::geometry, "{0} {f}"},
      {"NOT", boolean, "NOT {0}"},
      {"CASE", scalars, "CASE {branches} END"},
      {"COALESCE", scalars, "COALESCE({all})"},
      {"greatest, least", uncollated, "{f}({all})"},

      {"+, -, *, /, %", numbers, "{0} {f} {1}"},
      {"-", numbers, "- {0}"},
      {"abs, round, trunc, floor, ceil, ceiling, sign, div, sqrt", numbers, "{f}({all})"},
      {"CAST, FIT", numbers | text_types | boolean, "{0}::{type}", exact, to_number},
      {"CAST, FIT", integer_types | numeric | strings | uuid, "{0}::{type}", exact, to_string},
      {"CAST", datetime_types, "{0}::{type}", exact, to_time},
      {"+, -", times | int4, "{0} {f} {1}", exact, zone_free},
      {"date_trunc", text_types, "date_trunc({all})", exact, of_timestamps},
      {"extract, date_part", text_types, "date_part({all})::{type}", exact, whole_field},

      {"=, <>, IS DISTINCT FROM, IS NOT DISTINCT FROM", strings, "{0} {f} {1}", exact, against_constants},
      {"=", strings, "{0} = {1}", exact, collations_agree},
      {"=", strings, "{own}", exact, has_strict_column, equal_by_index<is_strictly_equal>},
      {"IS NOT DISTINCT FROM", strings, R"(ARRAY[{0}::text COLLATE "C"] = ARRAY[{1}::text COLLATE "C"])", exact,
       between_columns},
      {"=, <>, IS DISTINCT FROM, IS NOT DISTINCT FROM", strings, R"({0} {f} {1} COLLATE "C")"},
      {"IN", strings, "{0} IN ({rest})", exact, against_constants},
      {"IN", strings, R"({0} COLLATE "C" IN ({rest}))"},
      {"=, IN", strings, "{bare} IN ({own})", superset, loose_against_constants, untyped_constants},
      {"=", strings, "{own}", superset, has_loose_column, loosely_equal},
      // A cast to the enum would fail on a word that is none of its labels.
      {"=, IN", strings,
       "{bare}::{own} = ANY (ARRAY(SELECT e FROM unnest(enum_range(NULL::{own})) e WHERE e::text IN ({rest})))",
       superset, enum_against_constants, [](const Call& call) { return native(*call.args[0].column).enumeration; }},
      {comparisons, strings, "{bare} {f} {own}", native_collation, searchable, untyped_constants},
      {"IN", strings, "{bare} IN ({own})", native_collation, searchable, untyped_constants},
      {"~~", strings, "{bare} LIKE {own}", native_collation, searchable_by_pattern, untyped_constants},

      {"=, <>, @>, <@, ?, ->, ->>, #>, #>>", json_and_keys, "{0} {f} {1}", exact, of_jsonb},
      {"&&", TypeId::geometry, "{own}", exact, indexable_boxes, boxes_meet},

      {"sum, avg", numbers | interval, "{f}({0})"},
      {"min, max, bool_and, bool_or", uncollated, "{f}({0})"},
      {"var_pop, var_samp, variance, stddev_pop, stddev_samp, stddev", TypeSet(numeric) | float8, "{f}({0})"},
      {"corr, covar_pop, covar_samp", float8, "{f}({all})"},
      {"string_agg", text_types | bytea, "string_agg({all})"},
      {"array_agg", scalars, "array_agg({all})"},
      {"count, first_value, last_value, nth_value, lag, lead, ntile", scalars, "{f}({all})"},
      // The two halves of a scalar subquery that has become a join.
      {"ANY VALUE", scalars, "(array_agg({0}))[1]"},
      {"ONLY VALUE", scalars, "(SELECT {0} FROM generate_series(1, least({1}, 2)))"},
  };
}

std::vector<Translation> translations_for_utf8() {
  return concatenated(
      translations_for_any_encoding(),
      {
          {"<, <=, >, >=", strings, "{0} {f} {1}", exact, byte_ordered},
          {"<, <=, >, >=", strings, R"({0} {f} {1} COLLATE "C")"},
          {"~~", strings, "{0} LIKE {1}", exact, against_constants},
          {"~~", strings, R"({0} LIKE {1} COLLATE "C")"},
          {"min, max", strings, R"({f}({0} COLLATE "C"))"},
          {"||", text_types | bytea, "{0} || {1}"},
          // A function of the source's own could be a closer match for varchar, or for any type.
          {"length, char_length, character_length, octet_length", strings | bytea, "pg_catalog.{f}({0})"},
          {"substr, substring, left, right, lpad, rpad", text_types | bytea, "pg_catalog.{f}({all})", exact,
           by_position},
          {"md5, btrim, ltrim, rtrim, reverse", text_types, "pg_catalog.{f}({all})"},
          {"concat, concat_ws", strings, "pg_catalog.{f}({all})", exact, of_strings},
          {"split_part", text_types, R"(pg_catalog.split_part({0} COLLATE "C", {rest}))", exact, from_the_start},
          {"strpos, position, starts_with", text_types, R"(pg_catalog.{f}({0} COLLATE "C", {1}))"},
          {"replace", text_types, R"(pg_catalog.replace({0} COLLATE "C", {rest}))"},
          {"lower, upper", text_types, "{f}({0})", unchecked},
          {"lower, upper", text_types, R"(pg_catalog.{f}({0} COLLATE "C"))", ascii},
          {"~~*", strings, R"({0} ILIKE {1} COLLATE "C")", ascii},
          {"lower, upper, initcap, ~~*", strings, "Postgres maps case by its own locale", refused},
          {"~, ~*", strings, "Postgres has the character classes of its own locale", refused},
      });
}

class PostgresDialect final : public Dialect {
 public:
  explicit PostgresDialect(bool is_utf8)
      : is_utf8_(is_utf8), translations_(is_utf8 ? translations_for_utf8() : translations_for_any_encoding()) {}

  std::string_view name() const override { return "Postgres"; }
  std::span<const Translation> translations() const override { return translations_; }
  std::string_view no_limit() const override { return "ALL"; }
  bool raises_alike() const override { return true; }
  bool is_complete() const override { return true; }
  bool has_parameters() const override { return true; }
  const SourceSpeeds& speeds() const override { return postgres_speeds; }
  // Its OIDs are not Tufa's, and it may have no PostGIS. A geometry travels as bytes.
  bool keeps_type(Type type) const override {
    return !is_catalog_type(type.id) && element_of(type.id) != TypeId::geometry;
  }

  // Two collations may conflict in a computed string, or across a union.
  std::optional<std::string> group_key(const Operand& operand) const override {
    if ((uncollated | jsonb).contains(operand.type.id) || operand.is_only_printed) return operand.sql;
    // Of 'a' and 'a ', which are equal there, the source might keep another one than Postgres would.
    if (!strings.contains(operand.type.id) || operand.type == Type(bpchar)) return std::nullopt;
    return has_default_collation(operand) ? operand.sql : "(" + operand.sql + R"( COLLATE "C"))";
  }

  std::optional<std::string> literal(const Value& value) const override {
    // Strings of other types are compared as text, and a literal must not steer them to another operator.
    TypeId type = value.type().id == varchar ? text : value.type().id;
    if (value.type().has_records() || is_catalog_type(type) || type == array_of(TypeId::geometry)) return std::nullopt;
    if (type == TypeId::geometry)
      return literal(value.is_null() ? Value::null(bytea) : Value::of(Bytes(value.get<Geometry>())));
    if (value.is_null()) return fmt::format("NULL::{}", info(type).name);
    if (type == boolean) return value.get<bool>() ? "TRUE" : "FALSE";
    std::string spelt = value.to_string();
    if (type == int4 && value.integer() >= 0) return spelt;
    if (!is_utf8_ && !is_ascii(spelt)) return std::nullopt;
    if (type == numeric && spelt.ends_with("Infinity")) return std::nullopt;  // It is new in version 14.
    return fmt::format("{}::{}", enquote(spelt, '\''), info(type).name);
  }

  // A list is hashed only if it has the column's own type.
  std::optional<std::string> is_among(const Operand& integer, std::string_view keys) const override {
    return fmt::format("{} = ANY ('{{{}}}'::{}[])", integer.sql, keys, info(integer.type.id).name);
  }

  bool may_hold(const TableColumn& column, const Value& value) const override {
    if (value.type().id != int8 || (column.type.id != int2 && column.type.id != int4)) return true;
    return column.type.id == int2 ? std::in_range<int16_t>(value.integer()) : std::in_range<int32_t>(value.integer());
  }

  std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const override {
    return native(column).equals_by_bytes ? read_form(column, name)
                                          : "(" + read_form(column, name) + R"( COLLATE "C"))";
  }

  std::string read_form(const TableColumn& column, const std::string& name) const override {
    if (column.type.id == TypeId::geometry) return name + "::bytea";
    return native(column).is_read_as_text || !native(column).postgis.empty() ? name + "::text" : name;
  }

  std::any native_column_for(Type /*type*/) const override { return NativeColumn(); }

  std::optional<std::string> sort_key(const Operand& operand, const SortKey& key) const override {
    // Arrays and jsonb order the text inside them by the source's collation.
    if (!(uncollated | strings).contains(operand.type.id)) return std::nullopt;
    std::string sql = operand.sql;
    if (strings.contains(operand.type.id)) {
      if (!is_utf8_) return std::nullopt;
      if (!orders_by_bytes(operand)) sql += R"( COLLATE "C")";
    }
    if (key.descending) sql += " DESC";
    return key.nulls_first == key.descending ? sql : sql + (key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }

 private:
  bool is_utf8_;
  std::vector<Translation> translations_;
};

}  // namespace

bool is_sorted_as_it_is(const TableColumn& column) {
  return !native(column).is_read_as_text &&
         (uncollated.contains(column.type.id) || (strings.contains(column.type.id) && native(column).orders_by_bytes));
}

const Dialect& dialect(bool is_utf8) {
  static const PostgresDialect for_utf8(true);
  static const PostgresDialect for_others(false);
  return is_utf8 ? for_utf8 : for_others;
}

}  // namespace tufa::postgres
