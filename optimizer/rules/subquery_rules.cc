#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/hep/hep.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/decorrelate.h"
#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

// A subquery becomes a join below the operator that has it. One that is left where it is runs in Tufa, over buffered
// inputs, for those rows that need it. That is so where it is volatile, or where a join would add its errors to rows
// that never reach it.

namespace tufa {
namespace {

using Kind = Subquery::Kind;

/// Whether each row that comes to `whole` comes to `part`.
bool is_always_evaluated(Expr part, Expr whole) {
  if (whole == part) return true;
  std::span args(whole.args());
  const bool evaluates_all = whole.kind() == ExprKind::call || whole.kind() == ExprKind::subquery;
  return whole.has_subquery() && std::ranges::any_of(evaluates_all ? args : args.first(1),
                                                     [&](Expr arg) { return is_always_evaluated(part, arg); });
}

/// One subquery, on its way to be joined to the rows that it is evaluated for.
class Unnesting {
 public:
  /// `outputs` are the columns that a lateral join takes.
  Unnesting(Match& match, Rel outer, Expr subquery, const ColumnSet& outputs = {})
      : match_(match), b_(match.b), query_(*subquery.as_subquery()), outer_(outer), inner_(query_.rel) {
    // Its unused columns and its constants could make it seem able to raise.
    const ColumnSet wanted = query_.value ? query_.value->columns() : outputs;
    std::vector<Assignment> known;
    for (size_t i = 0; Expr arg : subquery.args()) {
      (arg.columns().empty() && arg.args().empty() ? known : arguments_).push_back({query_.parameters[i++], arg});
    }
    inner_ = rewrite(b_, match.metadata, with_values(inner_, known), wanted,
                     {{simplify_rules()}, {{}, MatchOrder::top_down, Repeat::once}});
    if (query_.value) value_ = b_.substitute(*query_.value, known);
    for (Assignment& argument : arguments_) {
      if (!ordered_column(argument.value)) argument.value = b_.column(b_.as_column(outer_, argument.value, "argument"));
    }
  }

  std::optional<Rel> join(JoinKind kind, const Conjuncts& on = {}) {
    return decorrelate(b_, outer_, inner_, kind, on, arguments_);
  }

  /// For a whole condition of a filter.
  std::optional<Rel> as_condition(bool is_negated) {
    if (query_.kind == Kind::exists && !is_correlated()) inner_ = b_.limit(inner_, {}, 0, 1);
    if (!is_negated) return join(JoinKind::semi, value_ ? *value_ : Conjuncts());
    if (!value_) return join(JoinKind::anti);
    // A NULL on either side keeps NOT IN from being true, and that cannot be hashed. Alone, the subquery can be.
    if (!is_correlated()) return as_anti_join_with_checks();
    return join(JoinKind::anti, b_.call(function_name::is_distinct, {*value_, b_.boolean(false)}));
  }

  struct Joined {
    Rel rel;
    Expr value;
  };

  std::optional<Joined> as_value(bool is_guarded) {
    const bool is_alone = !is_correlated();
    if (query_.kind == Kind::any && is_alone) return std::nullopt;
    if (query_.kind == Kind::scalar) {
      take_projections_into_value();
      if (Dependencies::of(inner_).can_raise && (is_guarded || is_alone)) return std::nullopt;
      if (std::optional<Joined> lookup = as_lookup()) return lookup;
    }
    reduce_to_one_row();
    if (Dependencies::of(inner_).can_raise && (is_guarded || is_alone)) return std::nullopt;
    std::optional<Rel> joined = join(JoinKind::inner);
    // Against a domain, counting the matches would try every pair, where a semi join stops at the first.
    if (query_.kind == Kind::exists && joined && joined->is<With>()) {
      inner_ = b_.with_inputs(inner_, std::array{b_.join(b_.one_row(), inner_.inputs()[0], JoinKind::semi, {})});
      joined = join(JoinKind::inner);
    }
    return joined ? std::optional(Joined{*joined, b_.substitute(*value_, arguments_)}) : std::nullopt;
  }

