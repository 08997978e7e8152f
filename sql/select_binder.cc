#include "sql/select_binder.h"

#include "core/lists.h"
#include "optimizer/rules/simplify.h"
#include "sql/grouping.h"

namespace tufa {
namespace {

constexpr size_t max_outputs = 1664;  // PostgreSQL's limit, which its protocol's clients may rely on.

std::optional<Identifier> bare_name(const Binding& binding, const Node& node) {
  if (node.node_case != PG_QUERY__NODE__NODE_COLUMN_REF || node.column_ref->n_fields != 1) return std::nullopt;
  std::vector<Identifier> name = binding.name_of(*node.column_ref);
  return name.empty() ? std::nullopt : std::optional(name[0]);
}

}  // namespace

Relation SelectBinder::bind_select() {
  if (select_.n_window_clause > 0) throw not_supported("WINDOW");
  for (const Node* target : Nodes(select_.target_list, select_.n_target_list)) bind_target(*target->res_target);
  output_count_ = targets_.size();
  if (output_count_ > max_outputs) {
    throw SqlError(sqlstate::too_many_columns, "target lists can have at most {} entries", max_outputs);
  }
  if (select_.where_clause != nullptr) {
    rel_ = b_.filter(rel_, ExpressionBinder(binding_, scope_, "WHERE").bind_condition(*select_.where_clause));
  }
  std::optional<Expr> having;
  if (select_.having_clause != nullptr) {
    having = ExpressionBinder(binding_, scope_, "HAVING", &aggregates_).bind_condition(*select_.having_clause);
  }
  bind_sort_items();
  if (having || select_.n_group_clause > 0 || !aggregates_.calls.empty() || !aggregates_.groupings.empty())
    apply_grouping(having);
  if (select_.n_distinct_clause > 0) apply_distinct();
  return apply_order_and_limit();
}

Relation SelectBinder::bind_tail() {
  targets_ = scope_.fields;
  output_count_ = targets_.size();
  bind_sort_items();
  if (select_.n_values_lists == 0 && targets_.size() > output_count_) {
    throw SqlError(sqlstate::feature_not_supported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
        .with_hint("Order by the name or the number of a result column.");
  }
  if (!aggregates_.calls.empty() || !aggregates_.groupings.empty()) apply_grouping(std::nullopt);
  return apply_order_and_limit();
}

void SelectBinder::bind_target(const PgQuery__ResTarget& target) {
  const Node& node = *target.val;
  bool is_reference = node.node_case == PG_QUERY__NODE__NODE_COLUMN_REF;
  if (!is_reference ||
      node.column_ref->fields[node.column_ref->n_fields - 1]->node_case != PG_QUERY__NODE__NODE_A_STAR) {
    Expr value = ExpressionBinder(binding_, scope_, "SELECT", &aggregates_).bind(node);
    targets_.push_back({*target.name != '\0' ? target.name : default_column_name(node), value});
    return;
  }
  located(target.location, [&] {
    if (select_.n_from_clause == 0)
      throw SqlError(sqlstate::syntax_error, "SELECT * with no tables specified is not valid");
    std::vector<Identifier> qualifiers = binding_.name_of(*node.column_ref);
    append_all(targets_, qualifiers.empty() ? scope_.fields : scope_.range(qualifiers).fields);
  });
}

std::optional<size_t> SelectBinder::find_output(const Node& item, std::string_view clause) const {
  if (item.node_case == PG_QUERY__NODE__NODE_A_CONST) {
    const PgQuery__AConst& constant = *item.a_const;
    if (constant.val_case != PG_QUERY__A__CONST__VAL_IVAL) {
      throw SqlError(sqlstate::syntax_error, "non-integer constant in {}", clause).at(constant.location);
    }
    int position = constant.ival->ival;
    if (position >= 1 && std::cmp_less_equal(position, output_count_)) return position - 1;
    throw SqlError(sqlstate::invalid_column_reference, "{} position {} is not in select list", clause, position)
        .at(constant.location);
  }
  std::optional<Identifier> name = bare_name(binding_, item);
  if (!name) return std::nullopt;
  // An input column of exactly that name goes before an output that differs by case.
  name->quoted |= contains(map_to_vector(scope_.fields, &Field::name), name->text);
  std::vector<size_t> found = find_fields(std::span(targets_).first(output_count_), *name);
  if (found.empty()) return std::nullopt;
  if (std::ranges::any_of(found, [&](size_t i) { return targets_[i].value != targets_[found[0]].value; })) {
    throw SqlError(sqlstate::ambiguous_column, R"({} "{}" is ambiguous)", clause, name->text).at(location_of(item));
  }
  return found[0];
}

void SelectBinder::bind_sort_items() {
  for (const Node* item : Nodes(select_.sort_clause, select_.n_sort_clause)) {
    const PgQuery__SortBy& sort = *item->sort_by;
    if (sort.n_use_op > 0) throw not_supported("ORDER BY ... USING").at(sort.location);
    std::optional<size_t> target = find_output(*sort.node, "ORDER BY");
    if (!target) {
      Expr value = ExpressionBinder(binding_, scope_, "ORDER BY", &aggregates_).bind(*sort.node);
      target = std::ranges::find(targets_, value, &Field::value) - targets_.begin();
      if (target == targets_.size()) targets_.push_back({"sort_key", value});
    }
    sort_items_.push_back({*target, &sort});
  }
}

// A name means an input column first, unlike in ORDER BY.
Field SelectBinder::bind_group_key(const Node& item) {
  std::optional<Identifier> name = bare_name(binding_, item);
  // An output of exactly that name goes before an input column that differs by case.
  if (name) name->quoted |= contains(map_to_vector(std::span(targets_).first(output_count_), &Field::name), name->text);
  bool is_input = name && !find_fields(scope_.fields, *name).empty();
  std::optional<size_t> output = is_input ? std::nullopt : find_output(item, "GROUP BY");
  if (!output) return {"group_key", ExpressionBinder(binding_, scope_, "GROUP BY").bind(item)};
  if (!scope_.columns().contains(targets_[*output].value.columns())) {
    throw SqlError(sqlstate::grouping_error, "aggregate functions are not allowed in GROUP BY").at(location_of(item));
  }
  return targets_[*output];
}

void SelectBinder::apply_grouping(std::optional<Expr> having) {
  GroupBy group_by = bind_group_by(select_, [&](const Node& item) { return bind_group_key(item); });
  Grouping grouping(b_, rel_, std::move(group_by), scope_, aggregates_);
  for (Field& target : targets_) target.value = grouping.regroup(target.value);
  Conjuncts where = having ? grouping.regroup(*having) : Conjuncts();
  rel_ = b_.filter(grouping.finish(), where);
  order_.clear();
}

void SelectBinder::apply_distinct() {
  if (select_.distinct_clause[0]->node_case != PG_QUERY__NODE__NODE__NOT_SET) throw not_supported("DISTINCT ON");
  for (const SortItem& item : sort_items_) {
    if (item.target < output_count_) continue;
    throw SqlError(sqlstate::invalid_column_reference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        .at(location_of(*item.syntax->node));
  }
  ColumnSet keys(compute(b_, rel_, targets_));
  rel_ = b_.aggregate(rel_, keys, {});
  order_.clear();
}

Relation SelectBinder::apply_order_and_limit() {
  if (!sort_items_.empty()) order_.clear();
  for (const SortItem& item : sort_items_) {
    SortKey key{.column = compute(b_, rel_, {&targets_[item.target], 1})[0],
                .descending = item.syntax->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC};
    key.nulls_first = item.syntax->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                          ? key.descending
                          : item.syntax->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    if (!columns_of(order_).contains(key.column)) order_.push_back(key);
  }

  if (select_.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES) throw not_supported("WITH TIES");
  std::optional<int64_t> offset = bind_row_count(select_.limit_offset, "OFFSET", sqlstate::invalid_offset);
  std::optional<int64_t> count = bind_row_count(select_.limit_count, "LIMIT", sqlstate::invalid_limit);
  targets_.erase(targets_.begin() + static_cast<int>(output_count_), targets_.end());
  return {b_.limit(rel_, order_, offset.value_or(0), count), targets_, order_};
}

std::optional<int64_t> SelectBinder::bind_row_count(const Node* node, std::string_view clause, SqlState if_negative) {
  if (node == nullptr) return std::nullopt;
  Expr expr = ExpressionBinder(binding_, scope_, clause).bind_as(*node, TypeId::int8, clause);
  if (!expr.columns().empty()) {
    throw SqlError(sqlstate::invalid_column_reference, "argument of {} must not contain variables", clause)
        .at(location_of(*node));
  }
  Value count = evaluate(b_, expr);
  if (count.is_null()) return std::nullopt;
  if (count.integer() < 0) throw SqlError(if_negative, "{} must not be negative", clause);
  return count.integer();
}

}  // namespace tufa
