#include "core/lists.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

// Filters that a join implies for its inputs. A side whose rows are all kept gets none.

namespace tufa {
namespace {

/// The same test of another column. Columns that are equal may be exact numbers of different types.
Expr retarget(Builder& b, Expr test, ColumnId column) {
  std::vector<Expr> args = test.args();
  args[0] = b.column(column);
  if (test.is_comparison()) return simplify(b, b.call(test.function().name, args));
  if (info(args[0].type().id).category == TypeCategory::number && args[0].type().id != test[0].type().id) {
    for (Expr& arg : args) arg = b.cast(arg, TypeId::numeric);
  }
  return simplify(b, b.with_args(test, args));
}

template <class Infer>
Rel filter_sides(Builder& b, Join join, Infer infer) {
  if (!join.keeps_left()) join.left = b.filter(join.left, infer(join.left));
  if (!join.keeps_right()) join.right = b.filter(join.right, infer(join.right));
  return b.make(join);
}

// a.k = b.k AND a.k < 5 implies b.k < 5.
Rel infer_through_equalities(Match& match, const Join& join) {
  Conjuncts known =
      match.metadata.predicates(join.left).followed_by(match.metadata.predicates(join.right)).followed_by(join.on);
  const Equalities equalities(known);
  return filter_sides(match.b, join, [&](Rel side) {
    Conjuncts inferred;
    for (Expr test : known) {
      std::optional<ColumnId> subject = tested_column(test);
      for (ColumnId column : subject ? side.columns().list() : ColumnList()) {
        if (column == subject || equalities.leader(column) != equalities.leader(*subject)) continue;
        Expr implied = retarget(match.b, test, column);
        if (!implied.can_raise() && !contains(match.metadata.predicates(side), implied)) inferred.add(implied);
      }
    }
    return inferred;
  });
}

/// What each branch of an OR asks of one side alone, or nothing if a branch asks nothing.
std::optional<Expr> part_for(Builder& b, Expr disjunction, Rel side) {
  std::vector<Expr> branches;
  for (Conjuncts branch : disjunction.args()) {
    std::erase_if(branch, [&](Expr part) {
      return part.can_raise() || part.is_volatile() || !side.columns().contains(part.columns());
    });
    if (branch.empty()) return std::nullopt;
    branches.push_back(b.conjunction(branch));
  }
  return simplify(b, b.disjunction(branches));
}

// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x = 1 OR a.x = 3.
Rel infer_from_disjunctions(Builder& b, const Join& join) {
  return filter_sides(b, join, [&](Rel side) {
    Conjuncts inferred;
    for (Expr condition : join.on) {
      if (condition.kind() != ExprKind::disjunction) continue;
      if (std::optional<Expr> part = part_for(b, condition, side)) inferred.add(*part);
    }
    return inferred;
  });
}

}  // namespace

Rules inference_rules() {
  return {rule("infer_through_equalities", infer_through_equalities),
          rule("infer_from_disjunctions", infer_from_disjunctions)};
}

}  // namespace tufa