 private:
  bool is_correlated() const {
    return Dependencies::of(inner_).parameters.intersects(ColumnSet(map_to_vector(arguments_, &Assignment::column)));
  }

  /// For NOT IN over many rows of one source: an anti join can send it keys, or run there. Two more looks at the rows
  /// tell whether one is NULL, and whether there are any, since a NULL is not in an empty set.
  std::optional<Rel> as_anti_join_with_checks() {
    constexpr double many_rows = 10'000;
    const Expr test = *value_;
    const Dependencies needs = Dependencies::of(inner_);
    const bool is_plain = test.is_call_to("=") && test[0].columns().empty() && test[1].parameters().empty() &&
                          !test.can_raise() && !test.has_subquery();
    if (!is_plain || needs.can_raise || !needs.parameters.empty() || inner_.home() == nullptr ||
        !inner_.home()->takes_keys(b_, test[1]) || match_.metadata.rows(inner_) < many_rows)
      return std::nullopt;
    const std::optional<Rel> joined = join(JoinKind::anti, test);
    if (!joined) return std::nullopt;
    auto is_empty = [&](Rel rel) { return b_.negation(b_.subquery({Kind::exists, rel}, {})); };
    const Expr is_known = b_.call(function_name::is_not_null, {b_.substitute(test[0], arguments_)});
    return b_.filter(*joined, b_.conjunction({is_empty(b_.filter(inner_, b_.call(function_name::is_null, {test[1]}))),
                                              b_.disjunction({is_known, is_empty(inner_)})}));
  }

  Rel with_values(Rel rel, std::span<const Assignment> values) {
    if (values.empty()) return rel;
    rel = b_.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel input) { return with_values(input, values); }));
    return b_.with_exprs(rel, [&](Expr expr) { return b_.substitute(expr, values); });
  }

  static bool has_one_row(Rel rel) {
    if (rel.is<Project>()) return has_one_row(rel.inputs()[0]);
    return (rel.is<Aggregate>() && rel.as<Aggregate>()->keys.empty()) ||
           (rel.is<Values>() && rel.as<Values>()->rows.size() == 1);
  }

  // There they are evaluated only for the rows that reach the subquery.
  void take_projections_into_value() {
    for (; inner_.is<Project>() && has_one_row(inner_); inner_ = inner_.inputs()[0])
      value_ = b_.substitute(*value_, inner_.as<Project>()->computed);
  }

  /// A left join will do if it can find no more than one row.
  std::optional<Joined> as_lookup() {
    std::optional<Rel> joined = has_one_row(inner_) ? std::nullopt : join(JoinKind::left);
    const Join* both = joined ? joined->as<Join>() : nullptr;
    const bool is_enough =
        both != nullptr && match_.metadata.is_unique(both->right, matched_columns(both->on, both->right));
    return is_enough ? std::optional(Joined{*joined, *value_}) : std::nullopt;
  }

  void reduce_to_one_row() {
    if (query_.kind == Kind::scalar && has_one_row(inner_)) return;
    std::vector<AggregateCall> calls;
    auto aggregate = [&](std::string_view function, std::vector<Expr> args) {
      return b_.column(calls.emplace_back(b_.aggregate_call(function, std::move(args))).column);
    };
    auto number = [&](int32_t value) { return b_.constant(Value::of(value)); };
    if (query_.kind == Kind::scalar) {
      value_ =
          b_.call(function_name::only_value, {aggregate(function_name::any_value, {*value_}), aggregate("count", {})});
    } else if (query_.kind == Kind::exists) {
      if (!is_correlated()) inner_ = b_.limit(inner_, {}, 0, 1);
      value_ = b_.call(">", {aggregate("count", {}), number(0)});
    } else {
      // True outranks NULL, which outranks false.
      const Expr best =
          aggregate("max", {b_.special_form(ExprKind::case_when, TypeId::int4,
                                            {*value_, number(2), b_.negation(*value_), number(0), number(1)})});
      value_ = b_.special_form(ExprKind::case_when, TypeId::boolean,
                               {b_.call("=", {best, number(2)}), b_.boolean(true), b_.call("=", {best, number(1)}),
                                b_.null(TypeId::boolean), b_.boolean(false)});
    }
    inner_ = b_.aggregate(inner_, {}, calls);
  }

  Match& match_;
  Builder& b_;
  const Subquery& query_;
  Rel outer_;
  Rel inner_;
  std::optional<Expr> value_;
  std::vector<Assignment> arguments_;
};

