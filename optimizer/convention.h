#pragma once

#include <optional>
#include <string>
#include <utility>

#include "optimizer/algebra/rel.h"

namespace tufa {

class Builder;
class Metadata;
struct Match;

/// Roughly nanoseconds of anyone's work. One number, never negative, so that any two plans compare.
using Cost = double;

/// Where an operator looks for orders that it could give without being asked.
enum class Derivation : uint8_t { none, left, right, both, own_choice };

/// A place where operators run: one source, or Tufa itself.
class Convention {
 public:
  explicit Convention(std::string name) : name_(std::move(name)) {}
  Convention(const Convention&) = delete;
  Convention& operator=(const Convention&) = delete;
  virtual ~Convention() = default;

  /// As in plans: "Postgres(crm)".
  const std::string& name() const { return name_; }
  /// For plans: what the convention is sent when `converter` takes rows out of it.
  virtual std::string handover(Rel /*converter*/, const Columns& /*columns*/) const { return name_; }

  /// The columns that must stay in a plan, though nobody reads them, for it to have its order.
  virtual ColumnSet needs_for_order(Rel /*plan*/) const { return {}; }

  /// Whether it could run all of a logical expression, as that stands. It is a hint for rules that reshape a query.
  virtual bool can_run(Builder& /*b*/, Rel /*rel*/) const { return false; }
  /// Whether it can be sent values to look for in an expression of its own columns.
  virtual bool takes_keys(Builder& /*b*/, Expr /*subject*/) const { return false; }
  /// Whether a query that it can run all of goes there whole, whatever the estimates say.
  virtual bool takes_whole_queries() const { return false; }

  /// What an operator of this convention costs when it gives `rows` rows, without its inputs.
  virtual Cost cost(Rel rel, double rows, Metadata& metadata) const = 0;
  /// No plan reads this table of the convention's for less.
  virtual Cost least_scan_cost(double /*rows*/) const { return 0; }

  /// The operator giving the order in `match.required`, or the start of it, by requiring orders of its inputs.
  virtual std::optional<Rel> pass_down(Match& /*match*/, Rel /*physical*/) const { return std::nullopt; }
  /// Each order that those inputs offer, or that `own_orders` gives, is tried with `pass_down`. With one input, that
  /// is the left.
  virtual Derivation derivation(Rel /*physical*/) const { return Derivation::none; }
  virtual std::vector<Ordering> own_orders(Match& /*match*/, Rel /*physical*/) const { return {}; }

 private:
  std::string name_;
};

}  // namespace tufa
