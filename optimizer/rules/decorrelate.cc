#include "optimizer/rules/decorrelate.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"

// After Neumann and Kemper, "Unnesting Arbitrary Queries". Conditions on the parameters are lifted out of the inner
// relation while that is possible, and become those of the join. Where it is not, the inner relation is joined with the
// domain, the distinct arguments, whose columns stand for the parameters from there on up.
//
// Lifting makes operators work on rows that no argument asks for, so it never passes one that can raise.

namespace tufa {
namespace {

/// A relation with no parameters. The rows for some arguments are those that pass `lifted`, or those whose `domain`
/// columns hold the arguments. It never has both.
struct Flat {
  Rel rel;
  Conjuncts lifted;
  std::optional<ColumnList> domain;
};

struct CannotFlatten {};

bool can_raise(const Operator& op) { return op.calls_can_raise() || std::ranges::any_of(op.exprs(), &Expr::can_raise); }

/// Whether the rows come in an order that users rely on, though SQL does not promise it.
bool has_written_order(Rel rel) {
  if (rel.is<Filter>() || rel.is<Project>()) return has_written_order(rel.inputs()[0]);
  return rel.is<Values>() || rel.is<Union>() || rel.is<Expand>();
}

bool looks_at_order(Rel rel) {
  if (const auto* group = rel.as<Aggregate>()) {
    return std::ranges::any_of(group->calls, [](const AggregateCall& call) {
      return !call.function->merges && call.order.empty() && call.function->name != function_name::any_value;
    });
  }
  return (rel.is<Limit>() && rel.as<Limit>()->order.empty()) || (rel.is<Window>() && rel.as<Window>()->order.empty());
}

class Decorrelator {
 public:
  Decorrelator(Builder& b, Rel outer, Rel inner, std::span<const Assignment> arguments)
      : b_(b), outer_(outer), arguments_(arguments) {
    const ColumnSet used = Dependencies::of(inner).parameters;
    for (const auto& [parameter, value] : arguments) {
      if (!used.contains(parameter)) continue;
      parameters_.add(parameter);
      // 1.0 and 1.00 are equal, but may give different answers, so such values are told apart by their text.
      const bool needs_text = !equal_means_identical(value.type()) || element_of(value.type().id) == TypeId::json;
      parts_.push_back({parameter, value, !needs_text});
      if (needs_text)
        parts_.push_back({std::nullopt, b.cast(b.record(std::array{Field{"", value}}), TypeId::text), true});
    }
  }

  Rel join(Rel inner, JoinKind kind, const Conjuncts& on) {
    Rel joined = attach(inner, kind, on);
    return shared_ ? b_.make(With{outer_, joined, *shared_, outer_.columns()}) : joined;
  }

 private:
  /// A column of the domain.
  struct Part {
    std::optional<ColumnId> parameter;
    Expr value;
    bool is_key;
  };

  bool is_correlated(Rel rel) const { return Dependencies::of(rel).parameters.intersects(parameters_); }
  bool is_correlated(Expr expr) const { return expr.parameters().intersects(parameters_); }
  bool is_correlated(const Operator& op) const {
    return std::ranges::any_of(op.exprs(), [&](Expr expr) { return is_correlated(expr); });
  }

  Conjuncts substitute(const Conjuncts& where, std::span<const Assignment> values) {
    Conjuncts result;
    for (Expr condition : where) result.add(b_.substitute(condition, values));
    return result;
  }

  /// The operator over another input. A projection passes on whatever columns that has gained.
  Rel over(Rel input, Rel op, std::span<const Assignment> values = {}) {
    op = b_.with_exprs(op, [&](Expr expr) { return b_.substitute(expr, values); });
    return op.is<Project>() ? b_.project(input, op.as<Project>()->computed) : b_.with_inputs(op, {&input, 1});
  }

  static bool works_row_by_row(Rel rel) {
    return rel.is<Project>() || rel.is<Filter>() || rel.is<Expand>() || rel.is<Lateral>();
  }

