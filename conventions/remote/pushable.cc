#include "conventions/remote/pushable.h"

#include "conventions/source_convention.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

using Verdict = std::optional<Obstacle>;

Verdict unless(bool holds, std::string_view reason) { return holds ? std::nullopt : Verdict(Obstacle{reason}); }

Verdict in_conditions(const Translator& translator, const Conjuncts& conditions) {
  for (Expr condition : conditions) {
    if (!translator.is_exact(condition)) return Obstacle{.expr = condition};
  }
  return unless(!translator.is_for_execution() || conditions.size() <= translator.dialect().max_terms(),
                "{} does not take so many conditions");
}

Verdict in_keys(const Translator& translator, const ColumnSet& keys) {
  return unless(translator.can_group(keys), "{} might not tell the values of a key apart as Postgres does");
}

Verdict in_types(const Translator& translator, const ColumnSet& columns) {
  auto is_kept = [&](ColumnId id) {
    const TableColumn* origin = translator.origin_of(id);
    const Dialect& dialect = translator.dialect();
    return dialect.keeps_type(translator.columns()[id].type) &&
           (origin == nullptr || dialect.is_complete() ||
            (dialect.read_form(*origin, "c") == "c" && translator.column(id)));
  };
  return unless(!translator.is_for_execution() || std::ranges::all_of(columns.list(), is_kept),
                "{} might change the type of a column");
}

Verdict in_order(const Translator& translator, const ColumnSet& rows, const Ordering& order) {
  return unless(translator.can_sort(rows, order), "{} cannot sort these rows as Postgres does");
}

Verdict in(const Translator& translator, const Limit& limit) {
  const int64_t most = translator.dialect().max_limit();
  if (most < INT64_MAX && limit.count.value_or(0) > most - limit.offset) return Obstacle{"{} takes no such limit"};
  return in_order(translator, limit.columns(), limit.order);
}

// Elsewhere, a constant, a copy or a column that builds on a computed one may lose its type or its collation.
Verdict in(const Translator& translator, const Project& project) {
  auto is_stored = [&](ColumnId column) { return translator.columns()[column].origin != nullptr; };
  for (const auto& [column, value] : project.computed) {
    if (!translator.operand(value)) return Obstacle{.expr = value};
    const bool is_plain =
        !value.columns().empty() && !value.as_column() && std::ranges::all_of(value.columns().list(), is_stored);
    const bool is_copy = value.as_column() && !in_types(translator, value.columns());
    if (!is_plain && !is_copy && translator.is_for_execution() && !translator.dialect().keeps_computed_types())
      return Obstacle{"{} might change the type of a computed column"};
  }
  return std::nullopt;
}

bool is_between_sides(Expr condition, const Join& join) {
  auto reads_only = [](Expr expr, Rel side) {
    return !expr.columns().empty() && side.columns().contains(expr.columns());
  };
  return is_equality(condition) && ((reads_only(condition[0], join.left) && reads_only(condition[1], join.right)) ||
                                    (reads_only(condition[0], join.right) && reads_only(condition[1], join.left)));
}

Verdict in(const Translator& translator, Rel rel, const Join& join) {
  constexpr size_t most_tables = 16;  // Past that, a source plans poorly, and soon refuses.
  const Dialect& dialect = translator.dialect();
  if (Verdict verdict = in_conditions(translator, join.on)) return verdict;
  if (!translator.is_for_execution())
    return unless(!join.keeps_right() || dialect.has_full_join(), "{} has no full join");
  if (join.keeps_right()) {
    auto is_key = [&](Expr condition) { return condition.is_call_to("=") && is_between_sides(condition, join); };
    if (std::ranges::none_of(join.on, is_key) || std::ranges::any_of(join.on, &Expr::can_raise))
      return Obstacle{"{} needs a plain equality for a full join"};
    if (Verdict verdict = in_types(translator, join.columns())) return verdict;
  }
  if (dialect.is_complete()) return std::nullopt;
  if (tables_read_by(rel).size() > most_tables) return Obstacle{"{} plans so many tables poorly"};
  // Whatever the estimates say, since they may be far out. With no equality, Tufa would do no better.
  const bool has_equality =
      std::ranges::any_of(join.on, [&](Expr condition) { return is_between_sides(condition, join); });
  return unless(!has_equality || has_usable_key(translator, join), "{} has no index for the join");
}

Verdict in(const Translator& translator, const Aggregate& group) {
  for (const AggregateCall& call : group.calls) {
    if (!translator.aggregate(call)) return Obstacle{.call = &call};
  }
  return in_keys(translator, group.keys);
}

