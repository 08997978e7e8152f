#include "server/engine/setting_definitions.h"

#include <absl/strings/str_split.h>

#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/lists.h"
#include "core/quantities.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

namespace tufa {
namespace {

using Canonical = std::optional<std::string>;
using Kind = SettingDefinition::Kind;

Canonical set_search_path(Settings& settings, std::string_view value) {
  std::optional<std::vector<Identifier>> path = split_names(value, ',');
  if (!path) return std::nullopt;
  settings.search_path = std::move(*path);
  settings.has_default_path = false;
  return std::string(value);
}

/// A plain number is hours east of Greenwich.
Canonical set_time_zone(Settings& settings, std::string_view value) {
  constexpr double max_hours = 167;
  std::string_view digits = value.substr(value.starts_with('+') ? 1 : 0);
  double hours = 0;
  auto [end, failure] = std::from_chars(digits.begin(), digits.end(), hours);
  bool is_number = failure == std::errc() && end == digits.end() && std::abs(hours) <= max_hours;
  std::optional<TimeZone> zone =
      is_number ? TimeZone::fixed(static_cast<int>(std::lround(hours * 3600))) : TimeZone::named(value);
  if (!zone) return std::nullopt;
  settings.style.zone = *zone;
  return zone->name();
}

Canonical any_duration(Settings& /*settings*/, std::string_view value) {
  std::optional<std::chrono::milliseconds> duration = parse_duration(value, "ms");
  return duration ? Canonical(format_duration(*duration)) : std::nullopt;
}

template <std::chrono::milliseconds Settings::*timeout>
Canonical set_timeout(Settings& settings, std::string_view value) {
  settings.*timeout = parse_duration(value, "ms").value_or(settings.*timeout);
  return any_duration(settings, value);
}

Canonical on_or_off(std::string_view value) {
  try {
    return parse_bool(value) ? "on" : "off";
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

template <bool Settings::*flag>
Canonical set_flag(Settings& settings, std::string_view value) {
  Canonical state = on_or_off(value);
  if (state) settings.*flag = state == "on";
  return state;
}

Canonical set_max_staleness(Settings& settings, std::string_view value) {
  Canonical spelt = value == "-1" ? Canonical(value) : any_duration(settings, value);
  if (spelt) settings.max_staleness = value == "-1" ? std::nullopt : parse_duration(value, "ms");
  return spelt;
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

Canonical set_engine(Settings& settings, std::string_view value) {
  constexpr std::array<std::string_view, 3> names{"auto", "local", "spark"};
  const auto* found = std::ranges::find(names, to_lower(value));
  if (found == names.end()) return std::nullopt;
  settings.engine = static_cast<EngineChoice>(found - names.begin());
  return std::string(*found);
}

template <class Number>
Canonical set_number(Number& setting, std::string_view value, Number most, Number least = {}) {
  Number number{};
  auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
  if (failure != std::errc() || end != value.end() || !(number >= least && number <= most)) return std::nullopt;
  setting = number;
  return std::string(value);
}

Canonical set_budget(Settings& settings, std::string_view value) {
  return set_number(settings.search.budget, value, std::numeric_limits<size_t>::max());
}
Canonical set_threshold(Settings& settings, std::string_view value) {
  return set_number(settings.search.threshold, value, 1.0);
}

Canonical set_threads(Settings& settings, std::string_view value) {
  return set_number<size_t>(settings.threads, value, 64);
}

Canonical set_disabled_rules(Settings& settings, std::string_view value) {
  settings.disabled_rules = absl::StrSplit(to_lower(value), absl::ByAnyChar(", "), absl::SkipEmpty());
  return join(settings.disabled_rules, ", ");
}

Canonical set_float_digits(Settings& settings, std::string_view value) {
  return set_number(settings.style.extra_float_digits, value, 3, -15);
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

Canonical one_of(std::string_view value, std::initializer_list<std::string_view> words) {
  const std::string word = to_lower(value);
  return only_if(contains(words, word), word);
}

Canonical set_interval_style(Settings& settings, std::string_view value) {
  settings.style.has_iso_intervals = equals_ignoring_case(value, "iso_8601");
  return one_of(value, {"postgres", "iso_8601"});
}
Canonical set_bytea_output(Settings& settings, std::string_view value) {
  settings.style.escapes_bytes = equals_ignoring_case(value, "escape");
  return one_of(value, {"hex", "escape"});
}
Canonical any_message_level(Settings& /*settings*/, std::string_view value) {
  return one_of(
      value, {"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error"});
}
Canonical any_isolation(Settings& /*settings*/, std::string_view value) {
  return one_of(value, {"read uncommitted", "read committed", "repeatable read", "serializable"});
}
Canonical any_switch(Settings& /*settings*/, std::string_view value) { return on_or_off(value); }
Canonical only_off(Settings& /*settings*/, std::string_view value) { return only_if(on_or_off(value) == "off", "off"); }
Canonical only_own_user(Settings& settings, std::string_view value) { return only_if(value == settings.user, value); }
Canonical only_own_role(Settings& settings, std::string_view value) {
  return only_if(value == settings.user || value == "none", value);
}
Canonical only_c_locale(Settings& /*settings*/, std::string_view value) {
  return only_if(is_one_of(value, {"c", "posix", "cutf8"}), value);
}

constexpr Kind text{"string", any_text};
constexpr Kind on_off{"bool", any_switch, "on or off"};
constexpr Kind always_on{"bool", only_on, "on"};
constexpr Kind duration{"duration", any_duration, "a time such as 20s"};
template <std::chrono::milliseconds Settings::*timeout>
constexpr Kind time_limit{"duration", set_timeout<timeout>, "a time such as 20s, or 0 for no limit"};
constexpr Kind isolation{"enum", any_isolation, "a level such as read committed"};
constexpr Kind c_locale{"string", only_c_locale, "C"};
constexpr Kind fixed_text{"string"};
constexpr Kind fixed_number{"integer"};
constexpr Kind fixed_switch{"bool"};

constexpr bool reported = true;
constexpr std::string_view no_effect = "Has no effect in Tufa.";
constexpr std::string_view always_reads = "Has no effect: Tufa only reads.";
constexpr std::string_view no_isolation = "Has no effect: each statement has its own snapshot of each source.";

constexpr auto definitions = std::to_array<SettingDefinition>({
    {"application_name", "", text, "Names the client in pg_stat_activity.", reported},
    {"array_nulls", "on", always_on, "NULL in an array literal is a NULL."},
    {"block_size", "8192", fixed_number, "The size of a page in pg_class."},
    {"bytea_output", "hex", {"enum", set_bytea_output, "hex or escape"}, "How bytea prints."},
    {"check_function_bodies", "on", on_off, no_effect},
    {"client_encoding", "UTF8", {"string", only_utf8, "UTF8"}, "The encoding of the client's text.", reported},
    {"client_min_messages",
     "notice",
     {"enum", any_message_level, "a level such as warning"},
     "The least notice that is sent."},
    {"DateStyle", "ISO, MDY", {"string", only_iso_dates, "ISO, MDY"}, "How dates print and are read.", reported},
    {"default_table_access_method", "heap", text, no_effect},
    {"default_tablespace", "", text, no_effect},
    {"default_transaction_deferrable", "off", on_off, no_effect},
    {"default_transaction_isolation", "read committed", isolation, no_isolation},
    {"default_transaction_read_only", "on", on_off, always_reads, reported},
    {"enable_hashjoin", "on", on_off, no_effect},
    {"enable_indexscan", "on", on_off, no_effect},
    {"enable_mergejoin", "on", on_off, no_effect},
    {"enable_nestloop", "on", on_off, no_effect},
    {"enable_seqscan", "on", on_off, no_effect},
    {"escape_string_warning", "on", on_off, no_effect},
    {"extra_float_digits",
     "1",
     {"integer", set_float_digits, "a number from -15 to 3"},
     "Below 1, floats print with fewer digits."},
    {"geqo", "on", on_off, no_effect},
    {"idle_in_transaction_session_timeout", "0", time_limit<&Settings::idle_in_transaction_timeout>,
     "How long a transaction may wait for its client."},
    {"idle_session_timeout", "0", time_limit<&Settings::idle_timeout>, "How long a session may wait for its client."},
    {"in_hot_standby", "off", fixed_switch, "Tufa is no standby.", reported},
    {"integer_datetimes", "on", fixed_switch, "Times are sent as integers.", reported},
    {"IntervalStyle",
     "postgres",
     {"enum", set_interval_style, "postgres or iso_8601"},
     "How intervals print.",
     reported},
    {"is_superuser", "off", fixed_switch, "No user is a superuser.", reported},
    {"jit", "off", on_off, no_effect},
    {"lc_collate", "C", fixed_text, "Text sorts in byte order."},
    {"lc_ctype", "C.UTF-8", fixed_text, "Case is mapped by Unicode."},
    {"lc_messages", "C", text, no_effect},
    {"lc_monetary", "C", c_locale, "The locale of to_char."},
    {"lc_numeric", "C", c_locale, "The locale of to_char."},
    {"lc_time", "C", c_locale, "The locale of to_char."},
    {"lock_timeout", "0", duration, no_effect},
    {"max_connections", "100", fixed_number, no_effect},
    {"max_function_args", "100", fixed_number, no_effect},
    {"max_identifier_length", "63", fixed_number, "The bytes of a name that count."},
    {"max_index_keys", "32", fixed_number, "The most columns that a key has."},
    {"max_parallel_workers_per_gather", "0", text, no_effect},
    {"max_prepared_transactions", "0", fixed_number, "There is no two-phase commit."},
    {"plan_cache_mode", "auto", text, no_effect},
    {"role", "none", {"string", only_own_role, "none, or the session's own user"}, "The role in force."},
    {"row_security", "on", on_off, no_effect},
    {"search_path",
     "",
     {"string", set_search_path, "a list of sources"},
     "Where a table with no qualifier is looked for."},
    {"server_encoding", "UTF8", fixed_text, "The encoding of all text.", reported},
    {"server_version", "15.0 (Tufa " TUFA_VERSION ")", fixed_text, "The PostgreSQL that Tufa answers as.", reported},
    {"server_version_num", "150000", fixed_number, "The PostgreSQL that Tufa answers as."},
    {"session_authorization", "", {"string", only_own_user, "the session's own user"}, "The session's user.", reported},
    {"standard_conforming_strings", "on", always_on, "A backslash in a string is itself.", reported},
    {"statement_timeout", "0", time_limit<&Settings::statement_timeout>, "How long a statement may take."},
    {"synchronize_seqscans", "on", on_off, no_effect},
    {"synchronous_commit", "on", text, no_effect},
    {"TimeZone",
     "UTC",
     {"string", set_time_zone, "a zone such as Europe/Paris, or a number of hours"},
     "The zone of a timestamptz.",
     reported},
    {"transaction_deferrable", "", on_off, no_effect},
    {"transaction_isolation", "", isolation, no_isolation},
    {"transaction_read_only", "", on_off, always_reads},
    {"transform_null_equals", "off", {"bool", only_off, "off"}, "Nothing equals NULL."},
    {"tufa.disabled_rules", "", {"string", set_disabled_rules}, "Rules that the planner leaves out."},
    {"tufa.engine", "auto", {"enum", set_engine, "auto, local or spark"}, "Where joins across sources run."},
    {"tufa.materialized_views",
     "on",
     {"bool", set_flag<&Settings::uses_views>, "on or off"},
     "Queries may be answered from materialized views."},
    {"tufa.max_staleness",
     "-1",
     {"duration", set_max_staleness, "a time such as 20s, or -1 for each view's own limit"},
     "How old a materialized view may be."},
    {"tufa.planner", "top_down", {"enum", set_planner, "top_down or iterative"}, "How the planner searches."},
    {"tufa.pruning", "on", {"bool", set_pruning, "on or off"}, "The planner drops plans that cannot win."},
    {"tufa.pushdown", "on", {"bool", set_flag<&Settings::pushdown>, "on or off"}, "Sources get more than plain scans."},
    {"tufa.search_budget",
     "1000000",
     {"integer", set_budget, "a number of steps, or 0 for no limit"},
     "The planner's steps."},
    {"tufa.search_threshold",
     "0.01",
     {"real", set_threshold, "a share from 0 to 1"},
     "The least gain worth more planning."},
    {"tufa.threads",
     "0",
     {"integer", set_threads, "a number up to 64, or 0 for one for each core"},
     "The threads that one operator may use."},
    {"work_mem", "4MB", text, no_effect},
    {"xmloption", "content", text, no_effect},
});

}  // namespace

std::span<const SettingDefinition> setting_definitions() { return definitions; }

}  // namespace tufa