  static bool has_one_row(Rel rel) {
    const auto* group = rel.as<Aggregate>();
    return (group != nullptr && group->keys.empty()) || (rel.is<Values>() && rel.as<Values>()->rows.size() == 1);
  }

  Rel attach(Rel inner, JoinKind kind, const Conjuncts& on) {
    if (kind == JoinKind::inner && on.empty() && is_correlated(inner)) {
      Rel bottom = inner;
      while (works_row_by_row(bottom)) bottom = bottom.inputs()[0];
      if (inner != bottom && (has_one_row(bottom) || !is_correlated(bottom)))
        return over(attach(inner.inputs()[0], kind, on), inner, arguments_);
      if (has_one_row(inner) && inner.is<Aggregate>()) {
        return with_totals(*inner.as<Aggregate>(),
                           [&](const Flat& groups) { return join_outer(groups, JoinKind::left, {}); });
      }
    }
    return inner == b_.one_row() && kind == JoinKind::inner ? b_.filter(outer_, substitute(on, arguments_))
                                                            : join_outer(flatten(inner), kind, on);
  }

  Rel join_outer(const Flat& flat, JoinKind kind, const Conjuncts& on) {
    Conjuncts all = flat.domain ? same_arguments(map_to_vector(parts_, &Part::value), *flat.domain) : flat.lifted;
    Rel left =
        shared_ ? b_.make(SharedScan{*shared_, outer_, outer_.columns().list(), outer_.columns().list()}) : outer_;
    return b_.join(left, flat.rel, kind, substitute(all.followed_by(on), arguments_));
  }

  Conjuncts same_arguments(const std::vector<Expr>& values, const ColumnList& domain) {
    Conjuncts on;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (parts_[i].is_key) on.add(b_.call(function_name::is_not_distinct, {values[i], b_.column(domain[i])}));
    }
    return on;
  }

  Conjuncts same_arguments(const ColumnList& one, const ColumnList& other) {
    return same_arguments(map_to_vector(one, [&](ColumnId column) { return b_.column(column); }), other);
  }

  std::vector<Assignment> values_in(const Flat& flat) {
    std::vector<Assignment> values;
    for (size_t i = 0; flat.domain && i < parts_.size(); ++i) {
      if (parts_[i].parameter) values.push_back({*parts_[i].parameter, b_.column((*flat.domain)[i])});
    }
    return values;
  }

  Flat new_domain() {
    if (!shared_) shared_ = b_.new_column({"outer", TypeId::unknown});
    SharedScan scan{*shared_, outer_, {}, columns_of(map_to_vector(parts_, &Part::value)).list()};
    std::vector<Assignment> renames;
    for (ColumnId source : scan.sources) {
      scan.outputs.push_back(b_.new_column_like(source));
      renames.push_back({source, b_.column(scan.outputs.back())});
    }
    Rel rel = b_.make(scan);
    const ColumnList domain = map_to_vector(
        parts_, [&](const Part& part) { return b_.as_column(rel, b_.substitute(part.value, renames), "argument"); });
    return {b_.aggregate(rel, ColumnSet(domain), {}), {}, domain};
  }

  /// For a left input that has a domain.
  Flat join_bound(const Flat& left, const Flat& right, JoinKind kind, const Conjuncts& on) {
    const Conjuncts own = right.domain ? same_arguments(*left.domain, *right.domain) : right.lifted;
    return {b_.join(left.rel, right.rel, kind, substitute(own.followed_by(on), values_in(left))), {}, left.domain};
  }

  Flat bound(const Flat& flat) { return flat.domain ? flat : join_bound(new_domain(), flat, JoinKind::inner, {}); }

