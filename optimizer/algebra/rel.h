#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/traits.h"

namespace tufa {

class Rel;

/// Where an operator keeps its expressions.
struct ExprSlots : std::vector<Expr*> {
  void add(std::vector<Expr>& exprs) {
    for (Expr& expr : exprs) push_back(&expr);
  }
};

/// Stands for an operator's type. Kinds are compared by address.
struct OperatorKind {
  std::string_view name;
};

template <class Op>
inline constexpr OperatorKind kind_of{Op::name};

/// Any operator, with its type erased. The set of operators is open: one is a plain struct that has
///
///   name, operator==              and its inputs in `input`, in `left` and `right`, or in `inputs`
///   ColumnSet columns()           what it gives
///   ColumnSet reads()             what it uses itself, of what its inputs give
///   string describe(Columns)      its arguments, for a plan
///   void narrow(ColumnSet)        optional: stops making columns that nobody wants
///   void add_slots(ExprSlots&)    optional: points at its expressions
///   calls                         optional: each has a `function`, and maybe `add_slots`
class Operator {
 public:
  virtual ~Operator() = default;

  virtual const OperatorKind& kind() const = 0;
  virtual bool equals(const Operator& other) const = 0;
  virtual std::vector<Rel*> input_slots() = 0;
  virtual ExprSlots expr_slots() = 0;
  std::vector<Expr> exprs() const;
  virtual bool calls_can_raise() const = 0;
  virtual ColumnSet columns() const = 0;
  virtual ColumnSet reads() const = 0;
  virtual std::string describe(const Columns& columns) const = 0;
  virtual void narrow(const ColumnSet& wanted) = 0;
  virtual std::unique_ptr<Operator> clone() const = 0;
};

template <class Op>
class OperatorOf;

/// A handle to a const, interned node: an operator, its traits, and what follows from them.
class Rel {
 public:
  struct Node {
    std::unique_ptr<Operator> op;
    Traits traits;

    // Derived from the above.
    const OperatorKind* kind = nullptr;
    std::vector<Rel> inputs;
    ColumnSet columns;
    bool reads_tables = false;
    bool reads_a_stream = false;
    const Convention* only_source = nullptr;
    ColumnSet shared_rows;  // The names of those that it reads and does not make.
    size_t id = 0;
  };

  explicit Rel(const Node* node) : node_(node) {}

  const Operator& op() const { return *node_->op; }
  const OperatorKind& kind() const { return *node_->kind; }
  template <class Op>
  bool is() const {
    return node_->kind == &kind_of<Op>;
  }
  template <class Op>
  const Op* as() const {
    return is<Op>() ? &static_cast<const OperatorOf<Op>&>(op()).value() : nullptr;
  }

  const Traits& traits() const { return node_->traits; }
  const std::vector<Rel>& inputs() const { return node_->inputs; }
  const ColumnSet& columns() const { return node_->columns; }
  bool reads_tables() const { return node_->reads_tables; }
  bool reads_a_stream() const { return node_->reads_a_stream; }
  /// The convention of the one source that holds all that is read here, if there is such a source.
  const Convention* home() const { return node_->shared_rows.empty() ? node_->only_source : nullptr; }
  /// Counts up in the order that nodes were made, so it is the same on every run.
  size_t id() const { return node_->id; }

  bool operator==(const Rel&) const = default;

 private:
  friend class Builder;

  const Node* node_;
};

template <class Op>
class OperatorOf final : public Operator {
 public:
  explicit OperatorOf(Op value) : value_(std::move(value)) {}

  const Op& value() const { return value_; }
  const OperatorKind& kind() const override { return kind_of<Op>; }
  bool equals(const Operator& other) const override {
    return &other.kind() == &kind() && static_cast<const OperatorOf&>(other).value_ == value_;
  }
  std::vector<Rel*> input_slots() override {
    std::vector<Rel*> slots;
    if constexpr (requires { value_.input; }) slots = {&value_.input};
    if constexpr (requires { value_.left; }) slots = {&value_.left, &value_.right};
    if constexpr (requires { value_.inputs; }) {
      for (Rel& input : value_.inputs) slots.push_back(&input);
    }
    return slots;
  }
  ExprSlots expr_slots() override {
    ExprSlots slots;
    if constexpr (requires { value_.add_slots(slots); }) value_.add_slots(slots);
    if constexpr (requires { value_.calls[0].add_slots(slots); }) {
      for (auto& call : value_.calls) call.add_slots(slots);
    }
    return slots;
  }
  bool calls_can_raise() const override {
    if constexpr (requires { value_.calls; }) {
      return std::ranges::any_of(value_.calls, [](const auto& call) { return call.function->raises != Raises::never; });
    }
    return false;
  }
  ColumnSet columns() const override { return value_.columns(); }
  ColumnSet reads() const override { return value_.reads(); }
  std::string describe(const Columns& columns) const override { return value_.describe(columns); }
  void narrow([[maybe_unused]] const ColumnSet& wanted) override {
    if constexpr (requires { value_.narrow(wanted); }) value_.narrow(wanted);
  }
  std::unique_ptr<Operator> clone() const override { return std::make_unique<OperatorOf>(value_); }

 private:
  Op value_;
};

}  // namespace tufa

template <>
struct std::hash<tufa::Rel> {
  size_t operator()(tufa::Rel rel) const { return rel.id(); }
};
