#include "core/types/time_zone.h"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "core/error.h"
#include "core/types/scanner.h"
#include "core/types/text.h"

namespace tufa {
namespace {

// These mean one offset all year, also where the tz database has a zone of the same name. In minutes east.
const std::map<std::string_view, int> fixed_abbreviations{
    {"z", 0},      {"zulu", 0},   {"ut", 0},      {"utc", 0},     {"uct", 0},    {"gmt", 0},    {"wet", 0},
    {"bst", 60},   {"wat", 60},   {"cet", 60},    {"met", 60},    {"mez", 60},   {"cest", 120}, {"mest", 120},
    {"mesz", 120}, {"eet", 120},  {"ist", 120},   {"sast", 120},  {"eest", 180}, {"eat", 180},  {"idt", 180},
    {"msd", 240},  {"pkt", 300},  {"npt", 345},   {"ict", 420},   {"hkt", 480},  {"myt", 480},  {"pht", 480},
    {"awst", 480}, {"jst", 540},  {"kst", 540},   {"acst", 570},  {"aest", 600}, {"acdt", 630}, {"aedt", 660},
    {"nzst", 720}, {"nzdt", 780}, {"brst", -120}, {"ndt", -150},  {"brt", -180}, {"adt", -180}, {"nst", -210},
    {"ast", -240}, {"edt", -240}, {"est", -300},  {"cdt", -300},  {"cst", -360}, {"mdt", -360}, {"mst", -420},
    {"pdt", -420}, {"pst", -480}, {"akdt", -480}, {"akst", -540}, {"hst", -600},
};

// These have meant several offsets, and so stand for a zone.
const std::map<std::string_view, std::string_view> changing_abbreviations{
    {"art", "America/Argentina/Buenos_Aires"},
    {"clt", "America/Santiago"},
    {"irkt", "Asia/Irkutsk"},
    {"krat", "Asia/Krasnoyarsk"},
    {"lkt", "Asia/Colombo"},
    {"msk", "Europe/Moscow"},
    {"novt", "Asia/Novosibirsk"},
    {"omst", "Asia/Omsk"},
    {"sgt", "Asia/Singapore"},
    {"vet", "America/Caracas"},
    {"vlat", "Asia/Vladivostok"},
    {"yakt", "Asia/Yakutsk"},
    {"yekt", "Asia/Yekaterinburg"},
};

/// Names by their lower-case spelling. Only these are ever loaded, so a name cannot be a path to another file.
const std::map<std::string, std::string>& known_zones() {
  static const auto zones = [] {
    namespace fs = std::filesystem;
    const fs::path root = "/usr/share/zoneinfo";
    std::map<std::string, std::string> found;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root, ignored)) {
      std::string name = entry.path().lexically_relative(root);
      bool is_zone = name[0] != ascii_lower(name[0]) && entry.is_regular_file(ignored);
      if (is_zone) found.emplace(to_lower(name), name);
    }
    return found;
  }();
  return zones;
}

std::optional<int> parse_posix_offset(std::string_view text) {
  if (text.starts_with('<')) {
    text.remove_prefix(std::min(text.find('>'), text.size() - 1) + 1);
  } else {
    while (!text.empty() && is_letter(text.front())) text.remove_prefix(1);
  }
  bool east = text.starts_with('-');
  if (east || text.starts_with('+')) text.remove_prefix(1);
  int seconds = 0;
  for (int unit : {3600, 60, 1}) {
    uint8_t count = 0;
    auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc{} || count > (unit == 3600 ? 167 : 59)) break;
    seconds += count * unit;
    if (end == text.end()) return east ? seconds : -seconds;
    if (*end != ':') break;
    text = {end + 1, text.end()};
  }
  return std::nullopt;
}

int64_t unix_seconds(int64_t micros) {
  auto [days, time] = split_day(micros);
  return (days - unix_epoch_days) * 86400 + time / micros_per_second;
}

}  // namespace