// The sets are told apart by grouping(), which takes up to 31 keys.
Verdict in(const Translator& translator, const GroupingSets& group) {
  constexpr size_t most_keys = 31;
  ColumnSet used;
  for (const ColumnSet& set : group.sets) used |= set;
  const bool are_distinct =
      std::ranges::all_of(group.sets, [&](const ColumnSet& set) { return std::ranges::count(group.sets, set) == 1; });
  if (!translator.dialect().is_complete() || !are_distinct || used.empty() || used.list().size() != group.keys.size() ||
      group.keys.size() > most_keys) {
    return Obstacle{"{} has no such grouping sets"};
  }
  for (const AggregateCall& call : group.calls) {
    if (!translator.aggregate(call)) return Obstacle{.call = &call};
  }
  return in_keys(translator, used);
}

Verdict in(const Translator& translator, const Union& all) {
  for (size_t i = 0; i < all.inputs.size() && translator.is_for_execution() && !translator.dialect().is_complete();
       ++i) {
    auto type_of = [&](ColumnId id) { return translator.columns()[id].type; };
    for (ColumnId output : all.outputs) {
      if (type_of(output).id == TypeId::numeric && type_of(output) != type_of(all.source_of(output, i)))
        return Obstacle{"{} would give the decimals of a union one scale"};
    }
  }
  if (Verdict verdict = in_types(translator, all.reads())) return verdict;
  for (const ColumnList& sources : all.sources) {
    if (Verdict verdict = in_keys(translator, ColumnSet(sources))) return verdict;
  }
  return std::nullopt;
}

Verdict in(const Translator& translator, const Values& values) {
  constexpr size_t most_rows = 1000;
  for (const std::vector<Expr>& row : values.rows) {
    for (Expr value : row) {
      if (!translator.operand(value)) return Obstacle{.expr = value};
    }
  }
  const bool may_send =
      !translator.is_for_execution() || (translator.dialect().is_complete() && values.rows.size() <= most_rows);
  return unless(may_send && !values.rows.empty(), "{} is not sent such rows");
}

// One row is no union, so a number in it keeps its digits.
Verdict in(const Translator& translator, const Shipment& shipment) {
  ColumnList columns = shipment.sent.list();
  if (Metadata(translator.columns()).is_unique(shipment.input, {})) {
    std::erase_if(columns, [&](ColumnId id) {
      return translator.columns()[id].type.id == TypeId::numeric && translator.dialect().keeps_type(TypeId::int8);
    });
  }
  return in_types(translator, ColumnSet(columns));
}

/// SQL lets a recursion read its own rows only in FROM, and on no side of a join that is padded.
bool reads_plainly(Rel rel, ColumnId shared) {
  rel = logical(rel);
  if (rel.is<SharedScan>() || !Dependencies::of(rel).shared_rows.contains(shared)) return true;
  for (size_t i = 0; Rel input : rel.inputs()) {
    bool is_plain = rel.is<Filter>() || rel.is<Project>();
    if (const auto* join = rel.as<Join>()) is_plain = i == 0 ? !join->keeps_right() : join->kind == JoinKind::inner;
    if (const auto* group = rel.as<JoinGroup>()) is_plain = group->roles[i].kind == JoinKind::inner;
    if (is_plain ? !reads_plainly(input, shared) : Dependencies::of(logical(input)).shared_rows.contains(shared))
      return false;
    ++i;
  }
  return true;
}

}  // namespace

bool leads_an_index(const Translator& translator, Rel rel, ColumnId column) {
  rel = logical(rel);
  if (const Scan* scan = as_scan(rel)) {
    return std::ranges::any_of(scan->table->indexes, [&](const Index& index) {
      return &scan->table->columns[index.columns[0]] == translator.origin_of(column);
    });
  }
  if (rel.is<Limit>() || rel.is<Aggregate>() || rel.is<Window>() || rel.is<Shipment>())
    return integer_types.contains(translator.columns()[column].type.id);
  return std::ranges::any_of(rel.inputs(), [&](Rel input) {
    return input.columns().contains(column) && leads_an_index(translator, input, column);
  });
}

bool has_usable_key(const Translator& translator, const Join& join) {
  const Dialect& dialect = translator.dialect();
  // A server turns EXISTS around only if it is correlated by one plain equality.
  auto can_look_up = [&](Rel side) {
    const bool needs_integers = side == join.left && join.kind == JoinKind::semi;
    return std::ranges::any_of(join.on, [&](Expr condition) {
      if (!is_between_sides(condition, join)) return false;
      if (!dialect.joins_only_by_index()) return true;
      const size_t own = side.columns().contains(condition[0].columns()) ? 0 : 1;
      const std::optional<ColumnId> column = ordered_column(condition[own]);
      const std::optional<Operand> key = translator.operand(condition[own]);
      const std::optional<Operand> value = translator.operand(condition[1 - own]);
      const bool is_plain =
          (condition.is_call_to("=") && !needs_integers) || integer_types.contains(condition[0].type().id);
      return is_plain && column && key && value && dialect.can_look_up(*key, *value) &&
             leads_an_index(translator, side, *column);
    });
  };
  if (join.keeps_right()) return can_look_up(join.right) && can_look_up(join.left);
  return can_look_up(join.right) || (!join.keeps_left() && can_look_up(join.left));
}

