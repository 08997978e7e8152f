#include "sql/expression_binder.h"

#include <charconv>

#include "core/functions/resolution.h"
#include "core/lists.h"
#include "sql/builtin_names.h"

namespace tufa {
namespace {

constexpr int max_parameters = 65535;  // The protocol counts them in 16 bits.

/// A number with no point is the smallest of integer, bigint and numeric that holds it.
Value number_from(std::string_view text) {
  int64_t whole = 0;
  auto [end, failure] = std::from_chars(text.begin(), text.end(), whole);
  if (failure != std::errc() || end != text.end()) return Value::of(Numeric::parse(text));
  return std::in_range<int32_t>(whole) ? Value::of(static_cast<int32_t>(whole)) : Value::of(whole);
}

}  // namespace

Type unify(Builder& b, std::span<Expr> values, std::string_view construct) {
  Type type = common_type(b.functions(), map_to_vector(values, &Expr::type), construct);
  for (Expr& value : values) value = b.cast(value, type, Coercion::implicit);
  return type;
}

Expr typed(Builder& b, Expr value) { return value.type().id == TypeId::unknown ? b.cast(value, TypeId::text) : value; }

void check_implemented(const Functions& functions, std::string_view name) {
  if (functions.overloads(name).empty() && postgres_has_function_or_operator(name)) {
    throw not_supported(fmt::format("{} {}", is_operator_name(name) ? "operator" : "function", name));
  }
}

ColumnSet PendingCalls::window_results() const {
  ColumnSet results;
  for (const Window& window : windows) results |= ColumnSet(map_to_vector(window.calls, &WindowCall::column));
  return results;
}

ColumnSet PendingCalls::set_results() const { return ColumnSet(map_to_vector(sets, &SetCall::column)); }

SortKey sort_key(const PgQuery__SortBy& syntax, ColumnId column) {
  const std::string by = syntax.n_use_op > 0 ? builtin_name({syntax.use_op, syntax.n_use_op}) : "<";
  if (by != "<" && by != ">") throw not_supported("ORDER BY ... USING " + by).at(syntax.location);
  const bool descending = by == ">" || syntax.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
  const bool is_default = syntax.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT;
  return {column, descending,
          is_default ? descending : syntax.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST};
}

Expr ExpressionBinder::bind(const Node& node) {
  return located(location_of(node), [&] { return dispatch(node); });
}

std::vector<Expr> ExpressionBinder::bind_all(Nodes nodes) {
  return map_to_vector(nodes, [&](const Node* node) { return bind(*node); });
}

Expr ExpressionBinder::bind_as(const Node& node, TypeId type, std::string_view construct) {
  Expr value = bind(node);
  return located(location_of(node), [&] {
    TypeId given = value.type().id;
    if (given != TypeId::unknown && b_.functions().find_cast(given, type, Coercion::assignment) == nullptr) {
      throw SqlError(sqlstate::datatype_mismatch, "argument of {} must be type {}, not type {}", construct,
                     info(type).sql_name, info(given).sql_name);
    }
    return b_.cast(value, type);
  });
}

Expr ExpressionBinder::dispatch(const Node& node) {
  switch (node.node_case) {
    case PG_QUERY__NODE__NODE_A_CONST: return literal(*node.a_const);
    case PG_QUERY__NODE__NODE_PARAM_REF: return parameter(node.param_ref->number);
    case PG_QUERY__NODE__NODE_COLUMN_REF: return column(*node.column_ref);
    case PG_QUERY__NODE__NODE_TYPE_CAST: return cast(*node.type_cast);
    case PG_QUERY__NODE__NODE_A_EXPR: return operation(*node.a_expr);
    case PG_QUERY__NODE__NODE_BOOL_EXPR: return connective(*node.bool_expr);
    case PG_QUERY__NODE__NODE_NULL_TEST: return null_test(*node.null_test);
    case PG_QUERY__NODE__NODE_BOOLEAN_TEST: return truth_test(*node.boolean_test);
    case PG_QUERY__NODE__NODE_CASE_EXPR: return case_when(*node.case_expr);
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION: return keyword_function(*node.sqlvalue_function);
    case PG_QUERY__NODE__NODE_GROUPING_FUNC:
      return grouping(within("GROUPING").bind_all({node.grouping_func->args, node.grouping_func->n_args}));
    case PG_QUERY__NODE__NODE_FUNC_CALL: return function_call(*node.func_call);
    case PG_QUERY__NODE__NODE_COALESCE_EXPR: {
      std::vector<Expr> choices = bind_all({node.coalesce_expr->args, node.coalesce_expr->n_args});
      Type type = unify(b_, choices, "COALESCE");
      return conditional(ExprKind::coalesce, type, choices);
    }
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR: {
      const bool is_greatest = node.min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST;
      std::vector<Expr> choices = bind_all({node.min_max_expr->args, node.min_max_expr->n_args});
      check_comparable(unify(b_, choices, is_greatest ? "GREATEST" : "LEAST"));
      return b_.call(is_greatest ? "greatest" : "least", choices);
    }
    case PG_QUERY__NODE__NODE_COLLATE_CLAUSE: return collate(*node.collate_clause);
    case PG_QUERY__NODE__NODE_A_ARRAY_EXPR: return array(*node.a_array_expr, std::nullopt);
    case PG_QUERY__NODE__NODE_ROW_EXPR: return row(*node.row_expr);
    case PG_QUERY__NODE__NODE_A_INDIRECTION:
      return indirection(*node.a_indirection->arg,
                         {node.a_indirection->indirection, node.a_indirection->n_indirection});
    case PG_QUERY__NODE__NODE_SUB_LINK: return subquery(node);
    default: throw unsupported_node(node);
  }
}

Expr ExpressionBinder::literal(const PgQuery__AConst& constant) {
  if (constant.isnull != 0) return b_.null(TypeId::unknown);
  switch (constant.val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL: return b_.constant(Value::of(constant.ival->ival));
    case PG_QUERY__A__CONST__VAL_FVAL: return b_.constant(number_from(constant.fval->fval));
    case PG_QUERY__A__CONST__VAL_BOOLVAL: return b_.boolean(constant.boolval->boolval != 0);
    case PG_QUERY__A__CONST__VAL_SVAL:
      check_text(constant.sval->sval);  // An escape such as E'\xff' can spell any byte.
      return b_.constant(Value::of(Text(constant.sval->sval), TypeId::unknown));
    default: throw not_supported("a bit string");
  }
}

Expr ExpressionBinder::parameter(int number) {
  const std::vector<TypeId>* declared = binding_.view == nullptr ? binding_.state.declared_types : nullptr;
  if (declared != nullptr && number >= 1 && number <= max_parameters) {
    binding_.state.parameters_seen.insert(number);
    return b_.placeholder(number, number <= std::ssize(*declared) ? (*declared)[number - 1] : TypeId::unknown);
  }
  const std::vector<Expr>& arguments = binding_.state.arguments;
  if (binding_.view == nullptr && number >= 1 && number <= std::ssize(arguments)) return arguments[number - 1];
  if (number < 1 || number > std::ssize(binding_.parameters)) {
    throw SqlError(sqlstate::undefined_parameter, "there is no parameter ${}", number);
  }
  return b_.constant(binding_.parameters[number - 1]);
}

Expr ExpressionBinder::cast(const PgQuery__TypeCast& cast) {
  Type type = bind_type(*cast.type_name);
  const bool is_constructor = is_array(type.id) && cast.arg->node_case == PG_QUERY__NODE__NODE_A_ARRAY_EXPR;
  Expr value = is_constructor ? array(*cast.arg->a_array_expr, type) : bind(*cast.arg);
  bool is_literal = value.type().id == TypeId::unknown;
  return located(is_literal ? location_of(*cast.arg) : cast.location, [&] { return b_.cast(value, type); });
}

// All text is in byte order already.
Expr ExpressionBinder::collate(const PgQuery__CollateClause& clause) {
  const std::string name = builtin_name({clause.collname, clause.n_collname});
  if (name != "C" && name != "POSIX" && name != "ucs_basic" && name != "default")
    throw not_supported(fmt::format(R"(collation "{}")", name));
  const Expr value = bind(*clause.arg);
  const TypeCategory category = info(element_of(value.type().id)).category;
  if (category == TypeCategory::string || category == TypeCategory::unknown) return value;
  throw SqlError(sqlstate::datatype_mismatch, "collations are not supported by type {}", value.type().to_string());
}

Expr ExpressionBinder::conditional(ExprKind kind, Type type, std::vector<Expr> args) {
  if (calls_ != nullptr && columns_of(args).intersects(calls_->set_results()))
    throw not_supported("a set-returning function in CASE or COALESCE");
  return b_.special_form(kind, type, std::move(args));
}

Expr ExpressionBinder::connective(const PgQuery__BoolExpr& connective) {
  auto conditions = [&](std::string_view construct) {
    return map_to_vector(Nodes(connective.args, connective.n_args),
                         [&](const Node* arg) { return bind_as(*arg, TypeId::boolean, construct); });
  };
  if (connective.boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR) return b_.negation(conditions("NOT")[0]);
  // Not flattened yet, since a part may have to be recognised as a key of GROUP BY.
  bool is_and = connective.boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR;
  return b_.special_form(is_and ? ExprKind::conjunction : ExprKind::disjunction, TypeId::boolean,
                         conditions(is_and ? "AND" : "OR"));
}

Expr ExpressionBinder::case_when(const PgQuery__CaseExpr& choice) {
  std::optional<Expr> subject;
  if (choice.arg != nullptr) subject = typed(b_, bind(*choice.arg));
  if (subject && subject->is_volatile() && choice.n_args > 1) throw not_supported("a volatile operand of CASE");

  std::vector<Expr> conditions;
  // ELSE comes first, since it has the first say in the result's type.
  std::vector results{choice.defresult != nullptr ? bind(*choice.defresult) : b_.null(TypeId::unknown)};
  for (const Node* branch : Nodes(choice.args, choice.n_args)) {
    const Node& when = *branch->case_when->expr;
    conditions.push_back(subject ? b_.call("=", {*subject, bind(when)}) : bind_as(when, TypeId::boolean, "CASE/WHEN"));
    results.push_back(bind(*branch->case_when->result));
  }
  Type type = unify(b_, results, "CASE");

  std::vector<Expr> args;
  for (size_t i = 0; i < conditions.size(); ++i) args.insert(args.end(), {conditions[i], results[i + 1]});
  args.push_back(results[0]);
  return conditional(ExprKind::case_when, type, args);
}

Expr ExpressionBinder::keyword_function(const PgQuery__SQLValueFunction& function) {
  Expr now = b_.call("now", {});
  int decimals = std::min(function.typmod, 6);
  switch (function.op) {
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE: return b_.cast(now, TypeId::date);
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP_N:
      return b_.cast(now, {TypeId::timestamptz, decimals});
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP_N: return b_.cast(now, {TypeId::timestamp, decimals});
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIME:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIME_N: return b_.cast(now, {TypeId::time, decimals});
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIME:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIME_N: throw not_supported("CURRENT_TIME");
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_CATALOG: return b_.call("current_database", {});
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_SCHEMA: return b_.call("current_schema", {});
    default: return b_.call("current_user", {});
  }
}

}  // namespace tufa
