#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "core/functions/registry.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {

/// An expression with a name: a column as a query knows it, or a field of a record.
struct Field {
  std::string name;
  Expr value;
};

/// Makes and owns the columns and the scalar expressions of one query.
class ExprBuilder {
 public:
  explicit ExprBuilder(Environment environment = {}, const Functions& functions = Functions::builtin())
      : environment_(std::move(environment)), functions_(functions) {}
  ExprBuilder(const ExprBuilder&) = delete;
  ExprBuilder& operator=(const ExprBuilder&) = delete;

  const Environment& environment() const { return environment_; }
  const Functions& functions() const { return functions_; }
  const Columns& columns() const { return columns_; }
  ColumnId new_column(ColumnInfo info) { return columns_.add(std::move(info)); }

  Expr column(ColumnId column);
  Expr parameter(ColumnId parameter);
  Expr subquery(Subquery query, std::vector<Expr> args);
  Expr constant(Value value);
  /// Stands for $`number` in a query that is bound only to learn its types. If its type is unknown, its first cast
  /// settles that.
  Expr placeholder(int number, TypeId type);
  /// Those that casts have settled so far, by number.
  const std::map<int, TypeId>& placeholder_types() const { return placeholder_types_; }
  /// A value that is given afresh for each run of a plan. Rules know no more of it than that it is the same for all
  /// rows.
  Expr argument(Type type);
  /// One that is worked out before the run, by a call on constants and earlier arguments. A run for which that fails
  /// needs another plan, so the argument itself cannot raise.
  Expr derived_argument(Expr call);
  /// For each argument in turn, its call if it is derived.
  const std::vector<std::optional<Expr>>& arguments() const { return arguments_; }
  Expr boolean(bool value) { return constant(Value::of(value)); }
  Expr null(Type type) { return constant(Value::null(type)); }

  /// Chooses the overload and casts the arguments by PostgreSQL's rules, or throws.
  Expr call(std::string_view name, std::vector<Expr> args);
  /// Does the same for a function that `call` cannot make, such as an aggregate. Adds the defaults to `args`.
  const Function& resolve(std::string_view name, std::vector<Expr>& args);
  /// For arguments that have been resolved.
  Type result_of(const Function& function, std::span<const Expr> args);
  /// Throws if the cast needs more than `allowed`. A literal of unknown type is read as the new type at once.
  Expr cast(Expr expr, Type type, Coercion allowed = Coercion::explicit_only);

  Expr record(std::span<const Field> fields);
  /// Nothing if they are not known, as where a union has records of two kinds.
  std::optional<std::vector<Field>> fields_of(Expr record);

  Expr negation(Expr condition) { return call(function_name::negation, {condition}); }
  Expr conjunction(const std::vector<Expr>& conditions) { return connective(ExprKind::conjunction, conditions); }
  Expr disjunction(const std::vector<Expr>& conditions) { return connective(ExprKind::disjunction, conditions); }
  /// AND or OR, flattened. Of one condition it is that condition, and of none a constant.
  Expr connective(ExprKind kind, const std::vector<Expr>& conditions);
  /// CASE, COALESCE or IN, from arguments whose types agree already.
  Expr special_form(ExprKind kind, Type type, std::vector<Expr> args);

  Expr with_args(Expr expr, std::vector<Expr> args);
  /// Top down: a part for which `replacement` gives something is replaced whole.
  Expr replace(Expr expr, const std::function<std::optional<Expr>(Expr)>& replacement);
  /// Puts values in the place of columns or parameters.
  Expr substitute(Expr expr, std::span<const Assignment> assignments);

  /// Roughly.
  size_t heap_bytes() const;

 private:
  Expr argument(size_t position, Type type);
  Expr call(const Function& function, Type type, std::vector<Expr> args);
  Expr intern(Expr::Node node);

  Expr settle_placeholder(Expr untyped, TypeId type);

  using RecordShape = std::vector<std::pair<std::string, Type>>;
  Type record_type(RecordShape shape);

  Environment environment_;
  const Functions& functions_;
  Columns columns_;
  std::deque<Expr::Node> nodes_;
  std::deque<Subquery> subqueries_;

  std::map<int, TypeId> placeholder_types_;
  std::vector<std::optional<Expr>> arguments_;
  std::vector<RecordShape> record_shapes_;
  std::unordered_multimap<uint64_t, const Expr::Node*> nodes_by_hash_;
};

}  // namespace tufa
