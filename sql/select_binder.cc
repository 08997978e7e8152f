#include "sql/select_binder.h"

#include "core/lists.h"
#include "optimizer/rules/simplify.h"
#include "sql/grouping.h"
#include "sql/window_binder.h"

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
    having = binder_for("HAVING", {.aggregates = true}).bind_condition(*select_.having_clause);
  }
  bind_sort_items();
  const Nodes distinct(select_.distinct_clause, select_.n_distinct_clause);
  const bool is_plain_distinct = !distinct.empty() && distinct[0]->node_case == PG_QUERY__NODE__NODE__NOT_SET;
  const std::vector<size_t> distinct_on = map_to_vector(
      is_plain_distinct ? Nodes() : distinct, [&](const Node* item) { return target_for(*item, "DISTINCT ON"); });
  apply_calls(having);
  // As in PostgreSQL, sets that play no part in the order are expanded after DISTINCT ON.
  auto has_sets = [&](size_t target) { return targets_[target].value.columns().intersects(calls_.set_results()); };
  if (distinct_on.empty() || sort_items_.empty() || std::ranges::any_of(distinct_on, has_sets) ||
      std::ranges::any_of(sort_items_, has_sets, &SortItem::target)) {
    apply_sets(calls_.set_results());
  }
  if (is_plain_distinct) apply_distinct();
  apply_order();
  if (!distinct_on.empty()) apply_distinct_on(distinct_on);
  apply_sets(calls_.set_results());
  return apply_limit();
}