  Flat flatten(Rel rel) {
    if (!is_correlated(rel)) return {rel};
    if (looks_at_order(rel) && has_written_order(rel.inputs()[0])) throw CannotFlatten();
    if (const auto* filter = rel.as<Filter>()) return filtered(flatten(filter->input), filter->where);
    if (const auto* both = rel.as<Join>()) return flatten_join(*both);
    if (const auto* group = rel.as<Aggregate>()) return flatten_aggregate(*group);
    if (const auto* all = rel.as<Union>()) return flatten_union(*all);
    if (const auto* values = rel.as<Values>()) return flatten_values(*values);
    if (const auto* limit = rel.as<Limit>()) return flatten(as_window(*limit));
    if (const auto* window = rel.as<Window>()) {
      Flat flat = flatten(window->input);
      Window widened = *window;
      append_all(widened.partition, ascending(keys_for(flat, rel.op()).list()));
      return {over(flat.rel, b_.make(widened)), flat.lifted, flat.domain};
    }
    if (const auto* with = rel.as<With>(); with != nullptr && !is_correlated(with->left)) {
      Flat flat = flatten(with->right);
      return {b_.make(With{with->left, flat.rel, with->shared, with->kept}), flat.lifted, flat.domain};
    }
    if (!works_row_by_row(rel)) throw CannotFlatten();
    Flat flat = flatten(rel.inputs()[0]);
    if (is_correlated(rel.op()) || can_raise(rel.op())) flat = bound(flat);
    return {over(flat.rel, rel, values_in(flat)), flat.lifted, flat.domain};
  }

  // A condition with a subquery stays in a filter, where that can be unnested in its turn.
  Flat filtered(Flat flat, const Conjuncts& where) {
    if (!flat.domain) {
      auto [local, rest] = where.split(
          [&](Expr condition) { return !is_correlated(condition) && (flat.lifted.empty() || !condition.can_raise()); });
      auto [liftable, staying] = rest.split([](Expr condition) { return !condition.has_subquery(); });
      flat = {b_.filter(flat.rel, local), flat.lifted.followed_by(liftable)};
      return staying.empty() ? flat : filtered(bound(flat), staying);
    }
    return {b_.filter(flat.rel, substitute(where, values_in(flat))), {}, flat.domain};
  }

  Flat flatten_join(const Join& both) {
    Flat left = flatten(both.left);
    Flat right = flatten(both.right);
    if (both.kind == JoinKind::inner) {
      if (right.domain && !left.domain) std::swap(left, right);
      return filtered(left.domain
                          ? join_bound(left, right, both.kind, {})
                          : Flat{b_.join(left.rel, right.rel, both.kind, {}), left.lifted.followed_by(right.lifted)},
                      both.on);
    }
    const Operator& op = b_.make(both).op();
    if (!both.keeps_right() && !is_correlated(both.right) && !is_correlated(op) && !can_raise(op)) {
      return {b_.join(left.rel, right.rel, both.kind, both.on), left.lifted, left.domain};
    }
    if (!both.keeps_right()) return join_bound(bound(left), right, both.kind, both.on);
    right = bound(right);
    Flat full = join_bound(bound(left), right, both.kind, both.on);
    for (size_t i = 0; ColumnId & column : *full.domain) {
      const Expr either = b_.special_form(ExprKind::coalesce, b_.columns()[column].type,
                                          {b_.column(column), b_.column((*right.domain)[i++])});
      column = b_.as_column(full.rel, either, "argument");
    }
    return full;
  }

  /// The columns that tell the rows of different arguments apart, for an operator that looks at several rows at once.
  /// Afterwards the lifted conditions read no others.
  ColumnSet keys_for(Flat& flat, const Operator& op) {
    auto inner_side = [&](Expr condition) -> std::optional<size_t> {
      for (size_t i = 0; is_equality(condition) && i < 2; ++i) {
        if (!is_correlated(condition[i]) && condition[1 - i].columns().empty()) return i;
      }
      return std::nullopt;
    };
    // A key is computed for all rows, so it must not raise. The other side is computed by the join.
    auto can_be_lifted = [&](Expr condition) {
      return condition.columns().empty() || (inner_side(condition) && !condition[*inner_side(condition)].can_raise());
    };
    if (flat.domain || is_correlated(op) || can_raise(op) || !std::ranges::all_of(flat.lifted, can_be_lifted)) {
      flat = bound(flat);
      return ColumnSet(*flat.domain);
    }
    ColumnSet keys;
    for (Expr& condition : flat.lifted) {
      if (condition.columns().empty()) continue;
      std::vector<Expr> sides = condition.args();
      Expr& inner = sides[*inner_side(condition)];
      inner = b_.column(b_.as_column(flat.rel, inner, "key"));
      keys |= inner.columns();
      condition = b_.with_args(condition, sides);
    }
    return keys;
  }

