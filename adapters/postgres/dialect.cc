#include "adapters/postgres/dialect.h"

#include <fmt/core.h>

#include "core/lists.h"

namespace tufa::postgres {
namespace {

using enum TypeId;
using enum Fidelity;

constexpr TypeSet strings = text_types | bpchar;
constexpr TypeSet numbers = integer_types | numeric | float_types;
constexpr TypeSet uncollated = numbers | datetime_types | boolean | bytea | interval | TypeId::time | uuid;

const NativeColumn& native(const TableColumn& column) { return std::any_cast<const NativeColumn&>(column.native); }

bool orders_by_bytes(const Operand& operand) {
  return operand.column != nullptr && native(*operand.column).orders_by_bytes;
}

// Two columns may have collations that conflict.
bool column_against_constants(const Call& call) {
  return call.args[0].column != nullptr && call.tests_against_constants();
}

bool byte_ordered_against_constant(const Call& call) {
  return orders_by_bytes(call.args[0]) && call.tests_against_constants();
}

bool share_the_default_collation(const Call& call) {
  return std::ranges::all_of(
      call.args, [](const Operand& arg) { return arg.column != nullptr && native(*arg.column).has_default_collation; });
}

bool gives_a_number(const Call& call) { return numbers.contains(call.result.id); }

// The source's session is in UTC, not in the client's time zone.
bool gives_no_instant(const Call& call) {
  return call.result.id == date || call.result.id == timestamp || call.result.id == int4 || call.result.id == interval;
}

bool gives_a_string(const Call& call) { return strings.contains(call.result.id); }

std::vector<Translation> translations_for_any_encoding() {
  return {
      {comparisons, uncollated, "{0} {f} {1}"},
      {"IS DISTINCT FROM, IS NOT DISTINCT FROM", uncollated, "{0} {f} {1}"},
      {"IN", uncollated, "{0} IN ({rest})"},
      {null_tests, uncollated | strings | json | jsonb, "{0} {f}"},
      {"NOT", boolean, "NOT {0}"},
      {"CASE", uncollated | text_types, "CASE {branches} END"},
      {"COALESCE", uncollated | text_types, "COALESCE({all})"},

      {"+, -, *, /, %", numbers, "{0} {f} {1}"},
      {"-", numbers, "- {0}"},
      {"abs, round, trunc, floor, ceil", numbers, "{f}({all})"},
      {"CAST, FIT", numbers, "{0}::{type}", exact, gives_a_number},
      {"CAST", integer_types | numeric | bpchar, "{0}::{type}", exact, gives_a_string},
      {"CAST", TypeSet(date) | timestamp, "{0}::{type}", exact, gives_no_instant},
      {"+, -", TypeSet(date) | timestamp | interval | int4, "{0} {f} {1}", exact, gives_no_instant},

      {"sum, avg", numbers | interval, "{f}({0})"},
      {"min, max", uncollated, "{f}({0})"},
      {"min, max", strings, R"({f}({0} COLLATE "C"))", unchecked},
      {"lower, upper", text_types, "{f}({0})", unchecked},

      {"=, <>, IS DISTINCT FROM, IS NOT DISTINCT FROM", strings, "{0} {f} {1}", exact, column_against_constants},
      {"=", strings, "{0} = {1}", exact, share_the_default_collation},
      {"=, <>, IS DISTINCT FROM, IS NOT DISTINCT FROM", strings, R"({0} {f} {1} COLLATE "C")"},
      {"IN", strings, "{0} IN ({rest})", exact, column_against_constants},
      {"IN", strings, R"({0} COLLATE "C" IN ({rest}))"},
  };
}

std::vector<Translation> translations_for_utf8() {
  std::vector<Translation> rows = translations_for_any_encoding();
  append_all(rows, std::vector<Translation>{
                       {comparisons, strings, "{0} {f} {1}", exact, byte_ordered_against_constant},
                       {comparisons, strings, R"({0} {f} {1} COLLATE "C")"},
                       {"~~", strings, "{0} LIKE {1}", exact, column_against_constants},
                       {"~~", strings, R"({0} LIKE {1} COLLATE "C")"},
                       {"||", text_types | bytea, "{0} || {1}"},
                       {"length, octet_length, substr", strings | bytea, "{f}({all})"},
                       // No lower, upper or ILIKE: they follow the server's locale.
                   });
  return rows;
}

class PostgresDialect final : public Dialect {
 public:
  explicit PostgresDialect(bool is_utf8)
      : is_utf8_(is_utf8), translations_(is_utf8 ? translations_for_utf8() : translations_for_any_encoding()) {}

  std::span<const Translation> translations() const override { return translations_; }
  std::string_view no_limit() const override { return "ALL"; }
  bool raises_alike() const override { return true; }

  std::optional<std::string> literal(const Value& value) const override {
    // Strings of other types are compared as text, and a literal must not steer them to another operator.
    TypeId type = value.type().id == varchar ? text : value.type().id;
    if (value.type().has_records()) return std::nullopt;
    if (value.is_null()) return fmt::format("NULL::{}", info(type).name);
    if (type == boolean) return value.get<bool>() ? "TRUE" : "FALSE";
    std::string spelt = value.to_string();
    if (type == int4 && value.integer() >= 0) return spelt;
    if (!is_utf8_ && !is_ascii(spelt)) return std::nullopt;
    return fmt::format("{}::{}", enquote(spelt, '\''), info(type).name);
  }

  std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const override {
    return native(column).equals_by_bytes ? read_form(column, name)
                                          : "(" + read_form(column, name) + R"( COLLATE "C"))";
  }

  std::string read_form(const TableColumn& column, const std::string& name) const override {
    return native(column).is_read_as_text ? name + "::text" : name;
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
