#include "conventions/remote/sql_writer.h"

#include <fmt/core.h>

#include "conventions/remote/plain_names.h"
#include "conventions/source_convention.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// The clauses of one SELECT, but for its list of columns.
struct Select {
  std::string from;
  std::vector<std::string> where;
  std::optional<std::string> group_by;  // Set, though maybe empty, if it aggregates.
  std::vector<std::string> having;
  std::string order_by;
  std::string limit;
  bool is_join = false;
  bool computes = false;
  ColumnSet lone_calls;  // Of an aggregate with no keys, which gives its one row only if the list of columns has one.

  bool is_closed() const { return group_by || !limit.empty(); }

  std::string text(const std::string& items) const {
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
};

/// Adds a plan's operators to a SELECT from the scans up, and starts a new one around it where SQL's order of clauses
/// would change the meaning.
class SqlWriter {
 public:
  SqlWriter(Translator translator, const Columns& columns, Rel plan)
      : translator_(std::move(translator)),
        dialect_(translator_.dialect()),
        columns_(columns),
        tables_(tables_read_by(plan)) {}

  std::string statement(Rel plan, const ColumnList& outputs, std::span<const std::string> names) {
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
    for (size_t i = 0; i < names.size() && tables_.size() == 1; ++i) {
      if (!captures(i)) continue;
      select = nest(select, plan.columns() | columns_of(order));
      select.order_by = order_by(order);
      break;
    }
    std::vector<std::string> items;
    for (ColumnId id : outputs) {
      std::string alias = !names.empty()                   ? spell(names[items.size()])
                          : columns_[id].origin == nullptr ? alias_of(id)
                                                           : "";
      bool has_that_name = alias.empty() || item(id) == alias || item(id).ends_with("." + alias);
      items.push_back(has_that_name ? item(id) : item(id) + " AS " + alias);
    }
    return select.text(join(items, ", "));
  }

 private:
  Select write(Rel rel) {
    if (const Scan* scan = as_scan(rel)) return write_scan(*scan);
    if (const auto* values = rel.as<Values>()) return write_values(*values);
    if (const auto* all = rel.as<Union>()) return write_union(*all);
    if (const auto* both = rel.as<Join>()) return write_join(*both);

    Rel input = rel.inputs()[0];
    Select select = write(input);
    if (!select.limit.empty()) select = nest(select, input.columns());
    if (const auto* filter = rel.as<Filter>()) add_filter(select, *filter);
    if (const auto* filter = rel.as<Prefilter>()) add_filter(select, *filter);
    if (const auto* project = rel.as<Project>()) add_project(select, *project);
    if (const auto* group = rel.as<Aggregate>()) add_aggregate(select, *group);
    if (const auto* limit = rel.as<Limit>()) add_limit(select, *limit);
    return select;  // A Sort is in the plan's traits.
  }

  Select write_for(Rel rel, const ColumnSet& selected) {
    Select select = write(rel);
    if (select.lone_calls.empty() || select.lone_calls.intersects(selected)) return select;
    return nest(select, rel.columns() | columns_of(rel.traits().order));
  }

  Select write_scan(const Scan& scan) {
    const Table& table = *scan.table;
    Select select{.from = (table.schema.empty() ? "" : spell(table.schema) + ".") + spell(table.name)};
    std::string qualifier;
    if (tables_.size() > 1) {
      qualifier = new_table_alias();
      select.from += " AS " + qualifier;
      qualifier += '.';
    }
    for (ColumnId id : scan.outputs) translator_.define(id, qualifier + spell(columns_[id].origin->name));
    return select;
  }

  // As a union of rows, which every dialect has.
  Select write_values(const Values& values) {
    std::vector<std::string> rows;
    for (const std::vector<Expr>& row : values.rows) {
      std::vector<std::string> items;
      for (ColumnId id : values.outputs)
        items.push_back(translator_.operand(row[items.size()]).value().sql + " AS " + alias_of(id));
      rows.push_back(Select().text(join(items, ", ")));
    }
    return values.outputs.empty() && rows.size() == 1 ? Select()
                                                      : from_subquery(join(rows, " UNION ALL "), values.outputs);
  }