  Flat grouped(const Aggregate& group) {
    if (looks_at_order(b_.make(group)) && has_written_order(group.input)) throw CannotFlatten();
    Flat flat = flatten(group.input);
    const ColumnSet keys = keys_for(flat, b_.make(group).op());
    return {over(flat.rel, b_.aggregate(flat.rel, group.keys | keys, group.calls), values_in(flat)), flat.lifted,
            flat.domain};
  }

  /// An aggregate with no keys gives a row even for arguments that have no group, so the groups are left joined. A
  /// count is then NULL where it should be zero.
  template <class JoinGroups>
  Rel with_totals(Aggregate group, JoinGroups join_groups) {
    std::vector<Assignment> totals;
    for (AggregateCall& call : group.calls) {
      Vector if_empty(b_.columns()[call.column].type.id);
      std::unique_ptr<Accumulator> accumulator = call.function->make_accumulator(b_.environment());
      accumulator->resize(1);
      accumulator->finish(0, 1, if_empty);
      if (if_empty.is_null(0)) continue;
      const Type type = b_.columns()[call.column].type;
      const ColumnId total = std::exchange(call.column, b_.new_column_like(call.column));
      totals.push_back(
          {total, b_.special_form(ExprKind::coalesce, type,
                                  {b_.column(call.column), b_.constant(Value(type, Column(std::move(if_empty)), 0))})});
    }
    return b_.project(join_groups(grouped(group)), totals);
  }

  Flat flatten_aggregate(const Aggregate& group) {
    if (!group.keys.empty()) return grouped(group);
    Flat all = new_domain();
    all.rel = with_totals(group, [&](const Flat& groups) { return join_bound(all, groups, JoinKind::left, {}).rel; });
    return all;
  }

  Flat flatten_union(Union all) {
    ColumnList domain = map_to_vector(parts_, [&](const Part& part) {
      return b_.new_column({"argument", part.value.type()});
    });
    append_all(all.outputs, domain);
    for (size_t i = 0; i < all.inputs.size(); ++i) {
      const Flat flat = bound(flatten(all.inputs[i]));
      all.inputs[i] = flat.rel;
      append_all(all.sources[i], *flat.domain);
    }
    return {b_.make(all), {}, domain};
  }

  Flat flatten_values(const Values& values) {
    Union all{.outputs = values.outputs};
    for (const std::vector<Expr>& row : values.rows) {
      all.sources.push_back(map_to_vector(values.outputs, [&](ColumnId column) { return b_.new_column_like(column); }));
      std::vector<Assignment> computed;
      for (ColumnId column : all.sources.back()) computed.push_back({column, row[computed.size()]});
      all.inputs.push_back(b_.project(b_.one_row(), computed));
    }
    return flatten_union(all);
  }

  Rel as_window(const Limit& limit) {
    Rel rel = limit.input;
    const Expr number = b_.rank(rel, "row_number", {}, limit.order);
    Conjuncts kept = b_.call(">", {number, b_.constant(Value::of(limit.offset))});
    if (int64_t last = 0; limit.count && !__builtin_add_overflow(limit.offset, *limit.count, &last))
      kept.add(b_.call("<=", {number, b_.constant(Value::of(last))}));
    return b_.filter(rel, kept);
  }

  Builder& b_;
  Rel outer_;
  std::span<const Assignment> arguments_;
  ColumnSet parameters_;
  std::vector<Part> parts_;
  std::optional<ColumnId> shared_;  // The outer rows' name, once a domain reads them too.
};

}  // namespace

std::optional<Rel> decorrelate(Builder& b, Rel outer, Rel inner, JoinKind kind, const Conjuncts& on,
                               std::span<const Assignment> arguments) {
  try {
    return Decorrelator(b, outer, inner, arguments).join(inner, kind, on);
  } catch (const CannotFlatten&) {
    return std::nullopt;
  }
}

}  // namespace tufa