struct TimeZone::Rules {
  /// An abbreviation keeps the meaning that it last had, or else its first, while the zone goes by another, as in
  /// summer.
  int offset_at(absl::Time time) const {
    absl::TimeZone::CivilTransition change;
    auto instant_of_change = [&] { return zone.At(change.to).post; };
    for (absl::Time then = time; !abbreviation.empty(); then = instant_of_change() - absl::Seconds(1)) {
      if (equals_ignoring_case(zone.At(then).zone_abbr, abbreviation)) return zone.At(then).offset;
      if (!zone.PrevTransition(then + absl::Seconds(1), &change)) break;
    }
    for (absl::Time then = time; !abbreviation.empty() && zone.NextTransition(then, &change);) {
      then = instant_of_change();
      if (equals_ignoring_case(zone.At(then).zone_abbr, abbreviation)) return zone.At(then).offset;
    }
    return zone.At(time).offset;
  }

  absl::TimeZone zone;
  std::string abbreviation;
};

TimeZone TimeZone::fixed(int offset) {
  TimeZone zone;
  zone.name_ = fmt::format("<{}>{}{}", format_offset(offset), offset < 0 ? '+' : '-', format_offset(offset).substr(1));
  zone.fixed_offset_ = offset;
  return zone;
}

std::optional<TimeZone> TimeZone::named(std::string_view name) {
  TimeZone zone;
  if (equals_ignoring_case(name, "utc")) return zone;
  if (auto known = known_zones().find(to_lower(name)); known != known_zones().end()) {
    Rules rules;
    if (!absl::LoadTimeZone(known->second, &rules.zone)) return std::nullopt;
    zone.name_ = known->second;
    zone.rules_ = std::make_shared<const Rules>(rules);
    return zone;
  }
  std::optional<int> offset = parse_posix_offset(name);
  if (!offset) return std::nullopt;
  zone.name_ = to_upper(name);
  zone.fixed_offset_ = *offset;
  return zone;
}

std::vector<std::string> TimeZone::known_names() {
  std::vector<std::string> names;
  for (const auto& [folded, name] : known_zones()) names.push_back(name);
  return names;
}

std::optional<TimeZone> TimeZone::spelt(std::string_view text) {
  const std::string lower = to_lower(text);
  if (auto known = fixed_abbreviations.find(lower); known != fixed_abbreviations.end())
    return fixed(known->second * 60);
  auto known = changing_abbreviations.find(lower);
  if (known == changing_abbreviations.end()) return named(text);
  std::optional<TimeZone> zone = named(known->second);
  if (zone) zone->rules_ = std::make_shared<const Rules>(Rules{zone->rules_->zone, lower});
  return zone;
}

TimeZone TimeZone::required(std::string_view text) {
  if (std::optional<TimeZone> zone = spelt(text)) return *zone;
  throw SqlError(sqlstate::invalid_parameter_value, R"(time zone "{}" not recognized)", text);
}

std::string TimeZone::abbreviation_at(TimestampTz instant) const {
  if (rules_) return rules_->zone.At(absl::FromUnixSeconds(unix_seconds(ticks(instant)))).zone_abbr;
  return name_.starts_with('<') ? name_.substr(1, name_.find('>') - 1) : std::string(Scanner(name_).letters());
}

int TimeZone::offset_at(TimestampTz instant) const {
  return rules_ ? rules_->offset_at(absl::FromUnixSeconds(unix_seconds(ticks(instant)))) : fixed_offset_;
}

int TimeZone::offset_at(Timestamp local) const {
  if (!rules_) return fixed_offset_;
  int64_t seconds = unix_seconds(ticks(local));
  absl::TimeZone::TimeInfo found = rules_->zone.At(absl::CivilSecond(1970) + seconds);
  const absl::Time instant = std::max(found.pre, found.post);
  return rules_->abbreviation.empty() ? static_cast<int>(seconds - absl::ToUnixSeconds(instant))
                                      : rules_->offset_at(instant);
}

std::string format_offset(int offset) {
  int seconds = std::abs(offset);
  std::string text = fmt::format("{}{:02}", offset < 0 ? '-' : '+', seconds / 3600);
  if (seconds % 3600 != 0) text += fmt::format(":{:02}", seconds / 60 % 60);
  if (seconds % 60 != 0) text += fmt::format(":{:02}", seconds % 60);
  return text;
}

}  // namespace tufa
