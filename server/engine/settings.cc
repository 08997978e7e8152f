#include "server/engine/settings.h"

#include "core/error.h"
#include "core/lists.h"
#include "core/types/object_id.h"
#include "core/types/text.h"
#include "server/engine/session_limits.h"
#include "server/engine/setting_definitions.h"

namespace tufa {
namespace {

const SettingDefinition* definition_of(std::string_view name) {
  for (const SettingDefinition& definition : setting_definitions()) {
    if (equals_ignoring_case(definition.name, name)) return &definition;
  }
  return nullptr;
}

bool may_be_made_up(std::string_view name) { return contains(name, '.') && !to_lower(name).starts_with("tufa."); }

SqlError no_such_setting(std::string_view name) {
  auto name_of = [](const SettingDefinition& known) { return std::string(known.name); };
  return SqlError(sqlstate::undefined_object, R"(unrecognized configuration parameter "{}")", name)
      .with_hint(suggest(name, map_to_vector(setting_definitions(), name_of)));
}

}  // namespace

Settings::Settings(std::span<const std::string> source_names, std::string user) : user(std::move(user)) {
  set_default_path(source_names);
  set("session_authorization", this->user);
}

void Settings::set(std::string_view name, std::string_view value) {
  check_text(name);
  check_text(value);
  const SettingDefinition* definition = definition_of(name);
  if (definition == nullptr) {
    if (!may_be_made_up(name)) throw no_such_setting(name);
    if (!changed_.contains(to_lower(name))) session_limits::settings.check(changed_.size());
    changed_[to_lower(name)] = value;
    return;
  }
  if (definition->kind.apply == nullptr)
    throw SqlError(sqlstate::cannot_change_setting, R"(parameter "{}" cannot be changed)", definition->name);
  std::optional<std::string> canonical = definition->kind.apply(*this, value);
  if (!canonical) {
    throw SqlError(sqlstate::invalid_parameter_value, R"(invalid value for parameter "{}": "{}")", definition->name,
                   value)
        .with_hint(fmt::format("It takes {}.", definition->kind.allowed));
  }
  changed_[std::string(definition->name)] = *canonical;
}

void Settings::set(std::string_view name, std::span<const std::string> values) {
  set(name, equals_ignoring_case(name, "search_path") ? join(values, ", ", quote_name) : join(values, ", "));
}

void Settings::set_default_path(std::span<const std::string> source_names) {
  set("search_path", source_names);
  has_default_path = true;
}

void Settings::reset(std::string_view name, const Settings& initial) {
  set(name, initial.find(name).value_or(Shown()).value);
  if (equals_ignoring_case(name, "search_path")) has_default_path = initial.has_default_path;
}

std::optional<Settings::Shown> Settings::find(std::string_view name) const {
  const SettingDefinition* definition = definition_of(name);
  const auto changed = definition != nullptr ? changed_.find(definition->name) : changed_.find(to_lower(name));
  if (definition == nullptr)
    return changed == changed_.end() ? std::nullopt : std::optional(Shown{changed->first, changed->second});
  Shown shown{std::string(definition->name), std::string(definition->initial), definition->kind.type,
              definition->description,       definition->is_reported,          definition->kind.apply == nullptr};
  if (changed != changed_.end()) {
    shown.value = changed->second;
  } else if (shown.name.starts_with("transaction_")) {
    shown.value = show("default_" + shown.name).value;
  }
  return shown;
}

Settings::Shown Settings::show(std::string_view name) const {
  if (std::optional<Shown> shown = find(name)) return *shown;
  throw no_such_setting(name);
}

// All but those that clients set to something else for each request. A query that reads one is not cached.
std::string Settings::for_plans() const {
  std::string text;
  for (const auto& [name, value] : changed_) {
    if (name == "application_name" || (contains(name, '.') && !name.starts_with("tufa."))) continue;
    text.append(name).append(1, '=').append(value).push_back('\0');
  }
  return text;
}

std::vector<Settings::Shown> Settings::show_all() const {
  return map_to_vector(setting_definitions(), [&](const SettingDefinition& each) { return show(each.name); });
}

}  // namespace tufa
