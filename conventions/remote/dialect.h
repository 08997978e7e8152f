#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conventions/costs.h"
#include "conventions/remote/digits.h"
#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/table.h"
#include "optimizer/algebra/traits.h"

namespace tufa {

inline constexpr size_t longest_shipped_text = 1000;  // In bytes.

/// An expression as a source would be sent it.
struct Operand {
  Type type;
  std::string sql;  // Has exactly Tufa's value, and needs no parentheses.
  const Value* constant = nullptr;
  const TableColumn* column = nullptr;
  std::string bare;  // For a table's column: its quoted name, which is what an index can be used for.
  bool may_be_null = true;
  bool is_regrouped = false;     // A column that no longer has its table's collation.
  bool is_shipped = false;       // A column of rows that Tufa has sent.
  bool is_argument = false;      // A constant that the source is given apart from the text.
  bool is_only_printed = false;  // So a dialect may take it to be well behaved.
  std::optional<Digits> digits;
};

struct Call {
  std::span<const Operand> args;
  Type result;
  bool can_raise = false;        // In Tufa, whatever its arguments do.
  bool is_in_utc = false;        // The client's session, as the source's is.
  std::optional<Digits> digits;  // Of the result.
  bool is_aggregated = false;    // It is within an aggregate's argument, so it can fail only before the first row.

  /// Whether all arguments but the first are constants, whose values may not be known.
  bool tests_against_constants() const;
};

enum class Fidelity : uint8_t {
  exact,
  /// Exact, and the source has no value on which it could fail. It is sent though the function can raise.
  safe,
  /// A condition that may keep extra rows, but never loses one. Beside an exact translation it is sent too, to let the
  /// source use an index. Alone, it is sent and then checked again in Tufa.
  superset,
  /// Exact for ASCII. A condition that has it also keeps the rows with other text, and so is a superset.
  ascii,
  /// By the source's own collation, for `text_comparison = "native"`.
  native_collation,
  /// The same value, unless something overflows or fails. It is never run, only printed by `tufa translate`.
  unchecked,
  /// Not a translation: `sql` says why there is none.
  refused,
};

struct Proviso {
  std::string_view text;  // For the manual.
  bool (*holds)(const Call&) = nullptr;
};

/// One row of a dialect's table. The first row that fits a call is used, and a call that none fits runs in Tufa.
struct Translation {
  std::string_view functions;  // Names between commas. Aggregates, IN, CASE and COALESCE count as functions.
  TypeSet types;               // Of an operator's arguments, a function's first, or the result of a CASE.
  /// {0}, {1}: an argument. {all}, {rest}: all arguments, all but the first. {branches}: those of a CASE.
  /// {bare}, {bare1}: the first and the second argument, which must be tables' columns. {f}: the function.
  /// {type}, {type0}: the type of the result, and of the first argument. {own}: what `own` gives.
  std::string sql;
  Fidelity fidelity = Fidelity::exact;
  Proviso only_if;
  std::string (*own)(const Call&) = nullptr;
};

inline constexpr std::string_view comparisons = "=, <>, <, <=, >, >=";
inline constexpr std::string_view null_tests = "IS NULL, IS NOT NULL";

/// How to say things to one kind of SQL source so that they mean what they mean in Tufa. Where a function gives
/// nothing, there is no such way, and the work stays in Tufa.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual std::string_view name() const = 0;
  virtual std::span<const Translation> translations() const = 0;
  virtual std::string quote(std::string_view name) const;
  virtual std::optional<std::string> literal(const Value& value) const = 0;
  /// Whether a statement can have $1, $2 and so on, which then mean what the `literal` of each value would.
  virtual bool has_parameters() const { return false; }
  /// For a long list of keys, as `(1,2,3)` would have them between the parentheses: the test whether an integer is one.
  virtual std::optional<std::string> is_among(const Operand& /*integer*/, std::string_view /*keys*/) const {
    return std::nullopt;
  }
  /// The value, as Tufa sees it, of the column that `name` refers to.
  virtual std::optional<std::string> value_of(const TableColumn& column, const std::string& name) const = 0;
  /// False if the column is sure to hold nothing that equals the value.
  virtual bool may_hold(const TableColumn& /*column*/, const Value& /*value*/) const { return true; }
  /// What to select in order to read it.
  virtual std::string read_form(const TableColumn& /*column*/, const std::string& name) const { return name; }
  /// The same value, in a form whose equality is Tufa's.
  virtual std::optional<std::string> group_key(const Operand& operand) const = 0;
  virtual std::optional<std::string> sort_key(const Operand& operand, const SortKey& key) const = 0;
  /// Whether rows can be sorted or grouped by all of these at once.
  virtual bool has_room_for(std::span<const Operand> /*keys*/) const { return true; }
  /// Whether rows can be sorted that hold the column, even if it is no key.
  virtual bool sorts_rows_with(const TableColumn& /*column*/) const { return true; }
  /// What the source's parser is sure to take: how deep an expression may be, and how many terms an AND or an OR has.
  virtual size_t max_depth() const { return 64; }
  virtual size_t max_terms() const { return 10'000; }
  /// What LIMIT takes to mean all rows.
  virtual std::string_view no_limit() const = 0;
  /// Whether the source fails where Tufa would, and only there, so that it may be sent calls that can raise.
  virtual bool raises_alike() const { return false; }
  /// Whether it has all of PostgreSQL's SELECT, with its types: WITH, grouping sets, frames and subqueries in any
  /// place.
  virtual bool is_complete() const { return false; }
  /// Whether values of the type stay as they are through a union, as literals too.
  virtual bool keeps_type(Type /*type*/) const { return is_complete(); }
  /// Whether an aggregate can be a window function.
  virtual bool aggregates_over_windows(std::string_view /*function*/) const { return is_complete(); }
  /// Whether a computed column keeps its type and its collation, whatever it is computed from.
  virtual bool keeps_computed_types() const { return is_complete(); }
  /// Whether each decimal has a fixed size and scale. A numeric whose digits are not known is then only passed along.
  virtual bool has_fixed_decimals() const { return false; }
  /// The last row that a limit may reach.
  virtual int64_t max_limit() const { return INT64_MAX; }
  /// What row_number is to be ordered by where any order will do, if the source insists on one.
  virtual std::string_view any_order() const { return ""; }
  /// Whether it has LEFT SEMI JOIN and LEFT ANTI JOIN.
  virtual bool has_semi_join() const { return false; }
  virtual bool has_full_join() const { return true; }
  /// If so, it tests every pair of rows unless one side has an index.
  virtual bool joins_only_by_index() const { return false; }
  /// Whether an index on the first of two things that are equated would serve.
  virtual bool can_look_up(const Operand& /*key*/, const Operand& /*value*/) const { return true; }
  virtual const SourceSpeeds& speeds() const { return usual_speeds; }
  /// What `TableColumn::native` would be if such a source held a well-behaved column of the type.
  virtual std::any native_column_for(Type type) const = 0;
};

}  // namespace tufa
