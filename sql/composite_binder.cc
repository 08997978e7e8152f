#include "core/datum.h"
#include "core/lists.h"
#include "sql/expression_binder.h"

// Arrays and records: their constructors, subscripts and fields.

namespace tufa {

Expr vector_as_array(Builder& b, Expr value) {
  const TypeId type = value.type().id;
  return as_array(type) == type ? value : b.cast(value, as_array(type));
}

Expr ExpressionBinder::array(const PgQuery__AArrayExpr& array, std::optional<Type> target) {
  std::vector<Expr> items = map_to_vector(Nodes(array.elements, array.n_elements), [&](const Node* item) {
    return item->node_case == PG_QUERY__NODE__NODE_A_ARRAY_EXPR ? this->array(*item->a_array_expr, target)
                                                                : bind(*item);
  });
  if (items.empty()) {
    if (target) return b_.constant(Value::of(ArrayValue{element_of(target->id)}.pack(), target->id));
    throw SqlError(sqlstate::indeterminate_datatype, "cannot determine type of empty array")
        .with_hint("Explicitly cast to the desired type, for example ARRAY[]::integer[].")
        .at(array.location);
  }
  const bool is_stack = std::ranges::any_of(items, [](Expr item) { return is_array(item.type().id); });
  if (!target) unify(b_, items, "ARRAY");
  for (Expr& item : items) item = target ? b_.cast(item, is_stack ? target->id : element_of(target->id)) : item;
  return b_.call(is_stack ? function_name::stacked_array : function_name::array, items);
}

Expr ExpressionBinder::row(const PgQuery__RowExpr& row) {
  std::vector<Field> fields = bind_list({row.args, row.n_args});
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = fmt::format("f{}", i + 1);
  return b_.record(fields);
}

std::vector<Field> ExpressionBinder::fields_of(Expr value) {
  if (std::optional<std::vector<Field>> fields = b_.fields_of(value)) return *fields;
  if (value.type().id == TypeId::record) throw not_supported("a field of a record whose type varies");
  throw SqlError(sqlstate::wrong_object_type, "type {} is not a composite type", value.type().to_string());
}

Expr ExpressionBinder::indirection(const Node& base, Nodes steps) {
  Expr value = bind(base);
  while (!steps.empty()) {
    const size_t subscripts =
        std::ranges::find_if(steps,
                             [](const Node* step) { return step->node_case != PG_QUERY__NODE__NODE_A_INDICES; }) -
        steps.begin();
    if (subscripts > 0) {
      value = located(location_of(base), [&] { return subscript(value, steps.first(subscripts)); });
    } else if (steps[0]->node_case == PG_QUERY__NODE__NODE_STRING) {
      const std::string name = steps[0]->string->sval;
      const std::vector<Field> fields = fields_of(value);
      const std::vector<size_t> found = find_fields(fields, {name});
      if (found.empty()) {
        throw SqlError(sqlstate::undefined_column, R"(could not identify column "{}" in record data type)", name)
            .with_hint(suggest(name, map_to_vector(fields, &Field::name)))
            .at(location_of(base));
      }
      value = fields[found[0]].value;
    }
    steps = steps.subspan(std::max<size_t>(subscripts, 1));
  }
  return value;
}

Expr ExpressionBinder::subscript(Expr value, Nodes subscripts) {
  const bool is_slice =
      std::ranges::any_of(subscripts, [](const Node* each) { return each->a_indices->is_slice != 0; });
  if (value.type().id == TypeId::jsonb && !is_slice) {
    const std::vector<Expr> path = map_to_vector(
        subscripts, [&](const Node* each) { return b_.cast(bind(*each->a_indices->uidx), TypeId::text); });
    return b_.call("#>", {value, b_.call(function_name::array, path)});
  }
  if (value.type().id == TypeId::name && !is_slice && subscripts.size() == 1) {  // Its bytes count from 0.
    const Expr one = b_.constant(Value::of(1));
    const Expr place = b_.call("+", {bind_as(*subscripts[0]->a_indices->uidx, TypeId::int4, "a subscript"), one});
    return b_.cast(b_.call("substr", {value, place, one}), TypeId::internal_char);
  }
  value = vector_as_array(b_, value);
  if (!is_array(value.type().id))
    throw SqlError(sqlstate::datatype_mismatch, "cannot {} type {}", is_slice ? "slice" : "subscript",
                   value.type().to_string());
  auto bound = [&](const Node* node, int32_t otherwise) {
    return node != nullptr ? bind_as(*node, TypeId::int4, "a subscript") : b_.constant(Value::of(otherwise));
  };
  std::vector args{value};
  for (const Node* each : subscripts) {
    if (is_slice) args.push_back(bound(each->a_indices->lidx, each->a_indices->is_slice != 0 ? INT32_MIN : 1));
    args.push_back(bound(each->a_indices->uidx, INT32_MAX));
  }
  return b_.call(is_slice ? function_name::slice : function_name::subscript, args);
}

}  // namespace tufa