  Select write_union(const Union& all) {
    std::vector<std::string> branches;
    for (size_t i = 0; i < all.inputs.size(); ++i) {
      Select branch = write_for(all.inputs[i], ColumnSet(all.sources[i]));
      if (!branch.limit.empty()) branch = nest(branch, all.inputs[i].columns());
      branches.push_back(branch.text(join(all.outputs, ", ", [&](ColumnId id) {
        return dialect_.group_key(translator_.column(all.source_of(id, i)).value()) + " AS " + alias_of(id);
      })));
    }
    return from_subquery(join(branches, " UNION ALL "), all.outputs);
  }

  // On a side that is padded, a computed column must be computed first, or it would not become NULL.
  Select write_join_input(const Join& both, Rel input, bool is_padded) {
    Select select = write(input);
    const bool may_keep_where = !both.keeps_right();
    bool must_nest = select.from.empty() || both.reads().intersects(raising_ & input.columns()) || select.is_closed() ||
                     (is_padded && select.computes) || (!may_keep_where && !select.where.empty());
    return must_nest ? nest(select, input.columns()) : select;
  }

  Select write_join(const Join& both) {
    const bool pads_right = both.gives_pairs() && both.keeps_left();
    Select select = write_join_input(both, both.left, both.keeps_right());
    Select right = write_join_input(both, both.right, pads_right);
    std::vector<std::string> on =
        map_to_vector(both.on, [&](Expr each) { return translator_.condition(each).value().sql; });
    if (!both.gives_pairs()) {
      append_all(right.where, on);
      select.where.push_back(fmt::format("{}EXISTS ({})", both.kind == JoinKind::anti ? "NOT " : "", right.text("")));
      return select;
    }
    append_all(pads_right ? on : select.where, right.where);
    select.from +=
        fmt::format(" {}JOIN {} ON {}",
                    both.keeps_right() ? "FULL "
                    : pads_right       ? "LEFT "
                                       : "",
                    right.is_join ? "(" + right.from + ")" : right.from, on.empty() ? "TRUE" : join(on, " AND "));
    select.is_join = true;
    select.computes |= right.computes;
    if (pads_right) translator_.pad(both.keeps_right() ? both.columns() : both.right.columns());
    return select;
  }

  // Only CASE makes a source test one thing before another.
  void add_filter(Select& select, const Filter& filter) {
    if (select.is_join && filter.reads().intersects(raising_)) select = nest(select, filter.columns());
    std::vector<std::string>& clause = select.group_by ? select.having : select.where;
    for (Expr condition : filter.where) {
      std::string sql = translator_.condition(condition).value().sql;
      bool must_wait = (condition.can_raise() || condition.columns().intersects(raising_)) && !clause.empty() &&
                       translator_.is_for_execution();
      clause.push_back(must_wait ? fmt::format("CASE WHEN {} THEN {} END", join(clause, " AND "), sql) : sql);
    }
  }

  void add_project(Select& select, const Project& project) {
    // A computed column is written out at each use, so the text could double with each projection.
    constexpr size_t longest_repeated = 200;
    auto is_long = [&](ColumnId id) { return translator_.text_of(id).size() > longest_repeated; };
    if (std::ranges::any_of(columns_of(map_to_vector(project.computed, &Assignment::value)).list(), is_long)) {
      select = nest(select, project.input.columns());
    }
    for (const auto& [column, value] : project.computed) {
      translator_.define(column, translator_.operand(value).value().sql);
      if (value.columns().intersects(select.lone_calls)) select.lone_calls.add(column);
      if (value.can_raise() && translator_.is_for_execution()) raising_.add(column);
      if (constants_.contains(value.columns())) constants_.add(column);
      select.computes = true;
    }
  }