Relation SelectBinder::bind_tail() {
  targets_ = scope_.fields;
  output_count_ = targets_.size();
  bind_sort_items();
  if (select_.n_values_lists == 0 && targets_.size() > output_count_) {
    throw SqlError(sqlstate::feature_not_supported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
        .with_hint("Order by the name or the number of a result column.");
  }
  apply_calls(std::nullopt);
  apply_sets(calls_.set_results());
  apply_order();
  return apply_limit();
}

void SelectBinder::bind_target(const PgQuery__ResTarget& target) {
  const Node& node = *target.val;
  if (select_.n_from_clause == 0 && node.node_case == PG_QUERY__NODE__NODE_COLUMN_REF &&
      binding_.name_of(*node.column_ref).empty()) {
    throw SqlError(sqlstate::syntax_error, "SELECT * with no tables specified is not valid").at(target.location);
  }
  std::vector<Field> fields = binder_for("SELECT").bind_list({&target.val, 1});
  if (fields.size() == 1 && fields[0].name.empty())
    fields[0].name = *target.name != '\0' ? target.name : default_column_name(binding_, node);
  append_all(targets_, fields);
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

size_t SelectBinder::target_for(const Node& item, std::string_view clause) {
  std::optional<size_t> target = find_output(item, clause);
  if (!target) {
    const Expr value = binder_for(clause).bind(item);
    target = std::ranges::find(targets_, value, &Field::value) - targets_.begin();
    if (target == targets_.size()) targets_.push_back({"sort_key", value});
  }
  located(location_of(item), [&] { check_comparable(targets_[*target].value.type()); });
  return *target;
}

void SelectBinder::bind_sort_items() {
  for (const Node* item : Nodes(select_.sort_clause, select_.n_sort_clause))
    sort_items_.push_back({target_for(*item->sort_by->node, "ORDER BY"), item->sort_by});
}

// A name means an input column first, unlike in ORDER BY.
Field SelectBinder::bind_group_key(const Node& item) {
  std::optional<Identifier> name = bare_name(binding_, item);
  // An output of exactly that name goes before an input column that differs by case.
  if (name) name->quoted |= contains(map_to_vector(std::span(targets_).first(output_count_), &Field::name), name->text);
  bool is_input = name && !find_fields(scope_.fields, *name).empty();
  std::optional<size_t> output = is_input ? std::nullopt : find_output(item, "GROUP BY");
  // Two outputs with one value are two keys if both are named, and a grouping set may have one without the other.
  if (output && !contains(output_keys_, *output)) {
    Expr& value = targets_[*output].value;
    if (!value.is_fixed() && rel_.columns().contains(value.columns()) &&
        std::ranges::any_of(output_keys_, [&](size_t other) { return targets_[other].value == value; })) {
      const Assignment copy{b_.new_column({targets_[*output].name, value.type()}), value};
      rel_ = b_.project(rel_, {copy});
      value = b_.column(copy.column);
    }
    output_keys_.push_back(*output);
  }
  Field key = output ? targets_[*output] : Field{"group_key", binder_for("GROUP BY", {.sets = true}).bind(item)};
  if (key.value.columns().intersects(calls_.window_results())) {
    throw SqlError(sqlstate::windowing_error, "window functions are not allowed in GROUP BY").at(location_of(item));
  }
  if (!(rel_.columns() | calls_.set_results()).contains(key.value.columns())) {
    throw SqlError(sqlstate::grouping_error, "aggregate functions are not allowed in GROUP BY").at(location_of(item));
  }
  return key;
}

void SelectBinder::apply_calls(std::optional<Expr> having) {
  if (having || select_.n_group_clause > 0 || !calls_.aggregates.empty() || !calls_.groupings.empty())
    apply_grouping(having);
  if (!calls_.windows.empty()) {
    apply_sets(columns_of(map_to_vector(calls_.window_inputs, &Assignment::value)));
    apply_windows(b_, rel_, std::exchange(order_, {}), calls_);
  }
}

void SelectBinder::apply_grouping(std::optional<Expr> having) {
  GroupBy group_by = bind_group_by(select_, [&](const Node& item) { return bind_group_key(item); });
  apply_sets(columns_of(map_to_vector(group_by.keys, &Field::value)));
  // Users sort a derived table in order to have array_agg and its like take the rows so.
  for (AggregateCall& call : calls_.aggregates) {
    if (call.function->merges || !call.order.empty()) continue;
    call.order = order_;
    call.sort_values = map_to_vector(order_, [&](const SortKey& key) { return b_.column(key.column); });
  }
  Grouping grouping(b_, rel_, std::move(group_by), scope_, calls_);
  for (Field& target : targets_) target.value = grouping.regroup(target.value);
  for (Assignment& input : calls_.window_inputs) input.value = grouping.regroup(input.value);
  for (SetCall& call : calls_.sets) {
    for (Expr& arg : call.args) arg = grouping.regroup(arg);
  }
  Conjuncts where = having ? grouping.regroup(*having) : Conjuncts();
  rel_ = b_.filter(grouping.finish(), where);
  order_.clear();
}

// Those that are nested equally deep run side by side.
void SelectBinder::apply_sets(ColumnSet needed) {
  for (auto call = calls_.sets.rbegin(); call != calls_.sets.rend(); ++call) {
    if (needed.contains(call->column)) needed |= columns_of(call->args);
  }
  while (needed.intersects(calls_.set_results())) {
    const ColumnSet pending = calls_.set_results();
    auto is_ready = [&](const SetCall& call) {
      return needed.contains(call.column) && !columns_of(call.args).intersects(pending);
    };
    Expand expand{rel_};
    std::ranges::copy_if(calls_.sets, std::back_inserter(expand.calls), is_ready);
    std::erase_if(calls_.sets, is_ready);
    rel_ = b_.make(expand);
  }
}

void SelectBinder::apply_distinct() {
  for (const SortItem& item : sort_items_) {
    if (item.target < output_count_) continue;
    throw SqlError(sqlstate::invalid_column_reference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        .at(location_of(*item.syntax->node));
  }
  for (const Field& target : targets_) check_comparable(target.value.type());
  ColumnSet keys(compute(b_, rel_, targets_));
  rel_ = b_.aggregate(rel_, keys, {});
  order_.clear();
}

void SelectBinder::apply_order() {
  if (!sort_items_.empty()) order_.clear();
  for (const SortItem& item : sort_items_) {
    const SortKey key = sort_key(*item.syntax, compute(b_, rel_, {&targets_[item.target], 1})[0]);
    if (!columns_of(order_).contains(key.column)) order_.push_back(key);
  }
}

void SelectBinder::apply_distinct_on(const std::vector<size_t>& targets) {
  const ColumnSet keys(map_to_vector(targets, [&](size_t target) {
    return compute(b_, rel_, {&targets_[target], 1})[0];
  }));
  const auto rest = std::ranges::find_if_not(order_, [&](const SortKey& key) { return keys.contains(key.column); });
  Ordering partition(order_.begin(), rest);
  const ColumnList unsorted = (keys - columns_of(partition)).list();
  if (!unsorted.empty() && rest != order_.end() && !sort_items_.empty()) {
    throw SqlError(sqlstate::invalid_column_reference,
                   "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
  }
  const Expr number = b_.rank(rel_, "row_number", concatenated(partition, ascending(unsorted)), {rest, order_.end()});
  rel_ = b_.filter(rel_, b_.call("=", {number, b_.constant(Value::of(1))}));
}

Relation SelectBinder::apply_limit() {
  targets_.erase(targets_.begin() + static_cast<int>(output_count_), targets_.end());
  const Expr zero = b_.constant(Value::of(int64_t{0}));
  const Expr offset = simplify(
      b_, b_.special_form(ExprKind::coalesce, TypeId::int8, {bind_row_count(select_.limit_offset, "OFFSET"), zero}));
  const Expr count = bind_row_count(select_.limit_count, "LIMIT");
  const bool keeps_ties = select_.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES;
  if (keeps_ties && count.is_null() && binding_.state.declared_types == nullptr)
    throw SqlError(sqlstate::invalid_limit, "row count cannot be null in FETCH FIRST ... WITH TIES clause");
  if (offset.is_fixed() && count.is_fixed() && (!keeps_ties || count == zero)) {
    return {b_.limit(rel_, order_, offset.as_constant()->integer(),
                     count.is_null() ? std::nullopt : std::optional(count.as_constant()->integer())),
            targets_, order_};
  }
  const Expr number = b_.rank(rel_, "row_number", {}, order_);
  const Expr place = b_.call("-", {keeps_ties ? b_.rank(rel_, "rank", {}, order_) : number, offset});
  const Expr is_within =
      b_.special_form(ExprKind::coalesce, TypeId::boolean, {b_.call("<=", {place, count}), b_.boolean(true)});
  return {b_.filter(rel_, b_.conjunction({b_.call(">", {number, offset}), is_within})), targets_, order_};
}

/// A constant, unless it depends on other queries.
Expr SelectBinder::bind_row_count(const Node* node, std::string_view clause) {
  if (node == nullptr) return b_.null(TypeId::int8);
  Expr count = ExpressionBinder(binding_, scope_, clause).bind_as(*node, TypeId::int8, clause);
  if (!count.columns().empty()) {
    throw SqlError(sqlstate::invalid_column_reference, "argument of {} must not contain variables", clause)
        .at(location_of(*node));
  }
  count = b_.call(function_name::row_count, {count, b_.constant(Value::of(clause))});
  return count.parameters().empty() && !count.has_subquery() ? b_.constant(evaluate(b_, count)) : count;
}

}  // namespace tufa