ColumnSet columns_within(Rel rel) {
  ColumnSet all = rel.columns();
  for (Rel input : rel.inputs()) all |= columns_within(input);
  return all;
}

// One that two operators share can be joined only once, or its columns would have two meanings.
bool may_unnest(Expr subquery, Rel outer, bool is_guarded) {
  return !subquery.is_volatile() && !(is_guarded && std::ranges::any_of(subquery.args(), &Expr::can_raise)) &&
         !columns_within(outer).intersects(columns_within(subquery.as_subquery()->rel));
}

/// Joins the first of the subqueries that can be to one of the operator's inputs. Each row of that comes to all of
/// `unguarded`.
std::optional<Rel> unnest_value(Match& match, Rel rel, const std::vector<Expr>& subqueries,
                                const std::vector<Expr>& unguarded = {}) {
  Builder& b = match.b;
  for (Expr subquery : subqueries) {
    const bool is_guarded =
        std::ranges::none_of(unguarded, [&](Expr whole) { return is_always_evaluated(subquery, whole); });
    std::vector<Rel> inputs = rel.inputs();
    auto input = std::ranges::find_if(inputs, [&](Rel each) { return each.columns().contains(subquery.columns()); });
    if (input == inputs.end() || !may_unnest(subquery, *input, is_guarded)) continue;
    std::optional<Unnesting::Joined> joined = Unnesting(match, *input, subquery).as_value(is_guarded);
    if (!joined) continue;
    *input = joined->rel;
    return b.with_exprs(b.with_inputs(rel, inputs), [&](Expr expr) {
      return b.replace(expr, [&](Expr part) { return part == subquery ? std::optional(joined->value) : std::nullopt; });
    });
  }
  return std::nullopt;
}

std::optional<Rel> unnest_first_condition(Match& match, Rel input, const Conjuncts& where) {
  const bool is_negated = where[0].is_call_to(function_name::negation);
  const Expr test = is_negated ? where[0][0] : where[0];
  if (test.as_subquery() != nullptr && test.as_subquery()->kind != Kind::scalar && may_unnest(test, input, false)) {
    Conjuncts rest = where;
    rest.erase(rest.begin());
    if (std::optional<Rel> joined = Unnesting(match, input, test).as_condition(is_negated))
      return match.b.filter(*joined, rest);
  }
  return unnest_value(match, match.b.filter(input, where), subqueries_in(where[0]), {where[0]});
}

// The other conditions go first where they may, so that the subquery is asked about fewer rows.
std::optional<Rel> unnest_in_filter(Match& match, const Filter& filter) {
  auto [before, rest] = filter.where.split([](Expr condition) { return !condition.has_subquery(); });
  for (; !rest.empty(); before.push_back(rest[0]), rest.erase(rest.begin())) {
    if (!rest[0].has_subquery()) continue;
    if (std::optional<Rel> joined = unnest_first_condition(match, match.b.filter(filter.input, before), rest))
      return joined;
  }
  return std::nullopt;
}

std::optional<Rel> unnest_in_project(Match& match, const Project& project) {
  const Rel rel = match.b.make(project);
  return unnest_value(match, rel, subqueries_in(rel.op()), rel.op().exprs());
}

template <class Op>
std::optional<Rel> unnest_in(Match& match, const Op& op) {
  const Rel rel = match.b.make(op);
  return unnest_value(match, rel, subqueries_in(rel.op()));
}

