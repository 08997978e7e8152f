#include "core/datum.h"
#include "core/functions/resolution.h"
#include "core/lists.h"
#include "optimizer/rules/simplify.h"
#include "sql/expression_binder.h"

// Operators, and the tests that SQL spells with keywords.

namespace tufa {
namespace {

void check_same_length(size_t left, size_t right) {
  if (left != right) throw SqlError(sqlstate::syntax_error, "unequal number of entries in row expressions");
}

std::vector<Expr> items_in(Builder& b, const Value& array) {
  return map_to_vector(ArrayValue::unpack(array.get<Text>()).items, [&](const Datum& item) {
    Vector single(item.type);
    item.append_to(single);
    return b.constant(Value(array.type().element(), Column(std::move(single)), 0));
  });
}

}  // namespace

ExpressionBinder::Operand ExpressionBinder::operand(const Node& node) {
  if (node.node_case != PG_QUERY__NODE__NODE_ROW_EXPR) return {{bind(node)}};
  return {map_to_vector(bind_list({node.row_expr->args, node.row_expr->n_args}), &Field::value), true};
}

Expr ExpressionBinder::value_of(const Operand& operand) {
  if (!operand.is_row) return operand.items[0];
  size_t number = 0;
  return b_.record(map_to_vector(operand.items, [&](Expr item) { return Field{fmt::format("f{}", ++number), item}; }));
}

Expr ExpressionBinder::operation(const PgQuery__AExpr& operation) {
  std::string name = builtin_name({operation.name, operation.n_name});
  if (operation.lexpr == nullptr) return apply_operator(name, {bind(*operation.rexpr)});
  const Operand left = operand(*operation.lexpr);
  const Node& right = *operation.rexpr;
  auto negated_if = [&](bool negated, Expr condition) { return negated ? b_.negation(condition) : condition; };
  switch (operation.kind) {
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT: return distinctness(left, operand(right), true);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT: return distinctness(left, operand(right), false);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF: return null_if(value_of(left), bind(right));
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ANY: return quantified(name, value_of(left), bind(right), false);
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ALL: return quantified(name, value_of(left), bind(right), true);
    case PG_QUERY__A__EXPR__KIND__AEXPR_IN:
      return negated_if(
          name == "<>",
          left.is_row ? b_.disjunction(map_to_vector(
                            items_of(right), [&](const Node* item) { return compare("=", left, operand(*item)); }))
                      : in_list(left.items[0], bind_all(items_of(right))));
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN_SYM:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN_SYM:
      return negated_if(name.starts_with("NOT"), between(left, items_of(right), name.ends_with("SYMMETRIC")));
    default: break;
  }
  if (left.is_row && right.node_case == PG_QUERY__NODE__NODE_SUB_LINK &&
      right.sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK) {
    return compare_with_subquery(name, left, *right.sub_link);
  }
  const Operand other = operand(right);
  try {
    return compare(name, left, other);
  } catch (SqlError& error) {
    if (error.state.error_class() != sqlstate::data_exception.error_class()) throw;
    throw std::move(error).at(location_of(value_of(left).type().id == TypeId::unknown ? *operation.lexpr : right));
  }
}

Expr ExpressionBinder::compare(std::string_view name, const Operand& left, const Operand& right) {
  if (!left.is_row || !right.is_row) return apply_operator(name, {value_of(left), value_of(right)});
  check_same_length(left.items.size(), right.items.size());
  if (left.items.empty()) throw not_supported("a comparison of rows of zero length");
  auto test = [&](std::string_view how, size_t i) { return apply_operator(how, {left.items[i], right.items[i]}); };
  Expr result = test(name, left.items.size() - 1);
  if (left.items.size() > 1 && !result.is_comparison())
    throw not_supported(fmt::format("operator {} between rows", name));
  for (size_t i = left.items.size() - 1; i-- > 0;) {
    result = name == "="    ? b_.conjunction({test(name, i), result})
             : name == "<>" ? b_.disjunction({test(name, i), result})
                            : b_.disjunction({test(name.substr(0, 1), i), b_.conjunction({test("=", i), result})});
  }
  return result;
}

Expr ExpressionBinder::apply_operator(std::string_view name, std::vector<Expr> args) {
  if (name.starts_with("!~")) return b_.negation(apply_operator(name.substr(1), std::move(args)));
  check_implemented(b_.functions(), name);
  Expr result = b_.call(name, std::move(args));
  if (result.is_comparison()) check_comparable(result[0].type());
  return result;
}

Expr ExpressionBinder::distinctness(const Operand& left, const Operand& right, bool distinct) {
  if (left.is_row && right.is_row) {
    check_same_length(left.items.size(), right.items.size());
    size_t i = 0;
    return b_.connective(
        distinct ? ExprKind::disjunction : ExprKind::conjunction,
        map_to_vector(left.items, [&](Expr item) { return distinctness({{item}}, {{right.items[i++]}}, distinct); }));
  }
  std::vector args{value_of(left), value_of(right)};
  for (size_t i = 0; i < 2; ++i) {
    if (args[i].is_null())
      return b_.call(distinct ? function_name::is_not_null : function_name::is_null, {args[1 - i]});
  }
  b_.resolve("=", args);
  return b_.call(distinct ? function_name::is_distinct : function_name::is_not_distinct, args);
}

Expr ExpressionBinder::between(const Operand& value, Nodes bounds, bool symmetric) {
  auto within = [&](const Operand& low, const Operand& high) {
    return b_.conjunction({compare(">=", value, low), compare("<=", value, high)});
  };
  const std::vector<Operand> limits = map_to_vector(bounds, [&](const Node* bound) { return operand(*bound); });
  return symmetric ? b_.disjunction({within(limits[0], limits[1]), within(limits[1], limits[0])})
                   : within(limits[0], limits[1]);
}

// As in PostgreSQL, the items that read no column are brought to one type if they have one. The rest are compared one
// by one.
Expr ExpressionBinder::in_list(Expr value, const std::vector<Expr>& items) {
  std::vector<Expr> fixed{value};
  std::vector<Expr> others;
  for (Expr item : items) (item.is_fixed() ? fixed : others).push_back(item);

  std::vector<Expr> tests;
  std::optional<Type> type = find_common_type(b_.functions(), map_to_vector(fixed, &Expr::type));
  if (type && fixed.size() > 2) {
    std::vector sample{value, b_.null(type->id)};
    b_.resolve("=", sample);
    const TypeId compared_as = sample[1].type().id;
    for (Expr& item : std::span(fixed).subspan(1)) item = b_.cast(b_.cast(item, type->id), compared_as);
    fixed[0] = sample[0];
    tests.push_back(b_.special_form(ExprKind::in_list, TypeId::boolean, fixed));
  } else {
    others.insert(others.begin(), fixed.begin() + 1, fixed.end());
  }
  for (Expr item : others) tests.push_back(b_.call("=", {value, item}));
  return b_.disjunction(tests);
}

// The items of a constant array are spelt out, so that a source can be sent them.
Expr ExpressionBinder::quantified(const std::string& name, Expr value, Expr array, bool for_all) {
  if (array.type().id == TypeId::unknown) {
    Expr sample = apply_operator(name, {value, b_.null(TypeId::unknown)});
    array = b_.cast(array, array_of((name.starts_with("!~") ? sample[0] : sample)[1].type().id));
  }
  array = vector_as_array(b_, array);
  if (!is_array(array.type().id))
    throw SqlError(sqlstate::wrong_object_type, "op ANY/ALL (array) requires array on right side");
  const Expr sample = apply_operator(name, {value, b_.null(array.type().element())});
  if (sample.type().id != TypeId::boolean)
    throw SqlError(sqlstate::wrong_object_type, "op ANY/ALL (array) requires operator to yield boolean");

  if (const Value* known = simplify(b_, array).as_constant(); known != nullptr && !value.is_volatile()) {
    if (known->is_null()) return b_.null(TypeId::boolean);
    const std::vector<Expr> items = items_in(b_, *known);
    if (name == (for_all ? "<>" : "=")) return for_all ? b_.negation(in_list(value, items)) : in_list(value, items);
    return b_.connective(for_all ? ExprKind::conjunction : ExprKind::disjunction, map_to_vector(items, [&](Expr item) {
                           return apply_operator(name, {value, item});
                         }));
  }
  if (sample.is_comparison()) {
    return b_.call(name + std::string(for_all ? function_name::all : function_name::any),
                   {sample[0], b_.cast(array, sample[1].type().array().id)});
  }
  Correlation border(*this);
  std::vector args{border.capture(array)};
  const SetCall items{b_.new_column({"item", array.type().element()}), &b_.resolve("unnest", args), args};
  const Expr test = apply_operator(name, {border.capture(typed(b_, value)), b_.column(items.column)});
  const Expr found =
      border.close(Subquery::Kind::any, b_.make(Expand{b_.one_row(), {items}}), for_all ? b_.negation(test) : test);
  return b_.special_form(
      ExprKind::case_when, TypeId::boolean,
      {b_.call(function_name::is_not_null, {array}), for_all ? b_.negation(found) : found, b_.null(TypeId::boolean)});
}

Expr ExpressionBinder::null_if(Expr value, Expr other) {
  if (value.is_volatile()) throw not_supported("a volatile operand of NULLIF");
  Expr equal = b_.call("=", {value, other});
  // PostgreSQL has comparisons across the types of these families, and so casts neither side.
  bool keeps_type = std::ranges::any_of(std::array{integer_types, float_types, datetime_types}, [&](TypeSet family) {
    return family.contains(value.type().id) && family.contains(equal[0].type().id);
  });
  Expr result = keeps_type ? value : equal[0];
  return b_.special_form(ExprKind::case_when, result.type(), {equal, b_.null(result.type()), result});
}

// A record is NULL if all its fields are, and NOT NULL if none is.
Expr ExpressionBinder::null_test(const PgQuery__NullTest& test) {
  const bool wants_null = test.nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NULL;
  const Operand tested = operand(*test.arg);
  if (!tested.is_row && tested.items[0].type().id == TypeId::record)
    return b_.call(function_name::null_fields, {tested.items[0], b_.boolean(wants_null)});
  return b_.conjunction(map_to_vector(tested.items, [&](Expr item) {
    // In `$1 IS NULL OR id = $1`, only the second use says what the type is.
    if (item.is_call_to(function_name::placeholder)) item = b_.null(TypeId::text);
    return b_.call(wants_null ? function_name::is_null : function_name::is_not_null, {item});
  }));
}

Expr ExpressionBinder::truth_test(const PgQuery__BooleanTest& test) {
  auto is = [&](std::string_view construct, Expr truth) {
    return distinctness({{bind_as(*test.arg, TypeId::boolean, construct)}}, {{truth}}, construct.starts_with("IS NOT"));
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

}  // namespace tufa
