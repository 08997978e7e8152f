#include "conventions/remote/translation.h"

#include "conventions/remote/sql_writer.h"
#include "core/lists.h"

namespace tufa {

// What is known of a column's type and collation in its own source holds only if that speaks the same dialect.
TablePtr DialectTarget::adopt(const Table& table) const {
  auto adopted = std::make_shared<Table>(table);
  adopted->convention = &convention_;
  for (TableColumn& column : adopted->columns) {
    std::any native = convention_.dialect().native_column_for(column.type);
    if (native.type() != column.native.type()) column.native = std::move(native);
  }
  return adopted;
}

std::string DialectTarget::translate(Builder& b, const Query& query, OptimizerOptions options) const {
  append_all(options.rules, convention_.scan_rules());
  append_all(options.rules, convention_.pushdown_rules());
  options.disabled_rules.insert(options.disabled_rules.end(), rules_for_pushdown.begin(), rules_for_pushdown.end());
  Plan plan = optimize(b, query, convention_, options);
  return write_sql(convention_.translator(b), plan.rel, query.outputs, query.names);
}

}  // namespace tufa
