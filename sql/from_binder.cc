#include "core/lists.h"
#include "sql/expression_binder.h"

namespace tufa {
namespace {

// The passes over a plan recurse once for each join.
constexpr size_t max_from_items = 1000;

FromClause bind_item(Binding& binding, const Node& item);

Range aliased(Range range, const PgQuery__Alias* alias) {
  if (alias == nullptr) return range;
  range.name = alias->aliasname;
  range.source.clear();
  if (alias->n_colnames > range.fields.size()) {
    throw SqlError(sqlstate::invalid_column_reference,
                   R"(table "{}" has {} columns available but {} columns specified)", range.name, range.fields.size(),
                   alias->n_colnames);
  }
  for (size_t i = 0; i < alias->n_colnames; ++i) range.fields[i].name = alias->colnames[i]->string->sval;
  return range;
}

TableName table_name(const ParseTree& tree, const PgQuery__RangeVar& reference) {
  std::vector<Identifier> parts;
  for (std::string_view part : {reference.catalogname, reference.schemaname, reference.relname}) {
    if (!part.empty()) parts.push_back({std::string(part), tree.is_quoted(reference.location, parts.size())});
  }
  TableName name{.table = parts.back()};
  if (parts.size() > 1) name.source = parts[0];
  if (parts.size() > 2) name.schema = parts[1];
  return name;
}

FromClause bind_table(Binding& binding, const PgQuery__RangeVar& reference) {
  if (reference.inh == 0) throw not_supported("ONLY");
  TablePtr table = binding.catalog.find_table(table_name(binding.tree, reference));
  Rel scan = binding.b.scan(table, reference.alias != nullptr ? reference.alias->aliasname : table->name);
  const ColumnList& columns = scan.as<Scan>()->outputs;

  Range range{.name = table->name, .source = table->source};
  for (size_t i = 0; i < columns.size(); ++i)
    range.fields.push_back({table->columns[i].name, binding.b.column(columns[i])});
  for (size_t position : table->primary_key) range.primary_key.add(columns[position]);
  return {scan, Scope::of(aliased(std::move(range), reference.alias))};
}

FromClause bind_derived_table(Binding& binding, const PgQuery__RangeSubselect& derived) {
  if (derived.lateral != 0) throw not_supported("LATERAL");
  Relation relation = bind_query(binding, *derived.subquery->select_stmt);
  Range range = aliased({.fields = relation.outputs}, derived.alias);
  compute(binding.b, relation.rel, range.fields);
  return {relation.rel, Scope::of(std::move(range)), relation.order};
}

/// Takes the field out of those that * lists.
Field take_using_field(std::vector<Field>& fields, const std::string& name, std::string_view side) {
  std::vector<size_t> found = find_fields(fields, {name});
  if (found.empty()) {
    throw SqlError(sqlstate::undefined_column, R"(column "{}" specified in USING clause does not exist in {} table)",
                   name, side);
  }
  if (found.size() > 1) {
    throw SqlError(sqlstate::ambiguous_column, R"(common column name "{}" appears more than once in {} table)", name,
                   side);
  }
  Field field = fields[found[0]];
  fields.erase(fields.begin() + static_cast<int>(found[0]));
  return field;
}

std::vector<std::string> using_names(const PgQuery__JoinExpr& join, const Scope& left, const Scope& right) {
  if (join.is_natural == 0) return strings_of({join.using_clause, join.n_using_clause});
  std::vector<std::string> names = map_to_vector(left.fields, &Field::name);
  std::erase_if(names, [&](const std::string& name) {
    return find_fields(right.fields, {.text = name, .quoted = true}).empty();
  });
  return names;
}

Expr merged_value(Builder& b, PgQuery__JoinType type, Expr left, Expr right) {
  std::vector both{left, right};
  Type common = unify(b, both, "JOIN/USING");
  if (type == PG_QUERY__JOIN_TYPE__JOIN_FULL) return b.special_form(ExprKind::coalesce, common, both);
  bool only_left_is_cast = both[0] != left && both[1] == right;
  return both[type == PG_QUERY__JOIN_TYPE__JOIN_RIGHT || (type == PG_QUERY__JOIN_TYPE__JOIN_INNER && only_left_is_cast)
                  ? 1
                  : 0];
}

FromClause bind_join(Binding& binding, const PgQuery__JoinExpr& join) {
  Builder& b = binding.b;
  FromClause left = bind_item(binding, *join.larg);
  FromClause right = bind_item(binding, *join.rarg);
  Scope scope{.ranges = left.scope.ranges};
  scope.add_ranges(right.scope);

  Conjuncts on;
  for (const std::string& name : using_names(join, left.scope, right.scope)) {
    Expr from_left = take_using_field(left.scope.fields, name, "left").value;
    Expr from_right = take_using_field(right.scope.fields, name, "right").value;
    scope.fields.push_back({name, merged_value(b, join.jointype, from_left, from_right)});
    on.add(b.call("=", {from_left, from_right}));
  }
  if (join.join_using_alias != nullptr)
    scope.add_ranges(Scope::of(aliased({.fields = scope.fields}, join.join_using_alias)));
  append_all(scope.fields, left.scope.fields);
  append_all(scope.fields, right.scope.fields);
  if (join.quals != nullptr) on = ExpressionBinder(binding, scope, "JOIN/ON").bind_condition(*join.quals);
  if (join.alias != nullptr) scope = Scope::of(aliased({.fields = scope.fields}, join.alias));

  switch (join.jointype) {
    case PG_QUERY__JOIN_TYPE__JOIN_LEFT: return {b.join(left.rel, right.rel, JoinKind::left, on), scope};
    case PG_QUERY__JOIN_TYPE__JOIN_RIGHT: return {b.join(right.rel, left.rel, JoinKind::left, on), scope};
    case PG_QUERY__JOIN_TYPE__JOIN_FULL: return {b.join(left.rel, right.rel, JoinKind::full, on), scope};
    default: return {b.join(left.rel, right.rel, JoinKind::inner, on), scope};
  }
}

FromClause bind_item(Binding& binding, const Node& item) {
  if (item.node_case == PG_QUERY__NODE__NODE_JOIN_EXPR) return bind_join(binding, *item.join_expr);
  if (++binding.from_items > max_from_items) {
    throw SqlError(sqlstate::statement_too_complex, "statement reads more than {} tables", max_from_items);
  }
  if (item.node_case == PG_QUERY__NODE__NODE_RANGE_SUBSELECT) return bind_derived_table(binding, *item.range_subselect);
  if (item.node_case != PG_QUERY__NODE__NODE_RANGE_VAR) throw unsupported_node(item);
  return located(item.range_var->location, [&] { return bind_table(binding, *item.range_var); });
}

}  // namespace

FromClause bind_from(Binding& binding, Nodes items) {
  if (items.empty()) return {binding.b.make(Values{.rows = {{}}})};
  FromClause from = bind_item(binding, *items[0]);
  for (const Node* item : items.subspan(1)) {
    FromClause next = bind_item(binding, *item);
    from.rel = binding.b.join(from.rel, next.rel, JoinKind::inner, {});
    from.scope.add_ranges(next.scope);
    append_all(from.scope.fields, next.scope.fields);
    from.order.clear();
  }
  return from;
}

}  // namespace tufa
