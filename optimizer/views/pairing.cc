#include "optimizer/views/pairing.h"

#include "core/lists.h"

namespace tufa {

struct Pairing::Search {
  const Block& of_view;
  const Block& of_query;
  const Facts& facts;
  const Visit& visit;
};

bool Pairing::search(const Block& of_view, const Block& of_query, const Facts& facts, const Visit& visit) const {
  Partners partners;
  return go_on({of_view, of_query, facts, visit}, partners);
}

// An input's own conditions read only those before it, which have been paired.
bool Pairing::go_on(const Search& search, Partners& partners) const {
  if (partners.size() == search.of_view.inputs.size()) return search.visit(*this, partners);
  const Block::Input& own = search.of_view.inputs[partners.size()];
  auto go_on_with = [&](const Pairing& pairing, std::optional<size_t> partner) {
    partners.push_back(partner);
    const bool is_over = pairing.go_on(search, partners);
    partners.pop_back();
    return is_over;
  };
  bool has_partner = false;
  for (size_t i = 0; i < search.of_query.inputs.size(); ++i) {
    const Block::Input& other = search.of_query.inputs[i];
    const bool is_narrowed = own.kind == JoinKind::left && other.kind == JoinKind::inner;
    if (contains(partners, i) || (own.kind != other.kind && !is_narrowed)) continue;
    if (own.rel.is<Scan>() &&
        (!other.rel.is<Scan>() || own.rel.as<Scan>()->table->name != other.rel.as<Scan>()->table->name))
      continue;
    if (asker_->steps_left == 0) return false;
    --asker_->steps_left;
    Pairing guess = *this;
    if (!guess.pair_inputs(own.rel, other.rel)) continue;
    const std::optional<Conjuncts> on = guess.translated(own.on);
    if (!on || !(is_narrowed ? search.facts.implies(*on) : guess.are_equivalent(own.on, other.on))) continue;
    has_partner = true;
    if (go_on_with(guess, i)) return true;
  }
  return !has_partner && own.is_lossless && go_on_with(*this, std::nullopt);
}

bool Pairing::are_equivalent(const Conjuncts& of_view, const Conjuncts& of_query) const {
  const std::optional<Conjuncts> own = translated(of_view);
  return own &&
         (*own == of_query || (Facts(asker_->b, *own).implies(of_query) && Facts(asker_->b, of_query).implies(*own)));
}

bool Pairing::is_portable(const Function& function, std::span<const Expr> args, Type result) const {
  constexpr TypeSet printed_by_style = float_types | TypeId::timestamptz | TypeId::interval | TypeId::bytea;
  constexpr TypeSet printed_forms = text_types | TypeId::bpchar | TypeId::json | TypeId::jsonb;
  auto takes = [&](TypeSet types) {
    return std::ranges::any_of(args, [&](Expr arg) { return types.contains(element_of(arg.type().id)); });
  };
  if (function.name == "age" && args.size() == 1) return false;  // It counts from today.
  const Environment& session = asker_->b.environment();
  if (takes(printed_by_style) && printed_forms.contains(element_of(result.id))) return view_->has_style(session);
  const bool names_its_zone = function.name == "timezone" || (function.name == "date_trunc" && args.size() == 3);
  const bool only_compares = result.id == TypeId::boolean && args.size() <= 2;
  const bool has_instants = takes(TypeId::timestamptz) || element_of(result.id) == TypeId::timestamptz;
  return !has_instants || names_its_zone || only_compares || function.is_aggregate() || function.is_window() ||
         view_->has_zone(session.zone);
}

std::optional<Expr> Pairing::translated(Expr expr) const {
  Builder& b = asker_->b;
  if (expr.type().has_records()) return std::nullopt;  // Their types are numbered within one query.
  if (const Value* value = expr.as_constant()) return b.constant(*value);
  if (expr.as_column() || expr.as_parameter()) {
    const std::optional<ColumnId> other = partner(expr.as_column() ? *expr.as_column() : *expr.as_parameter());
    return other ? std::optional(expr.as_column() ? b.column(*other) : b.parameter(*other)) : std::nullopt;
  }
  std::vector<Expr> args;
  for (Expr arg : expr.args()) {
    const std::optional<Expr> own = translated(arg);
    if (!own) return std::nullopt;
    args.push_back(*own);
  }
  if (const Subquery* inner = expr.as_subquery()) {
    for (Expr other : asker_->subqueries) {
      if (Pairing(*this).pair(*inner, *other.as_subquery())) return b.with_args(other, args);
    }
    return std::nullopt;
  }
  if (args.empty() || (expr.kind() == ExprKind::call && !is_portable(expr.function(), args, expr.type())))
    return std::nullopt;
  return b.with_args(expr, std::move(args));
}

std::optional<Conjuncts> Pairing::translated(const Conjuncts& conditions) const {
  Conjuncts all;
  for (Expr condition : conditions) {
    const std::optional<Expr> own = translated(condition);
    if (!own) return std::nullopt;
    all.add(*own);
  }
  return all;
}

std::optional<AggregateCall> Pairing::translated(AggregateCall call) const {
  ExprSlots slots;
  call.add_slots(slots);
  for (Expr* slot : slots) {
    const std::optional<Expr> own = translated(*slot);
    if (!own) return std::nullopt;
    *slot = *own;
  }
  const Type result = view_->columns()[call.column].type;
  return !result.has_records() && is_portable(*call.function, call.args, result) ? std::optional(call) : std::nullopt;
}

bool is_same_call(const AggregateCall& a, const AggregateCall& b) {
  auto direction = [](const SortKey& key) { return std::pair(key.descending, key.nulls_first); };
  return a.function == b.function && a.args == b.args && a.distinct == b.distinct && a.sort_values == b.sort_values &&
         std::ranges::is_permutation(a.filter, b.filter) &&
         std::ranges::equal(a.order, b.order, {}, direction, direction);
}

}  // namespace tufa
