#include "conventions/remote/translation.h"

#include "conventions/remote/sql_writer.h"
#include "core/error.h"
#include "core/lists.h"

namespace tufa {

// What is known of a column's type and collation in its own source holds only if that speaks the same dialect.
TablePtr DialectTarget::adopt(const Table& table) const {
  auto adopted = std::make_shared<Table>(table);
  adopted->convention = &convention_;
  std::erase_if(adopted->columns, [](const TableColumn& column) { return column.is_spatial_twin; });
  for (TableColumn& column : adopted->columns) {
    if (column.type.id == TypeId::geometry) column.type = TypeId::text;  // No dialect has its functions.
    std::any native = convention_.dialect().native_column_for(column.type);
    if (native.type() != column.native.type()) column.native = std::move(native);
  }
  return adopted;
}

std::string DialectTarget::translate(Builder& b, const Query& query, OptimizerOptions options) const {
  for (const ColumnId output : query.outputs) {
    if (b.columns()[output].type.id == TypeId::geometry) throw not_supported("translating a geometry");
  }
  append_all(options.rules, convention_.scan_rules());
  append_all(options.rules, convention_.pushdown_rules());
  options.disabled_rules.insert(options.disabled_rules.end(), rules_for_pushdown.begin(), rules_for_pushdown.end());
  Plan plan = optimize(b, query, convention_, options);
  return write_sql(convention_.translator(b), plan.rel, query.outputs, query.names);
}

}  // namespace tufa
