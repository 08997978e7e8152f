#include "core/lists.h"
#include "sql/expression_binder.h"
#include "sql/from_function.h"
#include "sql/with_clause.h"

namespace tufa {
namespace {

// The passes over a plan recurse once for each join.
constexpr size_t max_from_items = 1000;

FromClause bind_item(const Binding& binding, const Node& item);

Range aliased(Range range, const PgQuery__Alias* alias) {
  if (alias == nullptr) return range;
  range.name = alias->aliasname;
  range.source.clear();
  rename_fields(range.fields, strings_of({alias->colnames, alias->n_colnames}), range.name);
  return range;
}

TableName table_name(const Binding& binding, const PgQuery__RangeVar& reference) {
  std::vector<Identifier> parts;
  for (std::string_view part : {reference.catalogname, reference.schemaname, reference.relname}) {
    if (!part.empty())
      parts.push_back({std::string(part), binding.statement.tree->is_quoted(reference.location, parts.size())});
  }
  TableName name{.table = parts.back(), .within = binding.view};
  if (parts.size() > 1) name.source = parts[0];
  if (parts.size() > 2) name.schema = parts[1];
  return name;
}

FromClause as_range(Builder& b, Relation relation, std::string name, const PgQuery__Alias* alias,
                    std::string schema = "") {
  Range range = aliased({.name = std::move(name), .fields = relation.outputs, .source = std::move(schema)}, alias);
  // Two fields are two columns even if one value fills both, since a grouping set may have only one of them.
  ColumnSet taken;
  std::vector<Assignment> copies;
  for (size_t i = 0; ColumnId column : compute(b, relation.rel, range.fields)) {
    Field& field = range.fields[i++];
    if (taken.contains(column)) {
      copies.push_back({b.new_column({field.name, field.value.type()}), field.value});
      field.value = b.column(copies.back().column);
    }
    taken.add(column);
  }
  relation.rel = b.project(relation.rel, copies);
  return {relation.rel, Scope::of(std::move(range)), relation.order};
}

/// Gives it columns of its own, since errors name a column after the table that it came from.
void disguise_columns(Builder& b, Relation& relation, const std::string& name) {
  compute(b, relation.rel, relation.outputs);
  std::vector<Assignment> copies;
  for (Field& field : relation.outputs) {
    copies.push_back({b.new_column({name + "." + field.name, field.value.type()}), field.value});
    field.value = b.column(copies.back().column);
  }
  relation.rel = b.project(relation.rel, copies);
}

/// Whether it has a function or the type of geometry, or else something that takes other types too, on that column.
bool uses_geometry(const Binding& binding, const std::string& column) {
  bool is_used = false;
  auto is_the_column = [&](const Node* node) {
    if (node == nullptr || node->node_case != PG_QUERY__NODE__NODE_COLUMN_REF) return false;
    const std::vector<Identifier> name = binding.name_of(*node->column_ref);
    return !name.empty() && !name.back().find_in({&column, 1}).empty();
  };
  for_each_node(binding.statement.syntax->base, [&](const Node& node) {
    if (node.node_case == PG_QUERY__NODE__NODE_FUNC_CALL) {
      const PgQuery__FuncCall& call = *node.func_call;
      const std::string name = builtin_name({call.funcname, call.n_funcname});
      is_used |= name.starts_with("st_") || name.starts_with("geometry") ||
                 (name == "pg_typeof" && call.n_args == 1 && is_the_column(call.args[0]));
    } else if (node.node_case == PG_QUERY__NODE__NODE_TYPE_CAST) {
      is_used |= builtin_name({node.type_cast->type_name->names, node.type_cast->type_name->n_names}) == "geometry";
    } else if (node.node_case == PG_QUERY__NODE__NODE_A_EXPR) {
      const std::string name = builtin_name({node.a_expr->name, node.a_expr->n_name});
      is_used |= (name == "<->" || name == function_name::boxes_meet) &&
                 (is_the_column(node.a_expr->lexpr) || is_the_column(node.a_expr->rexpr));
    }
    return !is_used;
  });
  return is_used;
}

/// For the fields of a table or a view. What a view itself does with such a column goes by its own text.
void prefer_spatial_twins(const Binding& binding, Rel rel, std::vector<Field>& fields) {
  for (const auto& [text, twin] : binding.state.spatial_twins) {
    for (Field& field : fields) {
      if (field.value.as_column() == text && rel.columns().contains(twin) && uses_geometry(binding, field.name))
        field.value = binding.b.column(twin);
    }
  }
}

Relation bind_view(const Binding& binding, const View& view) {
  std::vector<const View*>& open = binding.state.open_views;
  if (contains(open, &view))
    throw SqlError(sqlstate::invalid_object_definition, R"(infinite recursion detected in view "{}")", view.name);
  if (view.select.is_stream) throw stream_in_a_view();
  open.push_back(&view);
  try {
    Relation relation =
        bind_query({binding.b, binding.catalog, binding.state, view.select, {}, &view}, *view.select.syntax);
    rename_fields(relation.outputs, view.column_names, view.name);
    prefer_spatial_twins(binding, relation.rel, relation.outputs);
    if (binding.catalog.is_opaque(view)) disguise_columns(binding.b, relation, view.name);
    open.pop_back();
    return relation;
  } catch (SqlError& error) {
    if (error.state.error_class() == "42" && binding.catalog.is_opaque(view)) {
      throw SqlError(sqlstate::invalid_object_definition, R"(view "{}" does not fit its tables)", view.name)
          .with_hint("An administrator who queries it is told why.");
    }
    error.offset.reset();  // It was in the view's text.
    if (error.detail.empty()) error.detail = fmt::format(R"(This is in view "{}".)", view.name);
    throw;
  }
}

FromClause bind_table(const Binding& binding, const PgQuery__RangeVar& reference) {
  if (reference.inh == 0) throw not_supported("ONLY");
  const TableName name = table_name(binding, reference);
  if (std::optional<Relation> common = name.source ? std::nullopt : WithClause::read(binding, name.table.text)) {
    return as_range(binding.b, *common, name.table.text, reference.alias);
  }
  if (const View* view = binding.catalog.find_view(name))
    return as_range(binding.b, bind_view(binding, *view), view->name, reference.alias,
                    name.source ? name.source->text : "");
  TablePtr table = binding.catalog.find_table(name);
  Rel scan = binding.b.scan(table, reference.alias != nullptr ? reference.alias->aliasname : table->name);
  const ColumnList& columns = scan.as<Scan>()->outputs;

  Range range{.name = table->name, .source = table->source};
  for (size_t i = 0; const TableColumn& column : table->columns) {
    const Field field{column.name, binding.b.column(columns[i++])};
    if (column.is_spatial_twin) {
      const Expr text = std::ranges::find(range.fields, column.name, &Field::name)->value;
      binding.state.spatial_twins.emplace(*text.as_column(), *field.value.as_column());
    } else {
      (column.is_hidden ? range.hidden_fields : range.fields).push_back(field);
    }
  }
  prefer_spatial_twins(binding, scan, range.fields);
  range.stored_names = map_to_vector(range.fields, &Field::name);
  for (size_t position : table->primary_key) range.primary_key.add(columns[position]);
  return {scan, Scope::of(aliased(std::move(range), reference.alias))};
}

bool may_look_sideways(const Node& item) {
  if (item.node_case == PG_QUERY__NODE__NODE_JOIN_EXPR)
    return may_look_sideways(*item.join_expr->larg) || may_look_sideways(*item.join_expr->rarg);
  return item.node_case == PG_QUERY__NODE__NODE_RANGE_FUNCTION ||
         (item.node_case == PG_QUERY__NODE__NODE_RANGE_SUBSELECT && item.range_subselect->lateral != 0);
}

/// An item of FROM, which may use the columns of those on its left.
class RightItem {
 public:
  RightItem(const Binding& binding, const Scope& left, const Node& item, bool may_be_lateral)
      : b_(binding.b),
        on_the_left_(binding, left, "FROM"),
        border_(on_the_left_, true),
        from(bind_item(may_be_lateral && may_look_sideways(item) ? binding.inside(border_) : binding, item)) {}