std::optional<Rel> unnest_in_join(Match& match, const Join& join) {
  if (std::ranges::none_of(join.on, &Expr::has_subquery)) return std::nullopt;
  if (join.kind != JoinKind::inner) return unnest_in(match, join);
  return match.b.filter(match.b.join(join.left, join.right, join.kind, {}), join.on);
}

Rel filter_laterals(Builder& b, Rel rel, const Conjuncts& where) {
  const auto* join = rel.as<Join>();
  if (!rel.is<Lateral>() && !rel.is<Filter>() && (join == nullptr || join->keeps_right())) return rel;
  std::vector<Rel> inputs = rel.inputs();
  for (Rel& input : std::span(inputs).first(join != nullptr && join->kind == JoinKind::inner ? 2 : 1)) {
    const Conjuncts own =
        where.split([&](Expr condition) { return input.columns().contains(condition.columns()); }).first;
    if (!own.empty())
      input = rel.is<Lateral>() ? b.filter(filter_laterals(b, input, own), own) : filter_laterals(b, input, own);
  }
  return b.with_inputs(rel, inputs);
}

// Users guard a lateral function with WHERE, as in jsonb_typeof(j) = 'object'. Once that is unnested, the guard could
// no longer get below it.
Rel guard_laterals(Builder& b, const Filter& filter) {
  const Conjuncts safe =
      filter.where.split([](Expr condition) { return !condition.can_raise() && !condition.has_subquery(); }).first;
  return b.filter(filter_laterals(b, filter.input, safe), filter.where);
}

// Or the subquery would be asked about every pair. Below a join, it also sees the rows that have no match.
std::optional<Rel> lateral_before_join(Builder& b, const Lateral& lateral, const Join& join) {
  if (join.kind != JoinKind::inner || lateral.subquery.can_raise() || lateral.subquery.is_volatile())
    return std::nullopt;
  Join result = join;
  Rel& side = join.left.columns().contains(lateral.reads()) ? result.left : result.right;
  if (!side.columns().contains(lateral.reads())) return std::nullopt;
  side = b.make(Lateral{side, lateral.subquery, lateral.outputs, lateral.keeps_unmatched});
  return b.make(result);
}

std::optional<Rel> unnest_lateral(Match& match, const Lateral& lateral) {
  if (!may_unnest(lateral.subquery, lateral.input, false)) return std::nullopt;
  return Unnesting(match, lateral.input, lateral.subquery, lateral.outputs)
      .join(lateral.keeps_unmatched ? JoinKind::left : JoinKind::inner);
}

template <class Op>
Rel simplify_subqueries(Match& match, const Op& op) {
  return match.b.with_subqueries(match.b.make(op), [&](Subquery query) {
    if (query.value) query.value = simplify(match.b, *query.value);
    if (query.kind == Kind::exists) query.rel = match.b.limit(query.rel, {}, 0, 1);
    query.rel = rewrite(match.b, match.metadata, query.rel, query.outputs(),
                        {{{}, MatchOrder::top_down, Repeat::once},
                         {simplify_rules()},
                         {leftover_subquery_rules(), MatchOrder::bottom_up, Repeat::once}});
    return query;
  });
}

}  // namespace

Rules leftover_subquery_rules() {
  return {rule("simplify_subqueries_in_filter", simplify_subqueries<Filter>),
          rule("simplify_subqueries_in_project", simplify_subqueries<Project>)};
}

Rules lateral_guard_rules() { return {rule("guard_laterals", guard_laterals)}; }

Rules subquery_rules() {
  return {
      rule("unnest_in_filter", unnest_in_filter),
      rule("unnest_in_project", unnest_in_project),
      rule("unnest_in_join", unnest_in_join),
      rule("unnest_in_aggregate", unnest_in<Aggregate>),
      rule("unnest_in_grouping_sets", unnest_in<GroupingSets>),
      rule("unnest_in_expand", unnest_in<Expand>),
      rule("lateral_before_join", lateral_before_join),
      rule("unnest_lateral", unnest_lateral),
  };
}

}  // namespace tufa
