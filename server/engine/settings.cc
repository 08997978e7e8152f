#include "server/engine/settings.h"

#include <absl/strings/str_split.h>

#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/lists.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"
#include "server/engine/quantities.h"

namespace tufa {
namespace {

using Canonical = std::optional<std::string>;

struct Definition {
  std::string_view name;
  std::string_view initial;
  /// Returns the value as SHOW spells it, or nothing if it is not allowed. Null where it cannot be changed.
  Canonical (*apply)(Settings&, std::string_view value) = nullptr;
  bool is_reported = false;
  std::string_view allowed;  // Completes "It takes ...".
};

std::string quote_if_needed(const std::string& name) {
  auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; };
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_plain) ? name : enquote(name, '"');
}

/// Reads `a, "B"`.
Canonical set_search_path(Settings& settings, std::string_view value) {
  std::vector<Identifier> path(1);
  bool in_quotes = false;
  for (size_t i = 0; i < value.size(); ++i) {
    char c = value[i];
    if (c == '"' && in_quotes && value.substr(i + 1).starts_with('"')) {
      path.back().text += value[i++];
    } else if (c == '"') {
      in_quotes = !in_quotes;
      path.back().quoted = true;
    } else if (c == ',' && !in_quotes) {
      path.emplace_back();
    } else if (in_quotes || !is_space(c)) {
      path.back().text += in_quotes ? c : ascii_lower(c);
    }
  }
  if (in_quotes) return std::nullopt;
  settings.search_path = std::move(path);
  return std::string(value);
}

/// A plain number is hours east of Greenwich.
Canonical set_time_zone(Settings& settings, std::string_view value) {
  constexpr double max_hours = 167;
  std::string_view digits = value.substr(value.starts_with('+') ? 1 : 0);
  double hours = 0;
  auto [end, failure] = std::from_chars(digits.begin(), digits.end(), hours);
  bool is_number = failure == std::errc() && end == digits.end() && std::abs(hours) <= max_hours;
  std::optional<TimeZone> zone = is_number ? TimeZone::fixed(static_cast<int>(hours * 3600)) : TimeZone::named(value);
  if (!zone) return std::nullopt;
  settings.time_zone = *zone;
  return zone->name();
}

Canonical set_statement_timeout(Settings& settings, std::string_view value) {
  std::optional<std::chrono::milliseconds> timeout = parse_duration(value, "ms");
  if (!timeout) return std::nullopt;
  settings.statement_timeout = *timeout;
  return format_duration(*timeout);
}