  Rel joined_to(Rel left, JoinKind kind, const Conjuncts& on) {
    if (!border_.is_crossed()) return b_.join(left, from.rel, kind, on);
    const bool is_inner = kind == JoinKind::inner;
    const Expr inside = b_.replace(b_.conjunction(is_inner ? Conjuncts() : on), [&](Expr part) {
      const bool is_outer = part.as_parameter() || (part.as_column() && !from.rel.columns().contains(part.columns()));
      return is_outer ? std::optional(border_.capture(part)) : std::nullopt;
    });
    const Rel lateral = b_.make(
        Lateral{left, border_.close(Subquery::Kind::rows, b_.filter(from.rel, inside)), from.rel.columns(), !is_inner});
    return is_inner ? b_.filter(lateral, on) : lateral;
  }

 private:
  Builder& b_;
  ExpressionBinder on_the_left_;
  Correlation border_;

 public:
  FromClause from;
};

/// Whether the statement may use the range's whole row as a value, for all that its syntax shows.
bool may_use_whole_row(const Binding& binding, const Range& range) {
  bool is_used = false;
  auto is_reference = [](const Node& node) { return node.node_case == PG_QUERY__NODE__NODE_COLUMN_REF; };
  auto has_star = [](const Node& node) { return ends_in_star({node.column_ref->fields, node.column_ref->n_fields}); };
  for_each_node(binding.statement.syntax->base, [&](const Node& node) {
    if (node.node_case == PG_QUERY__NODE__NODE_RES_TARGET)
      return !is_reference(*node.res_target->val) || !has_star(*node.res_target->val);
    if (is_reference(node) && (node.column_ref->n_fields == 1 || has_star(node))) {
      const std::vector<Identifier> name = binding.name_of(*node.column_ref);
      is_used |= !name.empty() && !name.back().find_in({&range.name, 1}).empty();
    }
    return !is_used;
  });
  return is_used;
}

// A padded row is NULL as a whole, unlike one whose columns are all NULL.
void prepare_for_padding(const Binding& binding, FromClause& side) {
  for (Range& range : side.scope.ranges) {
    if (!range.presence && may_use_whole_row(binding, range))
      range.presence = binding.b.as_column(side.rel, binding.b.boolean(true), "present");
  }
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

FromClause bind_join(const Binding& binding, const PgQuery__JoinExpr& join) {
  Builder& b = binding.b;
  FromClause left = bind_item(binding, *join.larg);
  const bool pads_left =
      join.jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT || join.jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL;
  const bool pads_right =
      join.jointype == PG_QUERY__JOIN_TYPE__JOIN_LEFT || join.jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL;
  RightItem item(binding, left.scope, *join.rarg, !pads_left);
  FromClause& right = item.from;
  if (pads_left) prepare_for_padding(binding, left);
  if (pads_right) prepare_for_padding(binding, right);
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

  if (pads_left && !pads_right) return {b.join(right.rel, left.rel, JoinKind::left, on), scope};
  return {item.joined_to(left.rel,
                         pads_left    ? JoinKind::full
                         : pads_right ? JoinKind::left
                                      : JoinKind::inner,
                         on),
          scope};
}

FromClause bind_item(const Binding& binding, const Node& item) {
  if (item.node_case == PG_QUERY__NODE__NODE_JOIN_EXPR) return bind_join(binding, *item.join_expr);
  if (++binding.state.from_items > max_from_items) {
    throw SqlError(sqlstate::statement_too_complex, "statement reads more than {} tables", max_from_items);
  }
  if (item.node_case == PG_QUERY__NODE__NODE_RANGE_SUBSELECT) {
    return as_range(binding.b, bind_query(binding, *item.range_subselect->subquery->select_stmt), "",
                    item.range_subselect->alias);
  }
  if (item.node_case == PG_QUERY__NODE__NODE_RANGE_FUNCTION) {
    const FunctionItem functions = bind_functions(binding, *item.range_function);
    FromClause from = as_range(binding.b, functions.relation, functions.name, item.range_function->alias);
    from.scope.ranges[0].is_scalar = functions.is_scalar;
    return from;
  }
  if (item.node_case != PG_QUERY__NODE__NODE_RANGE_VAR) throw unsupported_node(item);
  return located(item.range_var->location, [&] { return bind_table(binding, *item.range_var); });
}

}  // namespace

FromClause bind_from(const Binding& binding, Nodes items) {
  if (items.empty()) return {binding.b.one_row()};
  FromClause from = bind_item(binding, *items[0]);
  for (const Node* item : items.subspan(1)) {
    RightItem next(binding, from.scope, *item, true);
    from.rel = next.joined_to(from.rel, JoinKind::inner, {});
    from.scope.add_ranges(next.from.scope);
    append_all(from.scope.fields, next.from.scope.fields);
    from.order.clear();
  }
  return from;
}

}  // namespace tufa
