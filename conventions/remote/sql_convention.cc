#include "conventions/remote/sql_convention.h"

#include "conventions/enumerable/enumerable.h"
#include "conventions/remote/sql_writer.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

/// For a rule that is asked for a convention of this kind.
Translator translator_for(const Match& match) {
  return dynamic_cast<const SqlConvention&>(*match.required.convention).translator(match.b.columns());
}

template <class Op>
Rel push(Match& match, const Op& op, Ordering delivered = {}) {
  return match.b.implement(op, match.required.ordered_by(std::move(delivered)), match.required.unordered());
}

struct DividedFilter {
  Conjuncts sent;
  Conjuncts kept;  // Those that are not sent, and those that must be checked again.
};

// A condition that can raise is sent only behind all those before it, each of them exact. It is guarded by a copy of
// them, so one is the most that is sent: the text would double with each. Above a join it is not sent at all, since the
// source would test it before the join.
DividedFilter divide(const Translator& translator, const Filter& filter) {
  DividedFilter parts;
  for (Expr condition : filter.where) {
    bool may_move =
        !condition.can_raise() || (parts.kept.empty() && std::ranges::none_of(parts.sent, &Expr::can_raise) &&
                                   tables_read_by(logical(filter.input)).size() == 1);
    bool has_room = parts.sent.size() < translator.dialect().max_terms();
    std::optional<Translator::Condition> sent = may_move && has_room ? translator.condition(condition) : std::nullopt;
    if (sent) parts.sent.push_back(condition);
    if (!sent || sent->fidelity == Fidelity::superset) parts.kept.push_back(condition);
  }
  return parts;
}

std::optional<Rel> push_filter(Match& match, const Filter& filter) {
  Translator translator = translator_for(match);
  bool can_go =
      translator.is_for_execution() ? divide(translator, filter).kept.empty() : translator.is_exact(filter.where);
  return can_go ? std::optional(push(match, filter)) : std::nullopt;
}

Rel push_prefilter(Match& match, const Prefilter& filter) { return push(match, filter); }

// A constant or a copy would only be sent back with every row. A column that builds on a computed one could make the
// source's own plan double with each projection.
std::optional<Rel> push_project(Match& match, const Project& project) {
  Translator translator = translator_for(match);
  auto is_stored = [&](ColumnId column) { return match.b.columns()[column].origin != nullptr; };
  for (const auto& [column, value] : project.computed) {
    bool is_worthwhile =
        !value.columns().empty() && !value.as_column() && std::ranges::all_of(value.columns().list(), is_stored);
    if ((translator.is_for_execution() && !is_worthwhile) || !translator.operand(value)) return std::nullopt;
  }
  return push(match, project);
}

/// Whether the column leads an index that a join can reach: a limit on the way would hide it.
bool leads_an_index(Rel rel, ColumnId column, const Columns& columns) {
  rel = logical(rel);
  if (const auto* scan = rel.as<Scan>()) {
    return std::ranges::any_of(scan->table->indexes, [&](const Index& index) {
      return &scan->table->columns[index.columns[0]] == columns[column].origin;
    });
  }
  return !rel.is<Limit>() && std::ranges::any_of(rel.inputs(), [&](Rel input) {
    return input.columns().contains(column) && leads_an_index(input, column, columns);
  });
}

/// Whether the source can do better than to test every pair of rows.
bool has_usable_key(const Join& join, const Dialect& dialect, const Columns& columns) {
  return std::ranges::any_of(join.on, [&](Expr condition) {
    auto pair = equated_columns(condition);
    if (!pair || join.left.columns().contains(pair->first) == join.left.columns().contains(pair->second)) return false;
    if (!dialect.joins_only_by_index()) return true;
    auto [left, right] = join.left.columns().contains(pair->first) ? *pair : std::pair(pair->second, pair->first);
    return integer_types.contains(condition[0].type().id) &&
           (leads_an_index(join.right, right, columns) ||
            (!join.keeps_left() && leads_an_index(join.left, left, columns)));
  });
}

// A source tests the conditions of a join wherever it likes, so none may be able to raise.
std::optional<Rel> push_join(Match& match, const Join& join) {
  constexpr size_t most_tables = 16;  // Past that, a source plans poorly, and soon refuses.
  Translator translator = translator_for(match);
  if (join.keeps_right() && (translator.is_for_execution() || !translator.dialect().has_full_join()))
    return std::nullopt;
  if (translator.is_for_execution() &&
      (std::ranges::any_of(join.on, &Expr::can_raise) || join.on.size() > translator.dialect().max_terms() ||
       tables_read_by(match.b.make(join)).size() > most_tables ||
       !has_usable_key(join, translator.dialect(), match.b.columns()))) {
    return std::nullopt;
  }
  return translator.is_exact(join.on) ? std::optional(push(match, join)) : std::nullopt;
}

