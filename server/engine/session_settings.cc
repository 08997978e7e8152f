#include "core/lists.h"
#include "server/engine/session.h"

// SET, RESET and SHOW.

namespace tufa {
namespace {

/// Such a one never outlasts its transaction.
bool is_of_transaction(std::string_view name) { return to_lower(name).starts_with("transaction_"); }

}  // namespace

void Session::set_initial(std::string_view name, std::string_view value) {
  auto changed = std::make_shared<Settings>(*initial_);
  changed->set(name, value);
  set(name, value, false);
  initial_ = std::move(changed);
  transaction_.finish();
}

void Session::follow_sources(const Setup& setup, const Rights& rights) {
  auto updated = [&](const Settings& before) {
    auto after = std::make_shared<Settings>(before);
    if (after->has_default_path) after->set_default_path(setup.source_names(rights.grants()));
    return after;
  };
  const bool is_as_it_began = transaction_.state().settings == initial_;
  initial_ = updated(*initial_);
  transaction_.replace_settings(is_as_it_began ? initial_ : updated(*transaction_.state().settings));
  setup_number_ = setup.number();
}

void Session::set(std::string_view name, std::optional<std::string_view> value, bool is_local) {
  change_settings(is_local || is_of_transaction(name),
                  [&](Settings& settings) { value ? settings.set(name, *value) : settings.reset(name, *initial_); });
}

void Session::apply(const SetStatement::Change& change, bool is_local) {
  if (change.values.empty()) return set(change.name, std::nullopt, is_local);
  change_settings(is_local || is_of_transaction(change.name),
                  [&](Settings& settings) { settings.set(change.name, change.values); });
}

void Session::change_settings(bool is_local, const std::function<void(Settings&)>& change) {
  auto changed = [&](const Settings& before) {
    auto after = std::make_shared<Settings>(before);
    change(*after);
    return after;
  };
  Transaction::State& state = transaction_.change();
  const std::shared_ptr<const Settings> current = changed(*state.settings);
  if (current->disabled_rules != state.settings->disabled_rules) check_rule_names(*current);
  if (!is_local)
    state.lasting_settings = state.lasting_settings == state.settings ? current : changed(*state.lasting_settings);
  state.settings = current;
  backend_.set_application(current->show("application_name").value);
}

void Session::check_rule_names(const Settings& settings) const {
  const std::vector<std::string> known = engine_->rule_names();
  for (const std::string& name : settings.disabled_rules) {
    if (contains(known, name)) continue;
    throw SqlError(sqlstate::invalid_parameter_value, R"(there is no rule "{}")", name)
        .with_detail(fmt::format("The rules are {}.", join(known, ", ")))
        .with_hint(suggest(name, known));
  }
}

Result Session::run(const SetStatement& statement, const Call& /*call*/) {
  if (statement.is_local && !is_in_block()) {
    warn({sqlstate::no_active_transaction, "SET {} can only be used in transaction blocks",
          is_of_transaction(statement.changes[0].name) ? "TRANSACTION" : "LOCAL"});
  }
  if (statement.changes.empty()) change_settings(false, [&](Settings& settings) { settings = *initial_; });
  for (const SetStatement::Change& change : statement.changes) apply(change, statement.is_local);
  return {statement.is_reset ? "RESET" : "SET"};
}

Result Session::run(const ShowStatement& statement, const Call& /*call*/) const {
  if (statement.name != "all") {
    const Settings::Shown shown = settings().show(statement.name);
    return text_result("SHOW", {shown.name}, {{shown.value}});
  }
  auto as_row = [](const Settings::Shown& shown) {
    return std::vector{shown.name, shown.value, std::string(shown.description)};
  };
  return text_result("SHOW", {"name", "setting", "description"}, map_to_vector(settings().show_all(), as_row));
}

}  // namespace tufa
