#include "server/engine/plan_reuse.h"

#include <bit>

#include "core/lists.h"
#include "core/polling.h"

// What can be pushed depends on the constants, so a plan is for one set of values of the parameters. The exception is a
// general plan, which is made with no sight of them, and is kept only if one source does all of its work. That source
// then gets the values as parameters, and plans for them itself.

namespace tufa {
namespace {

std::optional<std::string> key_of(const SessionView& session, const SqlQuery& query) {
  constexpr size_t longest_text = 64 << 10;
  const std::optional<std::string_view> text = lone_text_of(query.select);
  if (!text || text->size() > longest_text || !session.temporary_views->empty()) return std::nullopt;
  const Login& login = session.session.login();
  std::string key = session.settings->for_plans();
  key.reserve(key.size() + text->size() + 100);
  for (const std::string_view part :
       {std::string_view(), std::string_view(login.user), std::string_view(login.database), *text})
    key.append(part).push_back('\0');
  key += session.rights.account != nullptr ? 'a' : 't';
  for (const Value& value : query.parameters) key.append(info(value.type().id).name).push_back(',');
  // The rules are turned off here, and not by SET, for a second try after a shipment has failed.
  return key += join(session.settings->disabled_rules, ",");
}

/// These are the guards of a general plan: nothing if one fails.
std::optional<std::vector<Value>> arguments_of(const PlannedQuery& general, std::span<const Value> parameters,
                                               SystemCatalog& system) {
  std::vector<Value> arguments(parameters.begin(), parameters.end());
  auto value_of = [&](Expr arg) {
    return (arg.as_argument() ? arguments[*arg.as_argument()] : *arg.as_constant()).repeated(1);
  };
  try {
    for (const std::optional<Expr>& call : std::span(general.builder.arguments()).subspan(parameters.size())) {
      const PollingScope polling(system.cancellation());
      const std::vector<Column> args = map_to_vector(call->args(), value_of);
      arguments.emplace_back(call->type(), call->function().kernel({args, 1, call->type(), system.environment()}), 0);
    }
  } catch (const SqlError&) {
    return std::nullopt;
  }
  auto is_taken = [source = general.only_source()](const Value& value) { return source->takes_argument(value); };
  return std::ranges::all_of(arguments, is_taken) ? std::optional(std::move(arguments)) : std::nullopt;
}

// The same rows of the dialect's table, and no more that can fail, mean that the source can use the same indexes.
bool is_as_good(const PlannedQuery& general, const PlannedQuery& specific) {
  if (general.uses_occasion || general.only_source() != specific.only_source()) return false;
  auto form_of = [](const PlannedQuery& each) {
    return std::tuple(each.only_source()->translations_used(*each.plan.rel.as<Converter>(), each.builder.columns()),
                      Dependencies::of(each.plan.rel).can_raise, map_to_vector(each.columns, &ResultColumn::type));
  };
  return form_of(general) == form_of(specific);
}

std::shared_ptr<const PlannedQuery> generalize(const PlannedQuery& specific, const SqlQuery& query,
                                               SystemCatalog& system) {
  auto may_be_argument = [source = specific.only_source()](const Value& value) {
    return source != nullptr && value.type().id != TypeId::unknown && source->takes_argument(value);
  };
  if (query.parameters.empty() || !std::ranges::all_of(query.parameters, may_be_argument)) return nullptr;
  auto make = [&](Builder& b, Catalog& catalog) {
    return bind_for_any_values(b, query.select, catalog, map_to_vector(query.parameters, &Value::type));
  };
  try {
    TableFinder finder(system.session(), system.cancellation());
    auto general = std::make_shared<const PlannedQuery>(system, finder, make, nullptr);
    return is_as_good(*general, specific) ? general : nullptr;
  } catch (const SqlError&) {
    return nullptr;  // It needs to see a value, as for LIMIT.
  }
}

}  // namespace

QueryMaker SqlQuery::maker() const {
  return [this](Builder& b, Catalog& catalog) { return bind_statement(b, select, catalog, parameters); };
}

PlanInUse reuse_or_plan(SystemCatalog& system, TableFinder& finder, const SqlQuery& query) {
  Setup& setup = *system.session().setup;
  const std::optional<std::string> key = key_of(system.session(), query);
  auto [runs, kept] = key ? setup.plans().visit(*key) : PlanCache::Known();
  if (kept != nullptr && !kept->plan->is_current(setup)) kept = nullptr;
  const bool is_general = kept != nullptr && !kept->parameters;
  if (is_general) {
    if (auto arguments = arguments_of(*kept->plan, query.parameters, system))
      return {kept->plan, std::move(*arguments), true};
  } else if (kept != nullptr && std::ranges::equal(*kept->parameters, query.parameters)) {
    return {kept->plan, {}, true};
  }

  auto planned = std::make_shared<const PlannedQuery>(system, finder, query.maker(), nullptr);
  // Most statements that have come only once never come again.
  if (runs < 2 || is_general || planned->uses_occasion || !planned->is_current(setup)) return {planned};
  const bool tries_general = kept == nullptr || std::has_single_bit(runs);
  PlanCache::Kept next{tries_general ? generalize(*planned, query, system) : nullptr};
  if (next.plan == nullptr) next = {planned, std::vector(query.parameters.begin(), query.parameters.end())};
  size_t bytes = next.plan->builder.heap_bytes_with_operators();
  for (const Value& value : query.parameters) bytes += Batch{1, {value.repeated(1)}}.heap_bytes();
  setup.plans().keep(*key, std::move(next), bytes);
  return {planned};
}

}  // namespace tufa