Canonical on_or_off(std::string_view value) {
  try {
    return parse_bool(value) ? "on" : "off";
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

Canonical set_pushdown(Settings& settings, std::string_view value) {
  Canonical state = on_or_off(value);
  if (state) settings.pushdown = state == "on";
  return state;
}

Canonical set_pruning(Settings& settings, std::string_view value) {
  Canonical state = on_or_off(value);
  if (state) settings.search.prunes = state == "on";
  return state;
}

Canonical set_planner(Settings& settings, std::string_view value) {
  std::string name = to_lower(value);
  if (name != "top_down" && name != "iterative") return std::nullopt;
  settings.search.driver = name == "top_down" ? Driver::top_down : Driver::iterative;
  return name;
}

template <class Number>
Canonical set_number(Number& setting, std::string_view value, Number most) {
  Number number{};
  auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
  if (failure != std::errc() || end != value.end() || !(number >= Number() && number <= most)) return std::nullopt;
  setting = number;
  return std::string(value);
}

Canonical set_budget(Settings& settings, std::string_view value) {
  return set_number(settings.search.budget, value, std::numeric_limits<size_t>::max());
}
Canonical set_threshold(Settings& settings, std::string_view value) {
  return set_number(settings.search.threshold, value, 1.0);
}

Canonical set_disabled_rules(Settings& settings, std::string_view value) {
  settings.disabled_rules = absl::StrSplit(to_lower(value), absl::ByAnyChar(", "), absl::SkipEmpty());
  return join(settings.disabled_rules, ", ");
}

/// Compares letters and digits only, so that "utf-8" is UTF8.
bool is_one_of(std::string_view value, std::initializer_list<std::string_view> spellings) {
  std::string plain;
  for (char c : value) {
    if (is_letter(c) || is_digit(c)) plain += ascii_lower(c);
  }
  return contains(spellings, plain);
}

Canonical only_if(bool allowed, std::string_view canonical) { return allowed ? Canonical(canonical) : std::nullopt; }

Canonical any_text(Settings& /*settings*/, std::string_view value) { return printable(value); }
Canonical only_on(Settings& /*settings*/, std::string_view value) { return only_if(on_or_off(value) == "on", "on"); }

// SQL_ASCII asks for no conversion.
Canonical only_utf8(Settings& /*settings*/, std::string_view value) {
  return is_one_of(value, {"sqlascii"}) ? "SQL_ASCII" : only_if(is_one_of(value, {"utf8", "unicode"}), "UTF8");
}
Canonical only_iso_dates(Settings& /*settings*/, std::string_view value) {
  return only_if(is_one_of(value, {"iso", "mdy", "isomdy"}), "ISO, MDY");
}
Canonical only_postgres_intervals(Settings& /*settings*/, std::string_view value) {
  return only_if(is_one_of(value, {"postgres"}), "postgres");
}
Canonical only_exact_floats(Settings& /*settings*/, std::string_view value) {
  return only_if(value == "1" || value == "2" || value == "3", value);
}
Canonical any_message_level(Settings& /*settings*/, std::string_view value) {
  return only_if(
      is_one_of(value, {"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}),
      to_lower(value));
}

constexpr bool reported = true;
constexpr auto definitions = std::to_array<Definition>({
    {"application_name", "", any_text, reported},
    {"client_encoding", "UTF8", only_utf8, reported, "UTF8"},
    {"client_min_messages", "notice", any_message_level, !reported, "a level such as warning"},
    {"DateStyle", "ISO, MDY", only_iso_dates, reported, "ISO, MDY"},
    {"default_transaction_read_only", "on", only_on, !reported, "on"},
    {"extra_float_digits", "1", only_exact_floats, !reported, "1, 2 or 3"},
    {"integer_datetimes", "on", nullptr, reported},
    {"IntervalStyle", "postgres", only_postgres_intervals, reported, "postgres"},
    {"search_path", "", set_search_path, !reported, "a list of sources"},
    {"server_encoding", "UTF8", nullptr, reported},
    {"server_version", "15.0 (Tufa " TUFA_VERSION ")", nullptr, reported},
    {"server_version_num", "150000"},
    {"standard_conforming_strings", "on", only_on, reported, "on"},
    {"statement_timeout", "0", set_statement_timeout, !reported, "a time such as 20s, or 0 for no limit"},
    {"TimeZone", "UTC", set_time_zone, reported, "a zone such as Europe/Paris, or a number of hours"},
    {"transaction_read_only", "on", only_on, !reported, "on"},
    {"tufa.disabled_rules", "", set_disabled_rules},
    {"tufa.planner", "top_down", set_planner, !reported, "top_down or iterative"},
    {"tufa.pruning", "on", set_pruning, !reported, "on or off"},
    {"tufa.pushdown", "on", set_pushdown, !reported, "on or off"},
    {"tufa.search_budget", "1000000", set_budget, !reported, "a number of steps, or 0 for no limit"},
    {"tufa.search_threshold", "0.01", set_threshold, !reported, "a share from 0 to 1"},
});

const Definition& definition_of(std::string_view name) {
  for (const Definition& definition : definitions) {
    if (equals_ignoring_case(definition.name, name)) return definition;
  }
  throw SqlError(sqlstate::undefined_object, R"(unrecognized configuration parameter "{}")", name)
      .with_hint(
          suggest(name, map_to_vector(definitions, [](const Definition& known) { return std::string(known.name); })));
}

}  // namespace

Settings::Settings(std::span<const std::string> source_names) {
  for (const Definition& definition : definitions) values_[definition.name] = definition.initial;
  set("search_path", source_names);
}

void Settings::set(std::string_view name, std::string_view value) {
  check_text(value);
  const Definition& definition = definition_of(name);
  if (definition.apply == nullptr) {
    throw SqlError(sqlstate::cannot_change_setting, R"(parameter "{}" cannot be changed)", definition.name);
  }
  Canonical canonical = definition.apply(*this, value);
  if (!canonical) {
    throw SqlError(sqlstate::invalid_parameter_value, R"(invalid value for parameter "{}": "{}")", definition.name,
                   value)
        .with_hint(fmt::format("It takes {}.", definition.allowed));
  }
  values_[definition.name] = *canonical;
}

void Settings::set(std::string_view name, std::span<const std::string> values) {
  set(name, equals_ignoring_case(name, "search_path") ? join(values, ", ", quote_if_needed) : join(values, ", "));
}

Settings::Shown Settings::show(std::string_view name) const {
  const Definition& definition = definition_of(name);
  return {std::string(definition.name), values_.at(definition.name), definition.is_reported};
}

std::vector<Settings::Shown> Settings::show_all() const {
  return map_to_vector(definitions, [&](const Definition& definition) { return show(definition.name); });
}

}  // namespace tufa
