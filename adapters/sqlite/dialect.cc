#include "adapters/sqlite/dialect.h"

// Most SQLite columns can hold a value of any type. Reading one that does not fit is an error, but a comparison in
// SQLite would pass it in silence. So a condition on such a column is checked again in Tufa, which reads the value.

namespace tufa::sqlite {
namespace {

using enum TypeId;
using enum Fidelity;

/// Not floats or decimals: SQLite reads a literal to within a bit, not exactly.
constexpr TypeSet comparable = integer_types | text_types | date | bytea;

/// The order of text in a UTF-16 database is not Tufa's.
bool is_in_order(const Operand& operand) {
  return operand.constant != nullptr ||
         (operand.column != nullptr && (operand.type.id != text || native(*operand.column).is_utf8));
}

bool is_trusted(const Operand& operand) {
  return is_in_order(operand) && (operand.constant != nullptr || native(*operand.column).is_enforced);
}

constexpr Proviso all_in_order{"each is a column or a constant, and text is in UTF-8",
                               [](const Call& call) { return std::ranges::all_of(call.args, is_in_order); }};
constexpr Proviso all_trusted{"each is a constant, a rowid or a column of a STRICT table",
                              [](const Call& call) { return std::ranges::all_of(call.args, is_trusted); }};
constexpr Proviso against_text{"the column can hold only text",
                               [](const Call& call) { return !native(*call.args[0].column).may_hold_numbers; }};
constexpr Proviso to_integer{"the result is an integer",
                             [](const Call& call) { return integer_types.contains(call.result.id); }};

class SqliteDialect final : public Dialect {
 public:
  std::string_view name() const override { return "SQLite"; }
  std::span<const Translation> translations() const override { return translations_; }
  std::string_view no_limit() const override { return "-1"; }
  // It allows 1,000 levels, and each term adds one.
  size_t max_depth() const override { return 16; }
  size_t max_terms() const override { return 50; }

  std::optional<std::string> literal(const Value& value) const override {
    TypeId type = value.type().id;
    if (value.is_null()) return "NULL";
    if (type == boolean) return value.get<bool>() ? "TRUE" : "FALSE";
    if (type == bytea) return "x'" + to_hex(value.get<Bytes>()) + "'";
    std::string spelt = value.to_string();
    if (integer_types.contains(type)) return spelt;
    bool sorts_as_text = text_types.contains(type) || (type == date && spelt.size() == sizeof "YYYY-MM-DD" - 1);
    return sorts_as_text ? std::optional(enquote(spelt, '\'')) : std::nullopt;
  }

  std::any native_column_for(Type /*type*/) const override { return NativeColumn{.is_enforced = true}; }

  std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const override {
    if (!(comparable | varchar | float8).contains(column.type.id)) return std::nullopt;
    if (!text_types.contains(column.type.id)) return name;
    return (native(column).may_hold_numbers ? "CAST(" + name + " AS TEXT)" : name) + " COLLATE BINARY";
  }

  std::optional<std::string> group_key(const Operand& operand) const override {
    return is_trusted(operand) || operand.is_only_printed ? std::optional(operand.sql) : std::nullopt;
  }

  std::optional<std::string> sort_key(const Operand& operand, const SortKey& key) const override {
    if (!is_trusted(operand) && !operand.is_only_printed) return std::nullopt;
    std::string sql = operand.sql + (key.descending ? " DESC" : "");
    return operand.may_be_null ? sql + (key.nulls_first ? " NULLS FIRST" : " NULLS LAST") : sql;
  }

 private:
  std::vector<Translation> translations_{
      {comparisons, comparable, "{0} {f} {1}", exact, all_trusted},
      {comparisons, comparable, "{0} {f} {1}", superset, all_in_order},
      {"IN", comparable, "{0} IN ({rest})", exact, all_trusted},
      {"IN", comparable, "{0} IN ({rest})", superset, all_in_order},
      {null_tests, comparable, "{0} {f}"},
      {"NOT", boolean, "NOT {0}"},
      {"min, max", comparable, "{f}({0})", exact, all_trusted},
      {comparisons, text_types, "{bare} {f} {1}", native_collation, against_text},
      {"IN", text_types, "{bare} IN ({rest})", native_collation, against_text},

      {comparisons, comparable | float8, "{0} {f} {1}", unchecked},
      {"IN", comparable, "{0} IN ({rest})", unchecked},
      {"+, -, *, /, %", integer_types, "{0} {f} {1}", unchecked},
      {"-", integer_types, "- {0}", unchecked},
      {"IS DISTINCT FROM", comparable | boolean, "{0} IS NOT {1}", unchecked},
      {"IS NOT DISTINCT FROM", comparable | boolean, "{0} IS {1}", unchecked},
      {"CAST", integer_types, "{0}", unchecked, to_integer},
      {"CASE", comparable, "CASE {branches} END", unchecked},
      {"COALESCE", comparable, "coalesce({all})", unchecked},
      {"||", text_types, "{0} || {1}", unchecked},
      {"length", text_types, "length({0})", unchecked},
      {"sum", integer_types | float8, "sum({0})", unchecked},
      {"min, max", comparable | float8, "{f}({0})", unchecked},

      {"=, <>, <, <=, >, >=, IN, min, max, sum", comparable,
       "SQLite would pass over a value that is not of its column's type", refused},
  };
};

}  // namespace

const NativeColumn& native(const TableColumn& column) { return std::any_cast<const NativeColumn&>(column.native); }

const Dialect& dialect() {
  static const SqliteDialect instance;
  return instance;
}

}  // namespace tufa::sqlite
