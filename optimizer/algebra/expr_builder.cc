#include "optimizer/algebra/expr_builder.h"

#include "core/datum.h"
#include "core/error.h"
#include "core/functions/resolution.h"
#include "core/keys.h"
#include "core/lists.h"
#include "core/polling.h"
#include "optimizer/algebra/table.h"

namespace tufa {
namespace {

// Nested BETWEENs share their operands, so a short text can spell a huge tree.
constexpr size_t max_expr_size = 1'000'000;

bool is_safe_divisor(const Value& divisor) {
  if (divisor.is_null()) return true;
  if (divisor.type().id == TypeId::numeric) return !divisor.get<Numeric>().is_zero();
  return divisor.integer() != 0 && divisor.integer() != -1;
}

bool extracts_a_date_field(const Function& function, std::span<const Expr> args) {
  if ((function.name != "extract" && function.name != "date_part") || args[0].as_constant() == nullptr ||
      args[0].is_null())
    return false;
  constexpr std::array<std::string_view, 7> fields{"year", "quarter", "month", "week", "day", "dow", "doy"};
  return datetime_types.contains(args[1].type().id) && contains(fields, args[0].as_constant()->get<Text>());
}

bool call_can_raise(const Function& function, std::span<const Expr> args) {
  const Value* second = args.size() == 2 ? args[1].as_constant() : nullptr;
  switch (function.raises) {
    case Raises::never: return false;
    case Raises::for_some_divisors: return second == nullptr || !is_safe_divisor(*second);
    case Raises::for_some_patterns: return second == nullptr || second->get<Text>().ends_with('\\');
    case Raises::sometimes: break;
  }
  return !extracts_a_date_field(function, args);
}

void derive_properties(Expr::Node& node) {
  node.hash = mix_hash(static_cast<uint64_t>(node.kind), static_cast<uint64_t>(node.column));
  if (node.kind == ExprKind::column) node.columns.add(node.column);
  if (node.kind == ExprKind::parameter) node.parameters.add(node.column);
  if (node.value) node.hash = mix_hash(node.hash, node.value->hash());
  if (node.function != nullptr) {
    node.hash = mix_hash(node.hash, std::hash<std::string>()(node.function->name));
    node.can_raise = call_can_raise(*node.function, node.args);
    node.is_volatile = node.function->is_volatile;
  }
  if (const Subquery* query = node.subquery) {
    node.hash = mix_hash(node.hash, static_cast<uint64_t>(query->name));
    node.can_raise =
        query->inside.can_raise || query->kind == Subquery::Kind::scalar || (query->value && query->value->can_raise());
    node.is_volatile = query->inside.is_volatile;
    node.has_subquery = true;
  }
  for (Expr arg : node.args) {
    node.hash = mix_hash(node.hash, arg.hash());
    node.columns |= arg.columns();
    node.parameters |= arg.parameters();
    node.has_subquery |= arg.has_subquery();
    node.size += arg.size();
    node.depth = std::max(node.depth, arg.depth() + 1);
    node.can_raise |= arg.can_raise();
    node.is_volatile |= arg.is_volatile();
  }
}

bool same_definition(const Expr::Node& a, const Expr::Node& b) {
  return std::tie(a.kind, a.type, a.args, a.column, a.value, a.function, a.subquery) ==
         std::tie(b.kind, b.type, b.args, b.column, b.value, b.function, b.subquery);
}

}  // namespace

Expr ExprBuilder::intern(Expr::Node node) {
  poll_cancellation();
  derive_properties(node);
  if (node.size > max_expr_size) throw SqlError(sqlstate::statement_too_complex, "expression is too large");
  for (auto [known, end] = nodes_by_hash_.equal_range(node.hash); known != end; ++known) {
    if (same_definition(*known->second, node)) return Expr(known->second);
  }
  const Expr::Node& added = nodes_.emplace_back(std::move(node));
  nodes_by_hash_.emplace(added.hash, &added);
  return Expr(&added);
}

Expr ExprBuilder::column(ColumnId column) {
  return intern({.kind = ExprKind::column, .type = columns_[column].type, .column = column});
}

Expr ExprBuilder::parameter(ColumnId parameter) {
  return intern({.kind = ExprKind::parameter, .type = columns_[parameter].type, .column = parameter});
}

Expr ExprBuilder::subquery(Subquery query, std::vector<Expr> args) {
  query.name = new_column({"subquery", TypeId::unknown});
  query.inside = Dependencies::of(query.rel);
  const Type type = query.kind == Subquery::Kind::scalar ? query.value->type() : TypeId::boolean;
  return intern({.kind = ExprKind::subquery,
                 .type = type,
                 .args = std::move(args),
                 .subquery = &subqueries_.emplace_back(std::move(query))});
}

Expr ExprBuilder::constant(Value value) {
  Type type = value.type();
  return intern({.kind = ExprKind::constant, .type = type, .value = std::move(value)});
}

Expr ExprBuilder::placeholder(int number, TypeId type) {
  static const Function unbound{
      .name = std::string(function_name::placeholder),
      .parameters = {TypeId::int4},
      .result = TypeId::any,
      .kernel = [](const Invocation& call) { return Column::nulls(call.result.id, call.rows); },
      .raises = Raises::never};
  const auto settled = placeholder_types_.find(number);
  return call(unbound, settled != placeholder_types_.end() ? settled->second : type, {constant(Value::of(number))});
}

Expr ExprBuilder::argument(size_t position, Type type) {
  static const Function unknown{
      .name = std::string(function_name::argument),
      .parameters = {TypeId::int4},
      .result = TypeId::any,
      .kernel = [](const Invocation&) -> Column { throw not_supported("here, a value that is known only later"); },
      .raises = Raises::never};
  return call(unknown, type, {constant(Value::of(static_cast<int32_t>(position)))});
}

Expr ExprBuilder::argument(Type type) {
  arguments_.emplace_back();
  return argument(arguments_.size() - 1, type);
}

Expr ExprBuilder::derived_argument(Expr call) {
  if (!contains(arguments_, call)) arguments_.emplace_back(call);
  return argument(std::ranges::find(arguments_, std::optional(call)) - arguments_.begin(), call.type());
}

size_t ExprBuilder::heap_bytes() const {
  constexpr size_t node_bytes = sizeof(Expr::Node) + 64;
  size_t bytes = columns_.size() * sizeof(ColumnInfo);
  for (const Expr::Node& node : nodes_)
    bytes += node_bytes + node.args.size() * sizeof(Expr) +
             (node.value ? Batch{1, {node.value->repeated(1)}}.heap_bytes() : 0);
  return bytes;
}

Expr ExprBuilder::settle_placeholder(Expr untyped, TypeId type) {
  const int number = untyped[0].as_constant()->get<int32_t>();
  const TypeId first = placeholder_types_.emplace(number, type).first->second;
  if (functions_.find_cast(first, type, Coercion::implicit) == nullptr) {
    throw SqlError(sqlstate::ambiguous_parameter, "inconsistent types deduced for parameter ${}", number)
        .with_detail(fmt::format("{} versus {}", info(first).sql_name, info(type).sql_name));
  }
  return cast(placeholder(number, first), type);
}

Expr ExprBuilder::call(const Function& function, Type type, std::vector<Expr> args) {
  return intern({.kind = ExprKind::call, .type = type, .args = std::move(args), .function = &function});
}

const Function& ExprBuilder::resolve(std::string_view name, std::vector<Expr>& args) {
  std::vector<TypeId> types = map_to_vector(args, [](Expr arg) { return arg.type().id; });
  const auto [function, parameters] = [&] {
    try {
      return resolve_call(functions_, name, types);
    } catch (SqlError& error) {
      for (const ColumnId column : columns_of(args).list()) {
        if (columns_[column].origin != nullptr && error.detail.empty()) error.detail = columns_[column].origin->remark;
      }
      throw;
    }
  }();
  while (args.size() < parameters.size()) {
    const std::optional<std::string>& literal =
        function.defaults.end()[std::ssize(args) - std::ssize(parameters)].literal;
    args.push_back(literal ? constant(Value::of(*literal, TypeId::unknown)) : null(TypeId::unknown));
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (args[i].type().id != parameters[i]) args[i] = cast(args[i], parameters[i]);
  }
  return function;
}

Type ExprBuilder::result_of(const Function& function, std::span<const Expr> args) {
  if (function.result != TypeId::record || function.fields.empty())
    return result_type(function, map_to_vector(args, &Expr::type));
  return record_type(map_to_vector(function.fields, [&](const Function::Field& field) {
    return std::pair(field.name, Type(field.type == TypeId::anyelement ? element_of(args[0].type().id) : field.type));
  }));
}

Expr ExprBuilder::call(std::string_view name, std::vector<Expr> args) {
  const Function& function = resolve(name, args);
  if (function.kernel == nullptr) throw SqlError(sqlstate::wrong_object_type, "{} is not a scalar function", name);
  const Type type = result_of(function, args);
  return call(function, type, std::move(args));
}

Type ExprBuilder::record_type(RecordShape shape) {
  const auto number = std::ranges::find(record_shapes_, shape) - record_shapes_.begin();
  if (number == std::ssize(record_shapes_)) record_shapes_.push_back(std::move(shape));
  return {TypeId::record, static_cast<int32_t>(number)};
}

Expr ExprBuilder::record(std::span<const Field> fields) {
  const ArrayValue names =
      ArrayValue::of(TypeId::text, map_to_vector(fields, [](const Field& field) { return Datum::of(field.name); }));
  std::vector args{constant(Value::of(names.pack(), array_of(TypeId::text)))};
  append_all(args, map_to_vector(fields, &Field::value));
  const Function& function = resolve(function_name::row, args);
  RecordShape shape;
  for (const Field& field : fields) shape.emplace_back(field.name, args[shape.size() + 1].type());
  return call(function, record_type(std::move(shape)), std::move(args));
}

std::optional<std::vector<Field>> ExprBuilder::fields_of(Expr record) {
  if (record.type().id != TypeId::record || record.type().modifier < 0) return std::nullopt;
  const Function& getter = *functions_.overloads(function_name::field)[0].function;
  std::vector<Field> fields;
  for (const auto& [name, type] : record_shapes_[record.type().modifier]) {
    const auto position = static_cast<int32_t>(fields.size());
    fields.push_back({name, record.is_call_to(function_name::row)
                                ? record[position + 1]
                                : call(getter, type, {record, constant(Value::of(position)), null(type)})});
  }
  return fields;
}

Expr ExprBuilder::cast(Expr expr, Type type, Coercion allowed) {
  if (expr.is_null() && expr.type().id == TypeId::unknown) return null(type);
  if (expr.type().id == TypeId::unknown) {
    expr = expr.is_call_to(function_name::placeholder)
               ? settle_placeholder(expr, type.id)
               : constant(Value::parse(type, expr.as_constant()->get<Text>(), environment_));
  }
  if (expr.type() == type) return expr;
  if (expr.type().id != type.id || !type.has_modifier()) {
    const Function* conversion = functions_.find_cast(expr.type().id, type.id, allowed);
    if (conversion == nullptr) {
      throw SqlError(sqlstate::cannot_coerce, "cannot cast type {} to {}", info(expr.type().id).sql_name,
                     info(type.id).sql_name);
    }
    expr = call(*conversion, type.has_records() ? type : type.id, {expr});
  }
  if (!type.has_modifier()) return expr;
  return call(*functions_.find_fit(type.id), type, {expr});
}

Expr ExprBuilder::connective(ExprKind kind, const std::vector<Expr>& conditions) {
  std::vector<Expr> args;
  for (Expr condition : conditions) {
    if (condition.kind() == kind) {
      append_all(args, condition.args());
    } else {
      args.push_back(condition);
    }
  }
  if (args.empty()) return boolean(kind == ExprKind::conjunction);
  return args.size() == 1 ? args[0] : special_form(kind, TypeId::boolean, std::move(args));
}

Expr ExprBuilder::special_form(ExprKind kind, Type type, std::vector<Expr> args) {
  return intern({.kind = kind, .type = type, .args = std::move(args)});
}

Expr ExprBuilder::with_args(Expr expr, std::vector<Expr> args) {
  if (args == expr.args()) return expr;
  if (expr.kind() == ExprKind::call) return call(expr.function(), expr.type(), std::move(args));
  if (const Subquery* query = expr.as_subquery()) {
    return intern({.kind = ExprKind::subquery, .type = expr.type(), .args = std::move(args), .subquery = query});
  }
  return special_form(expr.kind(), expr.type(), std::move(args));
}

Expr ExprBuilder::replace(Expr expr, const std::function<std::optional<Expr>(Expr)>& replacement) {
  if (std::optional<Expr> replaced = replacement(expr)) return *replaced;
  return with_args(expr, map_to_vector(expr.args(), [&](Expr arg) { return replace(arg, replacement); }));
}

Expr ExprBuilder::substitute(Expr expr, std::span<const Assignment> assignments) {
  return replace(expr, [&](Expr part) {
    auto found =
        std::ranges::find(assignments, part.as_column() ? part.as_column() : part.as_parameter(), &Assignment::column);
    return found == assignments.end() ? std::nullopt : std::optional(found->value);
  });
}

}  // namespace tufa
