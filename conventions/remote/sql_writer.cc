#include "conventions/remote/sql_writer.h"

#include <fmt/core.h>

#include "conventions/remote/translator.h"
#include "core/lists.h"
#include "optimizer/algebra/operators.h"

namespace tufa {
namespace {

/// Adds a plan's operators to one SELECT, from the scan up. Whatever follows a LIMIT starts a new SELECT around it.
class SqlWriter {
 public:
  SqlWriter(const Dialect& dialect, const Columns& columns)
      : dialect_(dialect), columns_(columns), translator_(dialect, columns) {}

  void add(Rel rel) {
    if (const auto* scan = rel.as<Scan>()) return add_scan(*scan->table);
    add(rel.inputs()[0]);
    if (!select_.limit.empty()) nest(rel.inputs()[0].columns().list());

    if (const auto* filter = rel.as<Filter>()) add_filter(*filter);
    if (const auto* filter = rel.as<Prefilter>()) add_filter(*filter);
    if (const auto* project = rel.as<Project>()) add_project(*project);
    if (const auto* sort = rel.as<Sort>()) select_.order_by = translator_.order_by(sort->order).value();
    if (const auto* limit = rel.as<Limit>()) add_limit(*limit);
  }

  std::string finish(const ColumnList& outputs) const {
    return text(join(outputs, ", ", [&](ColumnId id) {
      const TableColumn* origin = columns_[id].origin;
      return origin != nullptr ? dialect_.read_form(*origin) : computed_item(id);
    }));
  }

 private:
  struct Select {
    std::string from;
    std::vector<std::string> where;
    std::string order_by;
    std::string limit;
  };

  void add_scan(const Table& table) {
    table_ = &table;
    select_.from = (table.schema.empty() ? "" : dialect_.quote(table.schema) + ".") + dialect_.quote(table.name);
  }

  // Only CASE makes a source test one thing before another.
  void add_filter(const Filter& filter) {
    for (Expr condition : filter.where) {
      std::string sql = translator_.condition(condition).value().sql;
      bool must_wait = (condition.can_raise() || condition.columns().intersects(raising_)) && !select_.where.empty();
      select_.where.push_back(must_wait ? fmt::format("CASE WHEN {} THEN {} END", join(select_.where, " AND "), sql)
                                        : sql);
    }
  }

  void add_project(const Project& project) {
    for (const auto& [column, value] : project.computed) {
      translator_.define(column, translator_.operand(value).value().sql);
      if (value.can_raise()) raising_.add(column);
    }
  }

  void add_limit(const Limit& limit) {
    select_.order_by = translator_.order_by(limit.order).value();
    select_.limit = limit.count ? std::to_string(*limit.count) : std::string(dialect_.no_limit());
    if (limit.offset > 0) select_.limit += fmt::format(" OFFSET {}", limit.offset);
  }

  // A table's columns come through as they are, so all that is known of their types and collations still holds.
  void nest(const ColumnList& outputs) {
    std::string items = join(outputs, ", ", [&](ColumnId id) {
      const TableColumn* origin = columns_[id].origin;
      return origin != nullptr ? dialect_.quote(origin->name) : computed_item(id);
    });
    select_ = {.from = "(" + text(items) + ") AS t"};
    for (ColumnId id : outputs) translator_.define(id, alias_of(id));
    raising_ = raising_ - ColumnSet(outputs);
  }

  std::string computed_item(ColumnId id) const { return translator_.column(id).value().sql + " AS " + alias_of(id); }

  /// Unlike any column of the table, since ORDER BY would take the alias for it.
  std::string alias_of(ColumnId id) const {
    std::string alias = fmt::format("c{}", static_cast<size_t>(id));
    auto is_taken = [&](const TableColumn& column) { return equals_ignoring_case(column.name, alias); };
    while (std::ranges::any_of(table_->columns, is_taken)) alias += '_';
    return alias;
  }

  std::string text(const std::string& items) const {
    std::string sql = fmt::format("SELECT {} FROM {}", items.empty() ? "1" : items, select_.from);
    if (!select_.where.empty()) sql += " WHERE " + join(select_.where, " AND ");
    if (!select_.order_by.empty()) sql += " ORDER BY " + select_.order_by;
    if (!select_.limit.empty()) sql += " LIMIT " + select_.limit;
    return sql;
  }

  const Dialect& dialect_;
  const Columns& columns_;
  Translator translator_;
  const Table* table_ = nullptr;
  Select select_;
  ColumnSet raising_;  // The computed columns whose text can raise.
};

}  // namespace

std::string write_sql(const Dialect& dialect, const Columns& columns, Rel plan, const ColumnList& outputs) {
  SqlWriter writer(dialect, columns);
  writer.add(plan);
  return writer.finish(outputs);
}

}  // namespace tufa
