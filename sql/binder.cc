#include "sql/binder.h"

#include "core/lists.h"
#include "sql/select_binder.h"

namespace tufa {
namespace {

FromClause as_from_clause(Builder& b, Rel rel, const ColumnList& columns) {
  return {rel, {.fields = map_to_vector(columns, [&](ColumnId column) {
                  return Field{b.columns()[column].name, b.column(column)};
                })}};
}

FromClause bind_values(Binding& binding, Nodes rows) {
  Builder& b = binding.b;
  const Scope nothing;
  ExpressionBinder binder(binding, nothing, "VALUES");
  Values values;
  for (const Node* row : rows) {
    Nodes items(row->list->items, row->list->n_items);
    values.rows.push_back(map_to_vector(items, [&](const Node* item) { return binder.bind(*item); }));
    if (items.size() != values.rows[0].size()) {
      throw SqlError(sqlstate::syntax_error, "VALUES lists must all be the same length").at(location_of(*items[0]));
    }
  }
  for (size_t i = 0; i < values.rows[0].size(); ++i) {
    std::vector<Expr> column = map_to_vector(values.rows, [&](const std::vector<Expr>& row) { return row[i]; });
    values.outputs.push_back(b.new_column({fmt::format("column{}", i + 1), unify(b, column, "VALUES")}));
    for (size_t row = 0; row < column.size(); ++row) values.rows[row][i] = column[row];
  }
  return as_from_clause(b, b.make(values), values.outputs);
}

FromClause bind_union(Binding& binding, const PgQuery__SelectStmt& select) {
  if (select.op == PG_QUERY__SET_OPERATION__SETOP_INTERSECT) throw not_supported("INTERSECT");
  if (select.op == PG_QUERY__SET_OPERATION__SETOP_EXCEPT) throw not_supported("EXCEPT");
  Builder& b = binding.b;
  Relation left = bind_query(binding, *select.larg);
  Relation right = bind_query(binding, *select.rarg);
  if (left.outputs.size() != right.outputs.size()) {
    throw SqlError(sqlstate::syntax_error, "each UNION query must have the same number of columns");
  }

  Union all;
  for (size_t i = 0; i < left.outputs.size(); ++i) {
    std::array both{left.outputs[i].value, right.outputs[i].value};
    all.outputs.push_back(b.new_column({left.outputs[i].name, unify(b, both, "UNION")}));
    left.outputs[i].value = both[0];
    right.outputs[i].value = both[1];
  }
  for (Relation* side : {&left, &right}) {
    all.sources.push_back(compute(b, side->rel, side->outputs));
    all.inputs.push_back(side->rel);
  }
  Rel rel = b.make(all);
  if (select.all == 0) rel = all.outputs.empty() ? b.limit(rel, {}, 0, 1) : b.aggregate(rel, rel.columns(), {});
  return as_from_clause(b, rel, all.outputs);
}

}  // namespace

ColumnList compute(Builder& b, Rel& rel, std::span<Field> fields) {
  std::vector<Assignment> computed;
  ColumnList columns;
  for (Field& field : fields) {
    if (!field.value.as_column()) {
      Expr value = typed(b, field.value);
      computed.push_back({b.new_column({field.name, value.type()}), value});
      field.value = b.column(computed.back().column);
    }
    columns.push_back(*field.value.as_column());
  }
  rel = b.project(rel, std::move(computed));
  return columns;
}

Relation bind_query(Binding& binding, const PgQuery__SelectStmt& select) {
  if (select.with_clause != nullptr) throw not_supported("WITH").at(select.with_clause->location);
  if (select.into_clause != nullptr) throw read_only("SELECT INTO");
  if (select.n_locking_clause > 0) throw read_only("SELECT FOR UPDATE or FOR SHARE");
  if (select.n_values_lists > 0) {
    return SelectBinder(binding, select, bind_values(binding, {select.values_lists, select.n_values_lists}))
        .bind_tail();
  }
  if (select.op != PG_QUERY__SET_OPERATION__SETOP_NONE) {
    return SelectBinder(binding, select, bind_union(binding, select)).bind_tail();
  }
  return SelectBinder(binding, select, bind_from(binding, {select.from_clause, select.n_from_clause})).bind_select();
}

Query bind_statement(Builder& b, const SelectStatement& select, Catalog& catalog, std::span<const Value> parameters) {
  Binding binding{b, catalog, *select.tree, parameters};
  Relation relation = bind_query(binding, *select.syntax);
  ColumnList outputs = compute(b, relation.rel, relation.outputs);
  return {relation.rel, outputs, map_to_vector(relation.outputs, &Field::name), relation.order};
}

}  // namespace tufa