// A condition that can fail is sent only behind all those before it, each of them exact.
DividedFilter divide(const Translator& translator, const Filter& filter) {
  DividedFilter parts;
  for (Expr condition : filter.where) {
    const bool may_move = !translator.may_fail(condition) || parts.kept.empty();
    const bool has_room = parts.sent.size() < translator.dialect().max_terms();
    const std::optional<Translator::Condition> sent =
        may_move && has_room ? translator.condition(condition) : std::nullopt;
    if (sent) parts.sent.push_back(condition);
    if (!sent || sent->fidelity == Fidelity::superset) parts.kept.push_back(condition);
  }
  return parts;
}

std::optional<Obstacle> find_obstacle(const Translator& translator, Rel rel) {
  const bool is_complete = translator.dialect().is_complete();
  if (const auto* scan = rel.as<Scan>())
    return unless(scan->table->convention == &translator.convention(), "a table is not in {}");
  if (const auto* filter = rel.as<Filter>()) return in_conditions(translator, filter->where);
  if (const auto* project = rel.as<Project>()) return in(translator, *project);
  if (const auto* join = rel.as<Join>()) return in(translator, rel, *join);
  if (const auto* values = rel.as<Values>()) return in(translator, *values);
  if (const auto* all = rel.as<Union>()) return in(translator, *all);
  if (const auto* group = rel.as<Aggregate>()) return in(translator, *group);
  if (const auto* group = rel.as<GroupingSets>()) return in(translator, *group);
  if (const auto* limit = rel.as<Limit>()) return in(translator, *limit);
  if (const auto* sort = rel.as<Sort>()) return in_order(translator, sort->columns(), sort->order);
  if (const auto* shipment = rel.as<Shipment>()) return in(translator, *shipment);
  if (const auto* group = rel.as<JoinGroup>()) {
    Conjuncts all = group->where;
    for (const JoinGroup::Role& role : group->roles) all = all.followed_by(role.on);
    return in_conditions(translator, all);
  }
  if (const auto* window = rel.as<Window>()) {
    auto can_say = [&](const WindowCall& call) { return translator.window_call(*window, call).has_value(); };
    return unless(std::ranges::all_of(window->calls, can_say), "{} has no exact form of the window");
  }
  if (const auto* recursion = rel.as<Recursion>()) {
    if (!is_complete || !reads_plainly(recursion->right, recursion->shared) || recursion->outputs.empty())
      return Obstacle{"{} has no such recursion"};
    return in_keys(translator, recursion->columns());
  }
  if (rel.is<With>() || rel.is<SharedScan>()) return unless(is_complete, "{} is not sent WITH");
  if (rel.is<Prefilter>()) return unless(rel.home() == &translator.convention(), "the filter was not made for {}");
  return unless(rel.is<KeyFilter>(), "{} is not sent set-returning functions or lateral joins");
}

bool can_run_all_of(const Translator& translator, Rel rel) {
  rel = logical(rel);
  if (const auto* filter = rel.as<Filter>(); filter != nullptr && is_false(filter->where))
    return false;  // It need not be asked.
  return std::ranges::all_of(rel.inputs(), [&](Rel input) { return can_run_all_of(translator, input); }) &&
         !find_obstacle(translator, rel);
}

// ANY is sent only as IN, and only of as many rows as the source would hash. With more, it would test every pair.
std::optional<std::string> check_subquery(const Translator& translator, const Subquery& query,
                                          std::span<const Operand> /*args*/) {
  if (!translator.dialect().is_complete() || query.kind == Subquery::Kind::rows || !query.inside.shared_rows.empty())
    return std::nullopt;
  constexpr double most_hashed = 100'000;
  if (query.kind == Subquery::Kind::any && translator.is_for_execution() &&
      Metadata(translator.columns()).rows(query.rel) > most_hashed)
    return std::nullopt;
  Translator inner = translator;
  inner.say_subqueries_by(check_subquery);
  for (ColumnId parameter : query.parameters) inner.define(parameter, "?");
  auto can_hash = [&](Expr value) {
    const std::optional<Operand> said = inner.operand(value);
    return said && inner.dialect().group_key(*said);
  };
  auto is_key = [&](Expr test) {
    return test.is_call_to("=") && test[0].columns().empty() && test[1].parameters().empty() &&
           std::ranges::all_of(test.args(), can_hash);
  };
  const bool has_value = query.kind == Subquery::Kind::any
                             ? !query.value->is_boolean(true) && std::ranges::all_of(Conjuncts(*query.value), is_key)
                             : !query.value || inner.operand(*query.value);
  return has_value && can_run_all_of(inner, query.rel) ? std::optional("?") : std::nullopt;
}

}  // namespace tufa