std::optional<Rel> push_aggregate(Match& match, const Aggregate& group) {
  Translator translator = translator_for(match);
  bool can_go =
      std::ranges::all_of(group.keys.list(), [&](ColumnId key) { return translator.column(key).has_value(); }) &&
      std::ranges::all_of(group.calls,
                          [&](const AggregateCall& call) { return translator.aggregate(call).has_value(); });
  return can_go ? std::optional(push(match, group)) : std::nullopt;
}

std::optional<Rel> push_union(Match& match, const Union& all) {
  Translator translator = translator_for(match);
  bool can_go =
      std::ranges::all_of(all.reads().list(), [&](ColumnId source) { return translator.column(source).has_value(); });
  return can_go ? std::optional(push(match, all)) : std::nullopt;
}

std::optional<Rel> push_values(Match& match, const Values& values) {
  Translator translator = translator_for(match);
  for (const std::vector<Expr>& row : values.rows) {
    if (!std::ranges::all_of(row, [&](Expr value) { return translator.operand(value).has_value(); }))
      return std::nullopt;
  }
  return values.rows.empty() ? std::nullopt : std::optional(push(match, values));
}

std::optional<Rel> push_limit(Match& match, const Limit& limit) {
  if (!translator_for(match).can_sort(limit.columns(), limit.order)) return std::nullopt;
  return push(match, limit, limit.order);
}

std::optional<Rel> push_sort(Match& match, const Subset& set) {
  const Ordering& order = match.required.order;
  if (order.empty() || !translator_for(match).can_sort(set.columns(), order)) return std::nullopt;
  return push(match, Sort{set.representative, order}, order);
}

}  // namespace

Rules SqlConvention::pushdown_rules() const {
  // What is kept runs in Tufa, so no limit can follow the rest into the source.
  auto push_part_of_filter = [this](Match& match, const Filter& filter) -> std::optional<Rel> {
    if (filter.input.home() != this) return std::nullopt;
    auto [sent, kept] = divide(translator(match.b.columns()), filter);
    if (sent.empty() || kept.empty()) return std::nullopt;
    return match.b.implement(Filter{match.b.make(Prefilter{{filter.input, sent}}), kept}, match.required,
                             match.required);
  };
  Rules rules{
      rule("push_filter", push_filter, this),
      rule("push_prefilter", push_prefilter, this),
      rule("push_project", push_project, this),
      rule("push_limit", push_limit, this),
      rule("push_sort", push_sort, this),
      rule("push_join", push_join, this),
      rule("push_part_of_filter", push_part_of_filter, &enumerable()),
      ordered_scan_rule(),
  };
  if (purpose_ == Purpose::translation) {
    rules.insert(rules.end(), {rule("push_aggregate", push_aggregate, this), rule("push_union", push_union, this),
                               rule("push_values", push_values, this)});
  }
  return rules;
}

// The statement has an ORDER BY either way, so these only decide what the order is taken to cost.
std::vector<Ordering> SqlConvention::own_orders(Match& match, Rel physical) const {
  std::vector<Ordering> orders = match.metadata.orders(match.b.make(*as_scan(physical)));
  for (Ordering backwards : std::vector(orders)) {
    for (SortKey& key : backwards) key = {key.column, !key.descending, !key.nulls_first};
    orders.push_back(backwards);
  }
  return orders;
}

Derivation SqlConvention::derivation(Rel physical) const {
  return physical.is<Filter>() || physical.is<Prefilter>() ? Derivation::left : SourceConvention::derivation(physical);
}

std::optional<Rel> SqlConvention::pass_down(Match& match, Rel physical) const {
  const Ordering& order = match.required.order;
  bool keeps_order = physical.is<Filter>() || physical.is<Prefilter>() || physical.is<Project>();
  if (!keeps_order && !physical.is<OrderedScan>()) return std::nullopt;
  if (!translator(match.b.columns()).can_sort(physical.columns(), order)) return std::nullopt;
  if (!keeps_order) return SourceConvention::pass_down(match, physical);
  if (!physical.inputs()[0].columns().contains(columns_of(order))) return std::nullopt;
  Rel input = match.b.require(physical.inputs()[0], match.required);
  return match.b.with_traits(match.b.with_inputs(physical, {&input, 1}), match.required);
}

ReadRequest SqlConvention::request(const Converter& converter, const Columns& columns) const {
  ReadRequest request = SourceConvention::request(converter, columns);
  request.sql = write_sql(translator(columns), columns, converter.input, converter.fetched.list());
  return request;
}

}  // namespace tufa
