#pragma once

#include <unordered_map>

#include "conventions/enumerable/execution.h"
#include "optimizer/convention.h"
#include "optimizer/rule.h"

namespace tufa {

/// Tufa's own engine: operators that pull columnar batches from each other.
class Enumerable final : public Convention {
 public:
  Enumerable();

  /// How an operator deals in orders, if it does. See Convention.
  template <class Op>
  struct Propagation {
    std::optional<Rel> (*pass_down)(Match& match, const Op& op) = nullptr;
    Derivation derivation = Derivation::none;
  };

  /// Says what an operator costs, and how it runs. `Run` is a Stream that is made from the execution, the operator and
  /// the columns that are wanted of it.
  template <class Op, class Run>
  void define(Cost (*cost)(const Op& op, double rows, Metadata& metadata), Propagation<Op> orders = {}) {
    operators_[&kind_of<Op>] = {
        [cost](Rel rel, double rows, Metadata& metadata) { return cost(*rel.as<Op>(), rows, metadata); },
        [](Execution& execution, Rel rel, const ColumnList& wanted) -> StreamPtr {
          return std::make_unique<Run>(execution, *rel.as<Op>(), wanted);
        },
        [orders](Match& match, Rel rel) {
          return orders.pass_down ? orders.pass_down(match, *rel.as<Op>()) : std::nullopt;
        },
        orders.derivation};
  }
  void add_rule(Rule rule) { rules_.push_back(std::move(rule)); }
  template <class Body>
  void add_rule(std::string_view name, Body body) {
    rules_.push_back(rule(name, body, this));
  }

  const Rules& rules() const { return rules_; }
  Cost cost(Rel rel, double rows, Metadata& metadata) const override;
  std::optional<Rel> pass_down(Match& match, Rel physical) const override;
  Derivation derivation(Rel physical) const override;
  StreamPtr open(Execution& execution, Rel rel, const ColumnList& wanted) const;

 private:
  struct Implementation {
    std::function<Cost(Rel, double, Metadata&)> cost;
    StreamPtr (*open)(Execution&, Rel, const ColumnList&);
    std::function<std::optional<Rel>(Match&, Rel)> pass_down;
    Derivation derivation;
  };

  std::unordered_map<const OperatorKind*, Implementation> operators_;
  Rules rules_;
};

const Enumerable& enumerable();

/// The rule for a logical operator that has only one way to run.
template <class Op>
Rel implement_as_it_is(Match& match, const Op& op) {
  return match.b.implement(op, match.required, match.required);
}

/// Passes an order down to the input of such an operator, if that has its columns.
template <class Op>
std::optional<Rel> keep_input_order(Match& match, const Op& op) {
  return op.input.columns().contains(columns_of(match.required.order)) ? std::optional(implement_as_it_is(match, op))
                                                                       : std::nullopt;
}

// The families of operators, a source file each, with their rules and costs.
void add_aggregates(Enumerable& engine);
void add_converter(Enumerable& engine);
void add_expansions(Enumerable& engine);
void add_filter(Enumerable& engine);
void add_held_rows(Enumerable& engine);
void add_joins(Enumerable& engine);
void add_limit(Enumerable& engine);
void add_project(Enumerable& engine);
void add_shared_rows(Enumerable& engine);
void add_sorts(Enumerable& engine);
void add_streams(Enumerable& engine);
void add_unions(Enumerable& engine);
void add_values(Enumerable& engine);
void add_window(Enumerable& engine);

}  // namespace tufa
