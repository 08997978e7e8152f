#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/functions/function.h"
#include "core/value.h"
#include "optimizer/algebra/columns.h"

namespace tufa {

enum class ExprKind : uint8_t {
  column,
  constant,
  call,
  conjunction,  // AND. An argument is evaluated only for rows that those before it left open.
  disjunction,  // OR, likewise.
  case_when,    // Condition, result, condition, result, ..., ELSE.
  coalesce,
  in_list,    // A value, then items of its type that read no columns. Once simplified, those are constants.
  parameter,  // Within a subquery, a value of the query around it.
  subquery,   // The arguments are the values of its parameters.
};

struct Subquery;

/// A handle to a const, interned scalar expression: two are equal exactly if they are the same node.
class Expr {
 public:
  struct Node {
    ExprKind kind;
    Type type;
    std::vector<Expr> args;
    ColumnId column{};
    std::optional<Value> value;
    const Function* function = nullptr;
    const Subquery* subquery = nullptr;

    // Derived from the above.
    ColumnSet columns;
    ColumnSet parameters;
    uint64_t hash = 0;
    size_t size = 1;
    size_t depth = 1;
    bool can_raise = false;
    bool is_volatile = false;
    bool has_subquery = false;
  };

  explicit Expr(const Node* node) : node_(node) {}

  ExprKind kind() const { return node_->kind; }
  Type type() const { return node_->type; }
  const std::vector<Expr>& args() const { return node_->args; }
  Expr operator[](size_t i) const { return node_->args[i]; }
  const Function& function() const { return *node_->function; }

  std::optional<ColumnId> as_column() const;
  std::optional<ColumnId> as_parameter() const;
  /// Its position in `ExprBuilder::arguments`.
  std::optional<size_t> as_argument() const {
    return is_call_to(function_name::argument) ? std::optional<size_t>(args()[0].as_constant()->integer())
                                               : std::nullopt;
  }
  const Subquery* as_subquery() const { return node_->subquery; }
  const Value* as_constant() const { return node_->value ? &*node_->value : nullptr; }
  bool is_call_to(std::string_view name) const { return kind() == ExprKind::call && function().name == name; }
  /// A call to =, <>, <, <=, > or >=.
  bool is_comparison() const;
  bool is_null() const { return node_->value && node_->value->is_null(); }
  bool is_boolean(bool value) const;

  const ColumnSet& columns() const { return node_->columns; }
  const ColumnSet& parameters() const { return node_->parameters; }
  bool has_subquery() const { return node_->has_subquery; }
  /// Whether the planner can work out its value.
  bool is_fixed() const { return columns().empty() && parameters().empty() && !has_subquery() && !is_volatile(); }
  /// The number of nodes, counting a shared one each time that it is evaluated.
  size_t size() const { return node_->size; }
  size_t depth() const { return node_->depth; }
  bool can_raise() const { return node_->can_raise; }
  bool is_volatile() const { return node_->is_volatile; }
  uint64_t hash() const { return node_->hash; }

  std::string to_string(const Columns& columns) const;
  bool operator==(const Expr&) const = default;

 private:
  const Node* node_;
};

struct Assignment {
  ColumnId column;
  Expr value;
  bool operator==(const Assignment&) const = default;
};

ColumnSet columns_of(std::span<const Expr> exprs);
/// The column that the expression is, or widens from one exact number type to another, which keeps its order.
std::optional<ColumnId> ordered_column(Expr expr);
/// For `a = b` between two such columns.
std::optional<std::pair<ColumnId, ColumnId>> equated_columns(Expr condition);
/// The column that a comparison or an IN list tests against constants.
std::optional<ColumnId> tested_column(Expr condition);

/// The conditions of a filter or a join. A row passes when all are true; NULL is not true. One that can raise sees only
/// rows that passed those before it.
class Conjuncts : public std::vector<Expr> {
 public:
  Conjuncts() = default;
  /// Implicit, so that one condition can stand for a list.
  Conjuncts(Expr condition) { add(condition); }

  /// Takes an AND apart, and leaves out TRUE and repeats.
  void add(Expr condition);
  Conjuncts followed_by(const Conjuncts& later) const;

  /// Those that are `wanted` and may be evaluated ahead of the rest, and the rest.
  template <class Wanted>
  std::pair<Conjuncts, Conjuncts> split(Wanted wanted) const {
    std::pair<Conjuncts, Conjuncts> parts;
    auto& [ahead, rest] = parts;
    for (Expr condition : *this) {
      bool may_move = !condition.is_volatile() && (rest.empty() || !condition.can_raise());
      (may_move && wanted(condition) ? ahead : rest).push_back(condition);
    }
    return parts;
  }

  std::string to_string(const Columns& columns) const;
};

}  // namespace tufa

template <>
struct std::hash<tufa::Expr> {
  size_t operator()(tufa::Expr expr) const { return expr.hash(); }
};
