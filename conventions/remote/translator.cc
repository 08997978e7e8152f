#include "conventions/remote/translator.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {
namespace {

bool is_connective(Expr expr) { return expr.kind() == ExprKind::conjunction || expr.kind() == ExprKind::disjunction; }

std::string_view separator_of(Expr connective) { return connective.kind() == ExprKind::conjunction ? " AND " : " OR "; }

bool lists(std::string_view names, std::string_view name) {
  for (size_t end = 0; end != std::string_view::npos; names.remove_prefix(std::min(end + 2, names.size()))) {
    end = names.find(", ");
    if (names.substr(0, end) == name) return true;
  }
  return false;
}

bool fits(const Translation& row, std::string_view function, const Call& call) {
  auto has_type = [&](const Operand& arg) { return row.types.contains(arg.type.id); };
  if (call.args.empty() || !lists(row.functions, function)) return false;
  if (!(function == "CASE"           ? row.types.contains(call.result.id)
        : is_operator_name(function) ? std::ranges::all_of(call.args, has_type)
                                     : has_type(call.args[0]))) {
    return false;
  }
  auto mentions = [&](std::string_view placeholder) { return row.sql.find(placeholder) != std::string::npos; };
  const bool takes_any_number = mentions("{all}") || mentions("{rest}") || mentions("{branches}") ||
                                row.own != nullptr || row.fidelity == Fidelity::refused;
  const bool takes_two = mentions("{1}") || mentions("{bare1}");
  return (takes_two ? call.args.size() == 2 : takes_any_number || call.args.size() == 1) &&
         (!mentions("{bare}") || call.args[0].column != nullptr) &&
         (!mentions("{bare1}") || call.args[1].column != nullptr) &&
         (row.only_if.holds == nullptr || row.only_if.holds(call));
}

// With no length, "character" would mean one of them.
std::string name_of(Type type) { return type.has_modifier() ? type.to_string() : std::string(info(type.id).name); }

std::string branches_of(std::span<const Operand> args) {
  std::string text;
  for (; args.size() > 1; args = args.subspan(2)) text += fmt::format("WHEN {} THEN {} ", args[0].sql, args[1].sql);
  return args.empty() ? text : text + "ELSE " + args[0].sql;
}

std::string fill(const Translation& row, std::string_view function, const Call& call) {
  std::span args = call.args;
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (size_t i = 0; i < std::min<size_t>(args.size(), 2); ++i) values.push_back(args[i].sql);
  values.push_back(fmt::arg("all", join(args, ", ", &Operand::sql)));
  values.push_back(fmt::arg("rest", join(args.subspan(1), ", ", &Operand::sql)));
  values.push_back(fmt::arg("branches", function == "CASE" ? branches_of(args) : ""));
  values.push_back(fmt::arg("bare", args[0].bare));
  values.push_back(fmt::arg("f", std::string(function)));
  values.push_back(fmt::arg("bare1", args.size() > 1 ? args[1].bare : ""));
  values.push_back(fmt::arg("type", name_of(call.result)));
  values.push_back(fmt::arg("type0", name_of(args[0].type.id)));
  values.push_back(fmt::arg("own", row.own != nullptr ? row.own(call) : ""));
  return fmt::vformat(row.sql, values);
}

bool has_only_ascii_constants(Expr expr) {
  const Value* value = expr.as_constant();
  return value != nullptr ? value->is_null() || is_ascii(value->to_string())
                          : std::ranges::all_of(expr.args(), has_only_ascii_constants);
}

}  // namespace

std::string_view function_of(Expr expr) {
  if (expr.kind() == ExprKind::call) return expr.function().name;
  return expr.kind() == ExprKind::in_list ? "IN" : expr.kind() == ExprKind::coalesce ? "COALESCE" : "CASE";
}

bool raises_itself(Expr expr) {
  return expr.can_raise() && expr.kind() == ExprKind::call && expr.function().raises != Raises::never;
}

Translator Translator::over(Rel rel) && {
  if (dialect().has_fixed_decimals()) digits_.learn(rel);
  return std::move(*this);
}

bool Translator::needs_digits(Type type) const {
  return type.id == TypeId::numeric && dialect().has_fixed_decimals() && is_for_execution();
}

// A source folds constants before it looks at a row.
bool Translator::may_send(Expr expr) const {
  if (!is_for_execution()) return true;
  if (expr.is_volatile() || expr.depth() > dialect().max_depth()) return false;
  if (is_connective(expr) && expr.args().size() > dialect().max_terms()) return false;
  return !expr.can_raise() || !expr.is_fixed();
}

std::optional<Operand> Translator::column(ColumnId id) const {
  const ColumnInfo& about = columns_[id];
  const TableColumn* origin = origin_of(id);
  Operand value{.type = about.type,
                .sql = text_of(id),
                .is_shipped = origin != about.origin,
                .is_only_printed = !is_for_execution(),
                .digits = digits_.of(id)};
  if (needs_digits(about.type) && !(value.digits && value.digits->fits_fixed_size())) return std::nullopt;
  if (origin == nullptr) return value;
  std::optional<std::string> sql = dialect().value_of(*origin, text_of(id));
  if (!sql) return std::nullopt;
  value.bare = std::exchange(value.sql, *sql);
  value.column = origin;
  value.is_regrouped = regrouped_.contains(id);
  value.may_be_null = origin->nullable || padded_.contains(id);
  return value;
}