  void add_aggregate(Select& select, const Aggregate& group) {
    if (select.group_by || constants_.intersects(group.keys)) select = nest(select, group.input.columns());
    for (const AggregateCall& call : group.calls) translator_.define(call.column, translator_.aggregate(call).value());
    bool has_expressions = false;
    select.group_by = join(group.keys.list(), ", ", [&](ColumnId id) {
      std::string key = dialect_.group_key(translator_.column(id).value());
      has_expressions |= key != translator_.text_of(id) || columns_[id].origin == nullptr;
      translator_.define(id, key);
      return key;
    });
    // Not every server recognises such a key when it is part of a larger expression.
    if (has_expressions) select = nest(select, group.columns());
    if (group.keys.empty()) select.lone_calls = group.columns();
    if (group.columns().empty()) select = Select();
  }

  void add_limit(Select& select, const Limit& limit) {
    select.order_by = order_by(limit.order);
    select.limit = limit.count ? std::to_string(*limit.count) : std::string(dialect_.no_limit());
    if (limit.offset > 0) select.limit += fmt::format(" OFFSET {}", limit.offset);
  }

  // A constant would be taken for a position.
  std::string order_by(Ordering order) const {
    std::erase_if(order, [&](const SortKey& key) { return constants_.contains(key.column); });
    return translator_.order_by(order).value();
  }

  // A table's columns come through as they are, so all that is known of their types and collations still holds.
  // A limit keeps the source from merging the two again, and so from computing on rows that the inner one drops.
  Select nest(Select inner, ColumnSet outputs) {
    if (!outputs.intersects(inner.lone_calls)) outputs |= inner.lone_calls;
    if (inner.limit.empty() && outputs.intersects(raising_)) inner.limit = dialect_.no_limit();
    auto aliased = [&](ColumnId id) { return translator_.text_of(id) + " AS " + alias_of(id); };
    return from_subquery(inner.text(join(outputs.list(), ", ", aliased)), outputs.list());
  }

  Select from_subquery(const std::string& sql, const ColumnList& outputs) {
    std::string alias = new_table_alias();
    for (ColumnId id : outputs) translator_.define(id, alias + "." + alias_of(id));
    raising_ = raising_ - ColumnSet(outputs);
    constants_ = constants_ - ColumnSet(outputs);
    return {.from = fmt::format("({}) AS {}", sql, alias)};
  }

  std::string item(ColumnId id) const {
    const TableColumn* origin = columns_[id].origin;
    bool is_read = origin != nullptr && translator_.is_for_execution();
    return is_read ? dialect_.read_form(*origin, translator_.text_of(id)) : translator_.text_of(id);
  }

  std::string spell(const std::string& name) const {
    return !translator_.is_for_execution() && is_plain_name(name) ? name : dialect_.quote(name);
  }

  std::string new_table_alias() { return fmt::format("t{}", ++table_aliases_); }

  /// Unlike any column of the tables, since ORDER BY would take the alias for it.
  std::string alias_of(ColumnId id) const {
    std::string alias = fmt::format("c{}", static_cast<size_t>(id));
    auto has_it = [&](const TablePtr& table) {
      return std::ranges::any_of(table->columns,
                                 [&](const TableColumn& column) { return equals_ignoring_case(column.name, alias); });
    };
    while (std::ranges::any_of(tables_, has_it)) alias += '_';
    return alias;
  }

  Translator translator_;
  const Dialect& dialect_;
  const Columns& columns_;
  std::vector<TablePtr> tables_;
  int table_aliases_ = 0;
  // Of the computed columns whose text is still an expression:
  ColumnSet raising_;
  ColumnSet constants_;
};

}  // namespace

std::string write_sql(Translator translator, const Columns& columns, Rel plan, const ColumnList& outputs,
                      std::span<const std::string> names) {
  return SqlWriter(std::move(translator), columns, plan).statement(plan, outputs, names);
}

}  // namespace tufa
