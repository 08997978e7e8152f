#include "sql/expression_binder.h"

#include <charconv>

#include "core/functions/resolution.h"
#include "core/lists.h"
#include "sql/builtin_names.h"

namespace tufa {
namespace {

/// A number with no point is the smallest of integer, bigint and numeric that holds it.
Value number_from(std::string_view text) {
  int64_t whole = 0;
  auto [end, failure] = std::from_chars(text.begin(), text.end(), whole);
  if (failure != std::errc() || end != text.end()) return Value::of(Numeric::parse(text));
  return std::in_range<int32_t>(whole) ? Value::of(static_cast<int32_t>(whole)) : Value::of(whole);
}

/// For an operand that is written once and evaluated several times.
Expr repeatable(Expr operand, std::string_view construct) {
  if (operand.is_volatile()) throw not_supported(fmt::format("a volatile operand of {}", construct));
  return operand;
}

Nodes items_of(const Node& list) { return {list.list->items, list.list->n_items}; }

void check_implemented(const Functions& functions, std::string_view name) {
  if (functions.overloads(name).empty() && postgres_has_function_or_operator(name)) {
    throw not_supported(fmt::format("{} {}", is_operator_name(name) ? "operator" : "function", name));
  }
}

}  // namespace

Type unify(Builder& b, std::span<Expr> values, std::string_view construct) {
  Type type = common_type(b.functions(), map_to_vector(values, &Expr::type), construct);
  for (Expr& value : values) value = b.cast(value, type, Coercion::implicit);
  return type;
}

Expr typed(Builder& b, Expr value) { return value.type().id == TypeId::unknown ? b.cast(value, TypeId::text) : value; }

std::vector<Identifier> Binding::name_of(const PgQuery__ColumnRef& reference) const {
  if (reference.n_fields > 4) throw SqlError(sqlstate::syntax_error, "improper qualified name (too many dotted names)");
  std::vector<Identifier> parts;
  for (const Node* part : Nodes(reference.fields, reference.n_fields)) {
    if (part->node_case != PG_QUERY__NODE__NODE_STRING) break;
    parts.push_back({part->string->sval, tree.is_quoted(reference.location, parts.size())});
  }
  return parts;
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
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION: return current_time(*node.sqlvalue_function);
    case PG_QUERY__NODE__NODE_GROUPING_FUNC: return grouping(*node.grouping_func);
    case PG_QUERY__NODE__NODE_FUNC_CALL: return function_call(*node.func_call);
    case PG_QUERY__NODE__NODE_COALESCE_EXPR: {
      std::vector<Expr> choices = bind_all({node.coalesce_expr->args, node.coalesce_expr->n_args});
      Type type = unify(b_, choices, "COALESCE");
      return b_.special_form(ExprKind::coalesce, type, choices);
    }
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
  if (number < 1 || number > std::ssize(binding_.parameters)) {
    throw SqlError(sqlstate::undefined_parameter, "there is no parameter ${}", number);
  }
  return b_.constant(binding_.parameters[number - 1]);
}

Expr ExpressionBinder::column(const PgQuery__ColumnRef& reference) {
  std::vector<Identifier> name = binding_.name_of(reference);
  if (name.size() < reference.n_fields) throw not_supported("a whole row as a value");
  Expr value = scope_.field(name).value;
  if (aggregates_ != nullptr) {
    for (ColumnId column : value.columns().list()) aggregates_->plain_references.emplace(column, reference.location);
  }
  return value;
}

Expr ExpressionBinder::cast(const PgQuery__TypeCast& cast) {
  Type type = bind_type(*cast.type_name);
  Expr value = bind(*cast.arg);
  bool is_literal = value.type().id == TypeId::unknown;
  return located(is_literal ? location_of(*cast.arg) : cast.location, [&] { return b_.cast(value, type); });
}

Expr ExpressionBinder::operation(const PgQuery__AExpr& operation) {
  std::string name = builtin_name({operation.name, operation.n_name});
  if (operation.lexpr == nullptr) return apply_operator(name, {bind(*operation.rexpr)});
  Expr left = bind(*operation.lexpr);
  const Node& right = *operation.rexpr;
  auto negated_if = [&](bool negated, Expr condition) { return negated ? b_.negation(condition) : condition; };
  switch (operation.kind) {
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP:
    case PG_QUERY__A__EXPR__KIND__AEXPR_LIKE:
    case PG_QUERY__A__EXPR__KIND__AEXPR_ILIKE: break;
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT: return distinctness(left, bind(right), true);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT: return distinctness(left, bind(right), false);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF: return null_if(left, bind(right));
    case PG_QUERY__A__EXPR__KIND__AEXPR_IN: return negated_if(name == "<>", in_list(left, items_of(right)));
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN_SYM:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN_SYM:
      return negated_if(name.starts_with("NOT"), between(left, items_of(right), name.ends_with("SYMMETRIC")));
    case PG_QUERY__A__EXPR__KIND__AEXPR_SIMILAR: throw not_supported("SIMILAR TO");
    default: throw not_supported("ANY or ALL");
  }
  Expr right_value = bind(right);
  try {
    return apply_operator(name, {left, right_value});
  } catch (SqlError& error) {
    if (error.state.error_class() != sqlstate::data_exception.error_class()) throw;
    throw std::move(error).at(location_of(left.type().id == TypeId::unknown ? *operation.lexpr : right));
  }
}

Expr ExpressionBinder::apply_operator(std::string_view name, std::vector<Expr> args) {
  if (name.starts_with("!~~")) return b_.negation(apply_operator(name.substr(1), std::move(args)));
  check_implemented(b_.functions(), name);
  return b_.call(name, std::move(args));
}

Expr ExpressionBinder::distinctness(Expr left, Expr right, bool distinct) {
  std::vector args{left, right};
  b_.resolve("=", args);
  return b_.call(distinct ? function_name::is_distinct : function_name::is_not_distinct, args);
}

Expr ExpressionBinder::between(Expr value, Nodes bounds, bool symmetric) {
  auto within = [&](Expr low, Expr high) {
    return b_.conjunction({b_.call(">=", {value, low}), b_.call("<=", {value, high})});
  };
  std::vector<Expr> limits = bind_all(bounds);
  return symmetric ? b_.disjunction({within(limits[0], limits[1]), within(limits[1], limits[0])})
                   : within(limits[0], limits[1]);
}

// As in PostgreSQL, the items that read no column are brought to one type if they have one. The rest are compared one
// by one.
Expr ExpressionBinder::in_list(Expr value, Nodes items) {
  std::vector<Expr> fixed{value};
  std::vector<Expr> others;
  for (Expr item : bind_all(items)) (item.columns().empty() && !item.is_volatile() ? fixed : others).push_back(item);

  std::vector<Expr> tests;
  std::optional<Type> type = find_common_type(b_.functions(), map_to_vector(fixed, &Expr::type));
  if (type && fixed.size() > 2) {
    std::vector sample{value, b_.null(type->id)};
    TypeId compared_as = b_.resolve("=", sample).parameters[1];
    for (Expr& item : std::span(fixed).subspan(1)) item = b_.cast(b_.cast(item, type->id), compared_as);
    fixed[0] = sample[0];
    tests.push_back(b_.special_form(ExprKind::in_list, TypeId::boolean, fixed));
  } else {
    others.insert(others.begin(), fixed.begin() + 1, fixed.end());
  }
  for (Expr item : others) tests.push_back(b_.call("=", {value, item}));
  return b_.disjunction(tests);
}

Expr ExpressionBinder::null_if(Expr value, Expr other) {
  Expr equal = b_.call("=", {repeatable(value, "NULLIF"), other});
  // PostgreSQL has comparisons across the types of these families, and so casts neither side.
  bool keeps_type = std::ranges::any_of(std::array{integer_types, float_types, datetime_types}, [&](TypeSet family) {
    return family.contains(value.type().id) && family.contains(equal[0].type().id);
  });
  Expr result = keeps_type ? value : equal[0];
  return b_.special_form(ExprKind::case_when, result.type(), {equal, b_.null(result.type()), result});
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

Expr ExpressionBinder::null_test(const PgQuery__NullTest& test) {
  bool wants_null = test.nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NULL;
  return b_.call(wants_null ? function_name::is_null : function_name::is_not_null, {bind(*test.arg)});
}

Expr ExpressionBinder::truth_test(const PgQuery__BooleanTest& test) {
  auto is = [&](std::string_view construct, Expr truth) {
    return distinctness(bind_as(*test.arg, TypeId::boolean, construct), truth, construct.starts_with("IS NOT"));
  };
  switch (test.booltesttype) {
    case PG_QUERY__BOOL_TEST_TYPE__IS_TRUE: return is("IS TRUE", b_.boolean(true));
    case PG_QUERY__BOOL_TEST_TYPE__IS_NOT_TRUE: return is("IS NOT TRUE", b_.boolean(true));
    case PG_QUERY__BOOL_TEST_TYPE__IS_FALSE: return is("IS FALSE", b_.boolean(false));
    case PG_QUERY__BOOL_TEST_TYPE__IS_NOT_FALSE: return is("IS NOT FALSE", b_.boolean(false));
    case PG_QUERY__BOOL_TEST_TYPE__IS_UNKNOWN: return is("IS UNKNOWN", b_.null(TypeId::boolean));
    default: return is("IS NOT UNKNOWN", b_.null(TypeId::boolean));
  }
}

Expr ExpressionBinder::case_when(const PgQuery__CaseExpr& choice) {
  std::optional<Expr> subject;
  if (choice.arg != nullptr) subject = repeatable(typed(b_, bind(*choice.arg)), "CASE");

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
  return b_.special_form(ExprKind::case_when, type, args);
}

Expr ExpressionBinder::current_time(const PgQuery__SQLValueFunction& function) {
  Expr now = b_.call("now", {});
  int decimals = std::min(function.typmod, 6);
  switch (function.op) {
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE: return b_.cast(now, TypeId::date);
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP_N:
      return b_.cast(now, {TypeId::timestamptz, decimals});
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP_N: return b_.cast(now, {TypeId::timestamp, decimals});
    default: throw not_supported(to_upper(binding_.tree.token_at(function.location)));
  }
}

Expr ExpressionBinder::grouping(const PgQuery__GroupingFunc& call) {
  constexpr size_t bits_in_an_integer = 31;
  if (aggregates_ == nullptr)
    throw SqlError(sqlstate::grouping_error, "grouping operations are not allowed in {}", clause_);
  if (call.n_args > bits_in_an_integer)
    throw SqlError(sqlstate::too_many_arguments, "GROUPING must have fewer than 32 arguments");
  std::vector<Expr> args = ExpressionBinder(binding_, scope_, "GROUPING").bind_all({call.args, call.n_args});
  for (const auto& [column, earlier] : aggregates_->groupings) {
    if (earlier == args) return b_.column(column);
  }
  return b_.column(aggregates_->groupings.emplace(b_.new_column({"grouping", TypeId::int4}), args).first->first);
}

Expr ExpressionBinder::function_call(const PgQuery__FuncCall& call) {
  std::string name = builtin_name({call.funcname, call.n_funcname});
  if (call.over != nullptr) throw not_supported("a window function");
  if (call.func_variadic != 0) throw not_supported("VARIADIC");
  check_implemented(b_.functions(), name);
  auto overloads = b_.functions().overloads(name);
  if (!overloads.empty() && overloads[0].function->is_aggregate()) return aggregate_call(name, call);
  if (call.agg_star != 0 || call.agg_distinct != 0 || call.agg_filter != nullptr || call.n_agg_order > 0) {
    throw SqlError(sqlstate::wrong_object_type, "{} is not an aggregate function", name);
  }
  std::vector<Expr> args = bind_all({call.args, call.n_args});
  std::optional<TypeId> type = type_named(name);
  return type && type != TypeId::unknown && args.size() == 1 ? b_.cast(args[0], *type) : b_.call(name, args);
}

Expr ExpressionBinder::aggregate_call(const std::string& name, const PgQuery__FuncCall& call) {
  if (aggregates_ == nullptr)
    throw SqlError(sqlstate::grouping_error, "aggregate functions are not allowed in {}", clause_);
  if (call.n_agg_order > 0) throw not_supported("ORDER BY in an aggregate");

  AggregateCall bound{.distinct = call.agg_distinct != 0};
  bound.args = ExpressionBinder(binding_, scope_, "the argument of an aggregate").bind_all({call.args, call.n_args});
  bound.function = &b_.resolve(name, bound.args);
  if (bound.args.empty() && call.agg_star == 0) {
    throw SqlError(sqlstate::wrong_object_type, "{}(*) must be used to call a parameterless aggregate function", name);
  }
  if (call.agg_filter != nullptr)
    bound.filter = ExpressionBinder(binding_, scope_, "FILTER").bind_condition(*call.agg_filter);

  for (const AggregateCall& earlier : aggregates_->calls) {
    bound.column = earlier.column;
    if (bound == earlier) return b_.column(earlier.column);
  }
  bound.column = b_.new_column({name, bound.function->result});
  return b_.column(aggregates_->calls.emplace_back(std::move(bound)).column);
}

}  // namespace tufa
