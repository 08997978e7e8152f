#include "conventions/remote/select_writer.h"

#include <fmt/core.h>

#include "conventions/remote/plain_names.h"
#include "conventions/remote/pushable.h"
#include "core/types/text.h"

namespace tufa {
namespace {

bool is_said_as_subquery(Expr expr) {
  return expr.has_subquery() || expr.is_call_to(function_name::only_value) ||
         std::ranges::any_of(expr.args(), is_said_as_subquery);
}

}  // namespace

std::string write_sql(const Translator& translator, Rel plan, const ColumnList& outputs,
                      std::span<const std::string> names, const Filling* filling) {
  return SelectWriter(translator, plan, filling).statement(plan, outputs, names);
}

std::string Select::text(const std::string& items) const {
  std::string sql = "SELECT " + (items.empty() ? "1" : items);
  auto add = [&](std::string_view keyword, const std::string& clause) {
    if (!clause.empty()) sql += fmt::format(" {} {}", keyword, clause);
  };
  add("FROM", from);
  add("WHERE", join(where, " AND "));
  add("GROUP BY", group_by.value_or(""));
  add("HAVING", join(having, " AND "));
  add("ORDER BY", order_by);
  add("LIMIT", limit);
  return sql;
}

SelectWriter::SelectWriter(const Translator& translator, Rel plan, const Filling* filling)
    : translator_(translator),
      dialect_(translator.dialect()),
      columns_(translator.columns()),
      filling_(filling),
      tables_(tables_read_by(plan)),
      imports_(find_in_source<Import>(plan)),
      qualifies_(tables_.size() + imports_.size() > 1 || !find_in_source<Join>(plan).empty()),
      fences_(translator.is_for_execution() && dialect_.raises_alike() && Dependencies::of(plan).can_raise) {
  translator_.say_subqueries_by([this](const Translator& same, const Subquery& query, std::span<const Operand> args) {
    return check_subquery(same, query, args) ? std::optional(write_subquery(query, args)) : std::nullopt;
  });
}

std::string SelectWriter::statement(Rel plan, const ColumnList& outputs, std::span<const std::string> names) {
  Select select = write_for(plan, ColumnSet(outputs));
  const Ordering& order = plan.traits().order;
  if (select.order_by.empty() && !order.empty()) select.order_by = order_by(order);
  // ORDER BY would take an output's name for the column of that name, in some dialects whatever its case.
  auto captures = [&](size_t i) {
    auto is_hidden = [&](const SortKey& key) {
      return to_lower(translator_.text_of(key.column)).find(to_lower(names[i])) != std::string::npos;
    };
    return std::ranges::any_of(order, is_hidden) && item(outputs[i]) != spell(names[i]);
  };
  for (size_t i = 0; i < names.size() && !qualifies_; ++i) {
    if (!captures(i)) continue;
    select = nest(select, plan.columns() | columns_of(order));
    select.order_by = order_by(order);
    break;
  }
  std::vector<std::string> items;
  for (ColumnId id : outputs) {
    std::string alias = !names.empty()                           ? spell(names[items.size()])
                        : translator_.text_of(id).ends_with(')') ? alias_of(id)
                                                                 : "";
    bool has_that_name = alias.empty() || item(id) == alias || item(id).ends_with("." + alias);
    items.push_back(has_that_name ? item(id) : item(id) + " AS " + alias);
  }
  return select.text(join(items, ", "));
}

Select SelectWriter::write(Rel rel) {
  if (const Scan* scan = as_scan(rel)) return write_scan(*scan);
  if (const auto* values = rel.as<Values>()) return write_values(*values);
  if (const auto* shipment = rel.as<Shipment>()) return write_shipment(*shipment);
  if (const auto* import = rel.as<Import>()) return write_import(*import);
  if (const auto* all = rel.as<Union>()) return write_union(*all);
  if (const auto* both = rel.as<Join>()) return write_join(*both);
  if (const auto* with = rel.as<With>()) return write_with(*with);
  if (const auto* scan = rel.as<SharedScan>()) return write_shared_scan(*scan);
  if (const auto* recursion = rel.as<Recursion>()) return write_recursion(*recursion);

  Rel input = rel.inputs()[0];
  Select select = write(input);
  // Inside a subquery, count(*) would count the subquery's rows.
  if (!select.limit.empty() || (select.group_by && std::ranges::any_of(rel.op().exprs(), is_said_as_subquery)))
    select = nest(select, input.columns());
  if (const auto* filter = rel.as<Filter>()) add_filter(select, *filter);
  if (const auto* filter = rel.as<Prefilter>()) add_filter(select, *filter);
  if (const auto* filter = rel.as<KeyFilter>()) add_key_filter(select, *filter);
  if (const auto* project = rel.as<Project>()) add_project(select, *project);
  if (const auto* group = rel.as<Aggregate>()) add_aggregate(select, *group);
  if (const auto* group = rel.as<GroupingSets>()) add_grouping_sets(select, *group);
  if (const auto* window = rel.as<Window>()) add_window(select, *window);
  if (const auto* limit = rel.as<Limit>()) add_limit(select, *limit);
  return select;  // A Sort is in the plan's traits, and an Exchange is left to the source.
}

Select SelectWriter::write_for(Rel rel, const ColumnSet& selected) {
  Select select = write(rel);
  if (select.lone_calls.empty() || select.lone_calls.intersects(selected)) return select;
  return nest(select, rel.columns() | columns_of(rel.traits().order));
}

Translator::Condition SelectWriter::guarded(Expr condition, std::vector<std::string>& guards) {
  Translator::Condition sent = translator_.condition(condition).value();
  if (may_fail(condition) && !guards.empty())
    sent = {fmt::format("CASE WHEN {} THEN {} END", join(std::exchange(guards, {}), " AND "), sent.sql), sent.fidelity};
  guards.push_back(sent.sql);
  return sent;
}

void SelectWriter::add_filter(Select& select, const Filter& filter) {
  const bool needs_guard = std::ranges::any_of(filter.where, [&](Expr condition) { return may_fail(condition); });
  if (needs_guard && (select.group_by || !select.can_guard)) select = nest(select, filter.columns());
  // A source tests in the order written, and a recheck costs far more than the tests that may spare it.
  std::vector<std::string>& tests = select.group_by ? select.having : select.where;
  std::vector<std::string> rechecks;
  for (Expr condition : filter.where) {
    Translator::Condition sent = guarded(condition, select.guards);
    tests.push_back(std::move(sent.halves ? sent.halves->first : sent.sql));
    if (sent.halves) rechecks.push_back(std::move(sent.halves->second));
  }
  append_all(tests, rechecks);
}

void SelectWriter::add_key_filter(Select& select, const KeyFilter& filter) {
  if (select.group_by || filter.reads().intersects(raising_)) select = nest(select, filter.columns());
  auto add = [&](Expr test) {
    if (std::optional<Translator::Condition> sent = translator_.condition(test)) select.where.push_back(sent->sql);
  };
  if (contains(correlated_, &filter)) return add(filter.condition);
  if (filling_ == nullptr) select.where.emplace_back(":keys");
  if (filling_ == nullptr || !filling_->tests.contains(&filter)) return;
  const KeyTest& test = filling_->tests.at(&filter);
  if (const auto* list = std::get_if<IntegerList>(&test)) {
    select.where.push_back(dialect_.is_among(translator_.column(list->column).value(), list->keys).value());
  } else {
    add(std::get<Expr>(test));
  }
}

void SelectWriter::add_project(Select& select, const Project& project) {
  // A computed column is written out at each use, so the text could double with each projection.
  constexpr size_t longest_repeated = 200;
  const std::vector<Expr> values = map_to_vector(project.computed, &Assignment::value);
  auto is_long = [&](ColumnId id) { return translator_.text_of(id).size() > longest_repeated; };
  if (std::ranges::any_of(columns_of(values).list(), is_long)) {
    if (translator_.is_for_execution()) select.limit = dialect_.no_limit();  // Or the source would write it out again.
    select = nest(select, project.input.columns());
  }
  for (const auto& [column, value] : project.computed) {
    translator_.define(column, translator_.operand(value).value().sql);
    if (value.columns().intersects(select.lone_calls)) select.lone_calls.add(column);
    if (may_fail(value)) raising_.add(column);
    if (constants_.contains(value.columns())) constants_.add(column);
    select.computes = true;
  }
  if (std::ranges::any_of(values, is_said_as_subquery))
    select = nest(select, project.columns() | columns_of(project.input.traits().order));
}

// A constant key would be taken for a position, and an aggregate of a parameter for one of the query around.
void SelectWriter::add_aggregate(Select& select, const Aggregate& group) {
  if (select.group_by || constants_.intersects(group.reads())) select = nest(select, group.input.columns());
  for (const AggregateCall& call : group.calls) translator_.define(call.column, translator_.aggregate(call).value());
  bool has_expressions = false;
  select.group_by = join(group.keys.list(), ", ", [&](ColumnId id) {
    std::string key = translator_.group_key(id).value();
    has_expressions |= key != translator_.text_of(id) || columns_[id].origin == nullptr;
    translator_.define(id, key);
    return key;
  });
  translator_.regroup(group.keys);
  select.guards.clear();
  // Not every server recognises such a key when it is part of a larger expression.
  if (has_expressions) select = nest(select, group.columns());
  if (group.keys.empty()) select.lone_calls = group.columns();
  if (group.columns().empty()) select = Select();
}

// The limit keeps the keys plain columns, which a server is sure to make NULL in the sets that lack them.
void SelectWriter::add_grouping_sets(Select& select, const GroupingSets& group) {
  for (ColumnId key : group.keys) translator_.define(key, translator_.group_key(key).value());
  select.limit = dialect_.no_limit();
  select = nest(select, group.input.columns());
  translator_.regroup(ColumnSet(group.keys));
  for (const AggregateCall& call : group.calls) translator_.define(call.column, translator_.aggregate(call).value());
  auto text_of = [&](ColumnId key) { return translator_.text_of(key); };
  std::string numbers;
  for (size_t number = 0; const ColumnSet& set : group.sets) {
    size_t missing = 0;
    for (ColumnId key : group.keys) missing = 2 * missing + (set.contains(key) ? 0 : 1);
    numbers += fmt::format(" WHEN {} THEN {}", missing, number++);
  }
  translator_.define(group.set_number,
                     fmt::format("CASE grouping({}){} END", join(group.keys, ", ", text_of), numbers));
  select.group_by =
      "GROUPING SETS (" +
      join(group.sets, ", ", [&](const ColumnSet& set) { return "(" + join(set.list(), ", ", text_of) + ")"; }) + ")";
  for (size_t i = 0; i < group.keys.size(); ++i) translator_.define(group.key_outputs[i], text_of(group.keys[i]));
  select.limit = dialect_.no_limit();
  select = nest(select, group.columns());
}

// It is closed at once, since WHERE and GROUP BY come before windows.
void SelectWriter::add_window(Select& select, const Window& window) {
  if (select.group_by || constants_.intersects(window.reads())) select = nest(select, window.input.columns());
  for (const WindowCall& call : window.calls)
    translator_.define(call.column, translator_.window_call(window, call).value());
  select = nest(select, window.columns());
}

void SelectWriter::add_limit(Select& select, const Limit& limit) {
  select.order_by = order_by(limit.order);
  select.limit = limit.count ? std::to_string(*limit.count) : std::string(dialect_.no_limit());
  if (limit.offset > 0) select.limit += fmt::format(" OFFSET {}", limit.offset);
}

// A constant would be taken for a position.
std::string SelectWriter::order_by(Ordering order) const {
  std::erase_if(order, [&](const SortKey& key) { return constants_.contains(key.column); });
  return translator_.order_by(order).value();
}

// A table's columns come through as they are, so all that is known of their types and collations still holds.
Select SelectWriter::nest(Select inner, ColumnSet outputs) {
  if (!outputs.intersects(inner.lone_calls)) outputs |= inner.lone_calls;
  if (inner.limit.empty() && fences_) inner.limit = dialect_.no_limit();
  return from_subquery(inner.text(join(outputs.list(), ", ", [&](ColumnId id) { return aliased(id); })),
                       outputs.list());
}

Select SelectWriter::from_subquery(const std::string& sql, const ColumnList& outputs) {
  const std::string alias = new_table_alias();
  for (ColumnId id : outputs) translator_.define(id, alias + "." + alias_of(id));
  raising_ = raising_ - ColumnSet(outputs);
  constants_ = constants_ - ColumnSet(outputs);
  return {.from = fmt::format("({}) AS {}", sql, alias)};
}

std::string SelectWriter::item(ColumnId id) const {
  const TableColumn* origin = translator_.origin_of(id);
  const bool is_read = origin != nullptr && translator_.is_for_execution();
  return is_read ? dialect_.read_form(*origin, translator_.text_of(id)) : translator_.text_of(id);
}

std::string SelectWriter::spell(const std::string& name) const {
  return !translator_.is_for_execution() && is_plain_name(name) ? name : dialect_.quote(name);
}

std::string SelectWriter::new_table_alias() { return fmt::format("t{}", ++table_aliases_); }

// Unlike any column of the tables, since ORDER BY would take the alias for it.
std::string SelectWriter::alias_of(ColumnId id) {
  std::string alias = fmt::format("c{}", alias_numbers_.try_emplace(id, alias_numbers_.size() + 1).first->second);
  auto has_it = [&](const TablePtr& table) {
    return std::ranges::any_of(table->columns,
                               [&](const TableColumn& column) { return equals_ignoring_case(column.name, alias); }) ||
           equals_ignoring_case(table->name, alias);
  };
  while (std::ranges::any_of(tables_, has_it)) alias += '_';
  return alias;
}

}  // namespace tufa