std::optional<std::string> Translator::group_key(ColumnId id) const {
  std::optional<Operand> value = column(id);
  return value ? dialect().group_key(*value) : std::nullopt;
}

bool Translator::can_group(const ColumnSet& keys) const {
  const ColumnList ids = keys.list();
  return std::ranges::all_of(ids, [&](ColumnId id) { return group_key(id).has_value(); }) &&
         dialect().has_room_for(map_to_vector(ids, [&](ColumnId id) { return *column(id); }));
}

Call Translator::call_of(Expr expr, std::span<const Operand> args) const {
  return {args,
          expr.type(),
          raises_itself(expr) && is_for_execution(),
          target_.is_in_utc,
          digits_.of(expr),
          is_in_aggregate_};
}

std::optional<Operand> Translator::operand(Expr expr) const {
  if (std::optional<ColumnId> id = expr.as_column()) return column(*id);
  Operand result{.type = expr.type(),
                 .constant = expr.as_constant(),
                 .is_only_printed = !is_for_execution(),
                 .digits = digits_.of(expr)};
  if (needs_digits(expr.type()) && !result.digits && !expr.is_null()) return std::nullopt;
  std::optional<std::string> sql;
  if (result.constant != nullptr) {
    sql = dialect().literal(*result.constant);
  } else if (const std::optional<size_t> position = expr.as_argument()) {
    if (dialect().has_parameters()) sql = fmt::format("${}", *position + 1);
    result.is_argument = true;
  } else if (std::optional<ColumnId> parameter = expr.as_parameter()) {
    if (texts_.contains(*parameter)) sql = text_of(*parameter);
  } else if (std::optional<std::vector<Operand>> args = may_send(expr) ? operands(expr.args()) : std::nullopt) {
    sql = expr.as_subquery() != nullptr ? say_subquery_(*this, *expr.as_subquery(), *args)
          : is_connective(expr)         ? connective_value(expr, *args)
                                        : translate(function_of(expr), call_of(expr, *args), Fidelity::exact);
    if (sql) sql = "(" + *sql + ")";
  }
  if (!sql) return std::nullopt;
  result.sql = std::move(*sql);
  return result;
}

// A source evaluates the parts in any order, unless they are in a CASE. That doubles the text at each level.
std::optional<std::string> Translator::connective_value(Expr expr, std::span<const Operand> args) const {
  constexpr size_t deepest_doubled = 10;
  std::string plain = join(args, separator_of(expr), &Operand::sql);
  if (!may_fail(expr)) return plain;
  if (expr.depth() > deepest_doubled) return std::nullopt;
  const bool is_or = expr.kind() == ExprKind::disjunction;
  auto decides = [&](const Operand& arg) {
    return is_or ? "WHEN " + arg.sql + " THEN TRUE" : "WHEN NOT " + arg.sql + " THEN FALSE";
  };
  return fmt::format("CASE {} ELSE {} END", join(args.first(args.size() - 1), " ", decides), plain);
}

std::optional<std::vector<Operand>> Translator::operands(std::span<const Expr> exprs) const {
  std::vector<Operand> args;
  for (Expr arg : exprs) {
    std::optional<Operand> translated = operand(arg);
    if (!translated) return std::nullopt;
    args.push_back(std::move(*translated));
  }
  return args;
}

std::optional<std::string> Translator::translate(std::string_view function, const Call& call, Fidelity fidelity) const {
  auto serves = [&](Fidelity own) {
    if (own == Fidelity::safe) return fidelity == Fidelity::exact;
    if (call.can_raise && !dialect().raises_alike() && own != Fidelity::refused) return false;
    const bool passes_for_exact =
        (own == Fidelity::unchecked && !is_for_execution()) || (own == Fidelity::ascii && assumes_ascii_);
    return fidelity == (passes_for_exact ? Fidelity::exact : own);
  };
  for (const Translation& row : dialect().translations()) {
    if (!serves(row.fidelity) || !fits(row, function, call)) continue;
    if (used_rows_ != nullptr) used_rows_->insert(&row - dialect().translations().data() + 1);
    return fill(row, function, call);
  }
  return std::nullopt;
}

std::optional<std::string> Translator::refusal(std::string_view function, std::span<const Expr> args, Type result,
                                               bool can_raise) const {
  const std::optional<std::vector<Operand>> said = operands(args);
  return said ? translate(function, {*said, result, can_raise, target_.is_in_utc}, Fidelity::refused) : std::nullopt;
}

