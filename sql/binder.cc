#include "sql/binder.h"

#include "core/lists.h"
#include "optimizer/rules/simplify.h"
#include "optimizer/streams/conversion.h"
#include "sql/select_binder.h"
#include "sql/with_clause.h"

namespace tufa {
namespace {

FromClause bind_values(const Binding& binding, Nodes rows) {
  Builder& b = binding.b;
  const Scope nothing;
  ExpressionBinder binder(binding, nothing, "VALUES");
  Values values;
  for (const Node* row : rows) {
    const Nodes items = items_of(*row);
    values.rows.push_back(map_to_vector(binder.bind_list(items), &Field::value));
    if (values.rows.back().size() != values.rows[0].size()) {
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

Rel distinct(Builder& b, Rel rel, const ColumnList& columns) {
  return columns.empty() ? b.limit(rel, {}, 0, 1) : b.aggregate(rel, ColumnSet(columns), {});
}

// With ALL, the nth copy of a row on the left is matched with the nth on the right.
Rel match_rows(Builder& b, std::array<Rel, 2> sides, const std::vector<ColumnList>& columns, JoinKind kind,
               bool keeps_copies) {
  Conjuncts on;
  for (size_t i = 0; i < columns[0].size(); ++i)
    on.add(b.call(function_name::is_not_distinct, {b.column(columns[0][i]), b.column(columns[1][i])}));
  if (!keeps_copies) return distinct(b, b.join(sides[0], sides[1], kind, on), columns[0]);
  on.add(b.call("=", {b.rank(sides[0], "row_number", ascending(columns[0]), {}),
                      b.rank(sides[1], "row_number", ascending(columns[1]), {})}));
  return b.join(sides[0], sides[1], kind, on);
}

Relation bind_body(const Binding& binding, const PgQuery__SelectStmt& select, const UnionBinder& bind_union) {
  // The rows of a WITH query are never locked.
  auto has_locks = [&](const Node* item) {
    return item->node_case != PG_QUERY__NODE__NODE_RANGE_VAR || *item->range_var->schemaname != '\0' ||
           !WithClause::has(binding, item->range_var->relname);
  };
  if (select.n_locking_clause > 0 &&
      (select.n_from_clause == 0 || std::ranges::any_of(Nodes(select.from_clause, select.n_from_clause), has_locks))) {
    throw read_only("SELECT FOR UPDATE or FOR SHARE");
  }
  if (select.n_values_lists > 0)
    return SelectBinder(binding, select, bind_values(binding, {select.values_lists, select.n_values_lists}))
        .bind_tail();
  if (select.op == PG_QUERY__SET_OPERATION__SETOP_NONE)
    return SelectBinder(binding, select, bind_from(binding, {select.from_clause, select.n_from_clause})).bind_select();
  if (bind_union) return SelectBinder(binding, select, bind_union(binding)).bind_tail();
  Relation left = bind_query(binding, *select.larg);
  return SelectBinder(binding, select, combine(binding.b, select, std::move(left), bind_query(binding, *select.rarg)))
      .bind_tail();
}

Query bind_whole(const Binding& binding) {
  Relation relation = bind_query(binding, *binding.statement.syntax);
  ColumnList outputs = compute(binding.b, relation.rel, relation.outputs);
  Query query{relation.rel, outputs, map_to_vector(relation.outputs, &Field::name), relation.order};
  query.is_stream = binding.statement.is_stream;
  const bool has_values = binding.state.declared_types == nullptr;
  return query.is_stream && has_values ? as_stream(binding.b, std::move(query)) : query;
}

/// PostgreSQL's reading of `SELECT stream id` stands where it fits. If it reads a stream and the other fits too, it
/// stands only for `stream + 1` and `stream - 1`.
Query bind_either_reading(Builder& b, const SelectStatement& select,
                          const std::function<Query(Builder&, const SelectStatement&)>& bind) {
  if (select.as_stream == nullptr) return bind(b, select);
  bool reads_a_stream = false;
  auto fits = [&](const SelectStatement& reading) {
    try {
      Builder trial(b.environment(), b.functions());
      reads_a_stream |= scans_a_stream(bind(trial, reading).rel);
      return true;
    } catch (const SqlError& error) {
      if (error.state.error_class() != "42") throw;
      return false;
    }
  };
  const std::string_view after =
      select.syntax->n_target_list > 0 ? select.tree->token_at(location_of(*select.syntax->target_list[0]), 1) : "";
  const bool is_plain = fits(select) && (!reads_a_stream || after == "+" || after == "-" || !fits(*select.as_stream));
  return bind(b, is_plain ? select : *select.as_stream);
}

}  // namespace

Binding Binding::inside(Correlation& correlation) const {
  Binding inner = *this;
  inner.outer = &correlation;
  return inner;
}

std::vector<Identifier> Binding::name_of(const PgQuery__ColumnRef& reference) const {
  if (reference.n_fields > 4) throw SqlError(sqlstate::syntax_error, "improper qualified name (too many dotted names)");
  std::vector<Identifier> parts;
  for (const Node* part : Nodes(reference.fields, reference.n_fields)) {
    if (part->node_case != PG_QUERY__NODE__NODE_STRING) break;
    parts.push_back({part->string->sval, statement.tree->is_quoted(reference.location, parts.size())});
  }
  return parts;
}

FromClause as_from_clause(Builder& b, Rel rel, const ColumnList& columns) {
  return {rel, {.fields = map_to_vector(columns, [&](ColumnId column) {
                  return Field{b.columns()[column].name, b.column(column)};
                })}};
}

FromClause combine(Builder& b, const PgQuery__SelectStmt& select, Relation left, Relation right) {
  const bool is_union = select.op == PG_QUERY__SET_OPERATION__SETOP_UNION;
  const bool is_except = select.op == PG_QUERY__SET_OPERATION__SETOP_EXCEPT;
  const std::string_view construct = is_union ? "UNION" : is_except ? "EXCEPT" : "INTERSECT";
  if (left.outputs.size() != right.outputs.size())
    throw SqlError(sqlstate::syntax_error, "each {} query must have the same number of columns", construct);

  Union all;
  for (size_t i = 0; i < left.outputs.size(); ++i) {
    std::array both{left.outputs[i].value, right.outputs[i].value};
    all.outputs.push_back(b.new_column({left.outputs[i].name, unify(b, both, construct)}));
    if (!is_union || select.all == 0) check_comparable(both[0].type());
    left.outputs[i].value = both[0];
    right.outputs[i].value = both[1];
  }
  for (Relation* side : {&left, &right}) {
    all.sources.push_back(compute(b, side->rel, side->outputs));
    all.inputs.push_back(side->rel);
  }
  if (is_union)
    return as_from_clause(b, select.all != 0 ? b.make(all) : distinct(b, b.make(all), all.outputs), all.outputs);
  return {
      match_rows(b, {left.rel, right.rel}, all.sources, is_except ? JoinKind::anti : JoinKind::semi, select.all != 0),
      {.fields = left.outputs}};
}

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

Relation bind_query(const Binding& binding, const PgQuery__SelectStmt& select, const UnionBinder& bind_union) {
  if (select.into_clause != nullptr) throw read_only("SELECT INTO");

  if (select.with_clause == nullptr) return bind_body(binding, select, bind_union);
  WithClause with(binding, select);
  return with.around(bind_body(with.binding(), select, bind_union));
}

SqlError stream_in_a_view() {
  return not_supported("SELECT STREAM in a view").with_hint("Leave STREAM out of the view, and SELECT STREAM from it.");
}

Query bind_statement(Builder& b, const SelectStatement& select, Catalog& catalog, std::span<const Value> parameters) {
  return bind_either_reading(b, select, [&](Builder& own, const SelectStatement& reading) {
    StatementState state;
    return bind_whole({own, catalog, state, reading, parameters});
  });
}

Query bind_for_any_values(Builder& b, const SelectStatement& select, Catalog& catalog, std::span<const Type> types) {
  StatementState state{.arguments = map_to_vector(types, [&](Type type) { return b.argument(type); })};
  return bind_whole({b, catalog, state, select});
}

Query describe_statement(Builder& b, const SelectStatement& select, Catalog& catalog,
                         std::vector<TypeId>& parameter_types) {
  StatementState state;
  Query query = bind_either_reading(b, select, [&](Builder& own, const SelectStatement& reading) {
    state = {.declared_types = &parameter_types};
    return bind_whole({own, catalog, state, reading});
  });
  for (int number : state.parameters_seen) {
    parameter_types.resize(std::max<size_t>(parameter_types.size(), number), TypeId::unknown);
    TypeId& type = parameter_types[number - 1];
    type = typed(b, b.placeholder(number, type)).type().id;
  }
  if (const auto open = std::ranges::find(parameter_types, TypeId::unknown); open != parameter_types.end()) {
    throw SqlError(sqlstate::indeterminate_datatype, "could not determine data type of parameter ${}",
                   open - parameter_types.begin() + 1);
  }
  return query;
}

std::vector<Value> bind_arguments(Builder& b, const ExecuteStatement& statement, Catalog& catalog,
                                  std::span<const TypeId> types, std::span<const Value> parameters) {
  const Nodes args(statement.syntax->params, statement.syntax->n_params);
  if (args.size() != types.size()) {
    throw SqlError(sqlstate::syntax_error, R"(wrong number of parameters for prepared statement "{}")", statement.name)
        .with_detail(fmt::format("Expected {} parameters but got {}.", types.size(), args.size()));
  }
  for_each_node(statement.syntax->base, [](const Node& node) {
    if (node.node_case != PG_QUERY__NODE__NODE_SUB_LINK) return true;
    throw not_supported("a subquery in a parameter of EXECUTE").at(location_of(node));
  });
  StatementState state;
  const SelectStatement no_query{statement.tree};
  const Scope nothing;
  ExpressionBinder binder({b, catalog, state, no_query, parameters}, nothing, "EXECUTE parameters");
  std::vector<Value> values;
  for (const Node* arg : args) values.push_back(evaluate(b, binder.bind_as(*arg, types[values.size()], "EXECUTE")));
  return values;
}

}  // namespace tufa
