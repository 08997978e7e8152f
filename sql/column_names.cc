#include "sql/binding.h"

namespace tufa {
namespace {

/// The name of a column or function, which shows through casts and the ELSE of a CASE.
std::optional<std::string> own_name(const Node* node) {
  if (node == nullptr) return std::nullopt;
  switch (node->node_case) {
    case PG_QUERY__NODE__NODE_COLUMN_REF: return node->column_ref->fields[node->column_ref->n_fields - 1]->string->sval;
    case PG_QUERY__NODE__NODE_FUNC_CALL:
      return strings_of({node->func_call->funcname, node->func_call->n_funcname}).back();
    case PG_QUERY__NODE__NODE_GROUPING_FUNC: return "grouping";
    case PG_QUERY__NODE__NODE_COALESCE_EXPR: return "coalesce";
    case PG_QUERY__NODE__NODE_TYPE_CAST: return own_name(node->type_cast->arg);
    case PG_QUERY__NODE__NODE_CASE_EXPR: return own_name(node->case_expr->defresult);
    case PG_QUERY__NODE__NODE_A_EXPR:
      if (node->a_expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF) return "nullif";
      return std::nullopt;
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
      switch (node->sqlvalue_function->op) {
        case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE: return "current_date";
        case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP:
        case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP_N: return "localtimestamp";
        default: return "current_timestamp";
      }
    default: return std::nullopt;
  }
}

}  // namespace

std::string default_column_name(const Node& expression) {
  if (std::optional<std::string> name = own_name(&expression)) return *name;
  if (expression.node_case == PG_QUERY__NODE__NODE_TYPE_CAST) {
    const PgQuery__TypeName& type = *expression.type_cast->type_name;
    return strings_of({type.names, type.n_names}).back();
  }
  return expression.node_case == PG_QUERY__NODE__NODE_CASE_EXPR ? "case" : "?column?";
}

}  // namespace tufa