// Without the constants that a column cannot equal, one of which would cost the whole list its index.
std::optional<std::vector<Operand>> Translator::possible_matches(Expr expr) const {
  const bool looks_up = (expr.is_call_to("=") || expr.kind() == ExprKind::in_list) && expr[0].as_column();
  const TableColumn* origin = looks_up ? origin_of(*expr[0].as_column()) : nullptr;
  if (origin == nullptr) return operands(expr.args());
  std::vector<Expr> args = expr.args();
  std::erase_if(args, [&](Expr arg) {
    return arg.as_constant() != nullptr && (arg.is_null() || !dialect().may_hold(*origin, *arg.as_constant()));
  });
  return operands(args);
}

std::optional<Translator::Condition> Translator::condition(Expr expr) const {
  if (is_connective(expr) && !may_fail(expr)) return connective(expr);
  if (expr.args().empty() || is_connective(expr) || expr.as_subquery() != nullptr || expr.as_argument()) {
    std::optional<Operand> whole = operand(expr);
    return whole ? std::optional(Condition{whole->sql, Fidelity::exact}) : std::nullopt;
  }
  std::optional<std::vector<Operand>> args = may_send(expr) ? possible_matches(expr) : std::nullopt;
  if (!args) return unless_ascii(expr);
  if (args->size() == 1 && expr.args().size() > 1) return Condition{"FALSE", Fidelity::exact};
  const Call call = call_of(expr, *args);
  std::optional<std::string> exact = translate(function_of(expr), call, Fidelity::exact);
  std::optional<std::string> loose = exact && expr.columns().intersects(regrouped_)
                                         ? std::nullopt
                                         : translate(function_of(expr), call, Fidelity::superset);
  if (exact && loose && loose != exact)
    return Condition{*loose + " AND " + *exact, Fidelity::exact, {{*loose, *exact}}};
  if (exact) return Condition{*exact, Fidelity::exact};
  return loose ? std::optional(Condition{*loose, Fidelity::superset}) : unless_ascii(expr);
}

std::optional<Translator::Condition> Translator::unless_ascii(Expr expr) const {
  if (!is_for_execution() || expr.can_raise() || expr.has_subquery() || !expr.parameters().empty() ||
      !has_only_ascii_constants(expr))
    return std::nullopt;
  Translator for_ascii = *this;
  for_ascii.assumes_ascii_ = true;
  const std::optional<Operand> test = for_ascii.operand(expr);
  if (!test) return std::nullopt;
  std::string sql = test->sql;
  for (ColumnId id : expr.columns().list()) {
    const Operand text = *column(id);
    if (info(text.type.id).category == TypeCategory::number || datetime_types.contains(text.type.id)) continue;
    auto measure = [&](std::string_view function) {
      return translate(function, {{&text, 1}, TypeId::int4}, Fidelity::exact);
    };
    if (!text_types.contains(text.type.id) || !measure("length") || !measure("octet_length")) return std::nullopt;
    sql += fmt::format(" OR {} <> {}", *measure("length"), *measure("octet_length"));
  }
  return Condition{"(" + sql + ")", Fidelity::superset};
}

bool Translator::is_exact(Expr condition) const {
  const std::optional<Condition> sent = this->condition(condition);
  return sent && sent->fidelity == Fidelity::exact;
}

std::optional<std::string> Translator::native_test(Expr test) const {
  const std::optional<std::vector<Operand>> args = operands(test.args());
  const std::optional<std::string> sql =
      args ? translate(function_of(test), call_of(test, *args), Fidelity::native_collation) : std::nullopt;
  return sql ? std::optional("(" + *sql + ")") : std::nullopt;
}

// An AND that loses a part keeps more rows. An OR that loses one keeps fewer, which would be wrong.
std::optional<Translator::Condition> Translator::connective(Expr expr) const {
  if (!may_send(expr)) return std::nullopt;
  std::vector<std::string> parts;
  Fidelity fidelity = Fidelity::exact;
  for (Expr arg : expr.args()) {
    std::optional<Condition> part = condition(arg);
    if (!part && expr.kind() == ExprKind::disjunction) return std::nullopt;
    if (!part || part->fidelity == Fidelity::superset) fidelity = Fidelity::superset;
    if (part) parts.push_back(std::move(part->sql));
  }
  if (parts.empty()) return std::nullopt;
  return Condition{"(" + join(parts, separator_of(expr)) + ")", fidelity};
}

bool Translator::can_sort(const ColumnSet& rows, const Ordering& order) const {
  auto can_carry = [&](ColumnId id) { return origin_of(id) == nullptr || dialect().sorts_rows_with(*origin_of(id)); };
  auto key_of = [&](const SortKey& key) { return *column(key.column); };
  return order.empty() || (order_by(order) && dialect().has_room_for(map_to_vector(order, key_of)) &&
                           std::ranges::all_of(rows.list(), can_carry));
}

std::optional<std::string> Translator::order_by(const Ordering& order) const {
  std::vector<std::string> keys;
  for (const SortKey& key : order) {
    std::optional<Operand> value = column(key.column);
    std::optional<std::string> sql = value ? dialect().sort_key(*value, key) : std::nullopt;
    if (!sql) return std::nullopt;
    keys.push_back(std::move(*sql));
  }
  return join(keys, ", ");
}

}  // namespace tufa
