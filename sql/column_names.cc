#include "sql/binding.h"

namespace tufa {
namespace {

std::optional<std::string> last_name(Nodes parts) {
  auto last = std::find_if(parts.rbegin(), parts.rend(),
                           [](const Node* part) { return part->node_case == PG_QUERY__NODE__NODE_STRING; });
  return last == parts.rend() ? std::nullopt : std::optional<std::string>((*last)->string->sval);
}

/// The name of a column or function, which shows through casts and the ELSE of a CASE.
std::optional<std::string> own_name(const Binding& binding, const Node* node) {
  if (node == nullptr) return std::nullopt;
  switch (node->node_case) {
    case PG_QUERY__NODE__NODE_COLUMN_REF: return last_name({node->column_ref->fields, node->column_ref->n_fields});
    case PG_QUERY__NODE__NODE_A_INDIRECTION: {
      std::optional<std::string> field =
          last_name({node->a_indirection->indirection, node->a_indirection->n_indirection});
      return field ? field : own_name(binding, node->a_indirection->arg);
    }
    case PG_QUERY__NODE__NODE_SUB_LINK:
      if (node->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return "exists";
      if (node->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK) return "array";
      return node->sub_link->testexpr == nullptr ? std::optional(binding.state.subquery_names.at(node->sub_link))
                                                 : std::nullopt;
    case PG_QUERY__NODE__NODE_A_ARRAY_EXPR: return "array";
    case PG_QUERY__NODE__NODE_ROW_EXPR: return "row";
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
      return node->min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? "greatest" : "least";
    case PG_QUERY__NODE__NODE_COLLATE_CLAUSE: return own_name(binding, node->collate_clause->arg);
    case PG_QUERY__NODE__NODE_FUNC_CALL:
      return strings_of({node->func_call->funcname, node->func_call->n_funcname}).back();
    case PG_QUERY__NODE__NODE_GROUPING_FUNC: return "grouping";
    case PG_QUERY__NODE__NODE_COALESCE_EXPR: return "coalesce";
    case PG_QUERY__NODE__NODE_TYPE_CAST: return own_name(binding, node->type_cast->arg);
    case PG_QUERY__NODE__NODE_CASE_EXPR: return own_name(binding, node->case_expr->defresult);
    case PG_QUERY__NODE__NODE_A_EXPR:
      if (node->a_expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF) return "nullif";
      return std::nullopt;
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
      return to_lower(binding.statement.tree->token_at(node->sqlvalue_function->location));
    default: return std::nullopt;
  }
}

}  // namespace

std::string default_column_name(const Binding& binding, const Node& expression) {
  if (std::optional<std::string> name = own_name(binding, &expression)) return *name;
  if (expression.node_case == PG_QUERY__NODE__NODE_A_INDIRECTION)
    return default_column_name(binding, *expression.a_indirection->arg);
  if (expression.node_case == PG_QUERY__NODE__NODE_COLLATE_CLAUSE)
    return default_column_name(binding, *expression.collate_clause->arg);
  if (expression.node_case == PG_QUERY__NODE__NODE_TYPE_CAST) {
    const PgQuery__TypeName& type = *expression.type_cast->type_name;
    return strings_of({type.names, type.n_names}).back();
  }
  return expression.node_case == PG_QUERY__NODE__NODE_CASE_EXPR ? "case" : "?column?";
}

}  // namespace tufa
