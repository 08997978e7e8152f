#include "core/types/time_zone.h"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "core/types/text.h"

namespace tufa {
namespace {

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
  absl::TimeZone zone;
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

int TimeZone::offset_at(TimestampTz instant) const {
  return rules_ ? rules_->zone.At(absl::FromUnixSeconds(unix_seconds(ticks(instant)))).offset : fixed_offset_;
}

int TimeZone::offset_at(Timestamp local) const {
  if (!rules_) return fixed_offset_;
  int64_t seconds = unix_seconds(ticks(local));
  absl::TimeZone::TimeInfo found = rules_->zone.At(absl::CivilSecond(1970) + seconds);
  return static_cast<int>(seconds - absl::ToUnixSeconds(std::max(found.pre, found.post)));
}

std::string format_offset(int offset) {
  int seconds = std::abs(offset);
  std::string text = fmt::format("{}{:02}", offset < 0 ? '-' : '+', seconds / 3600);
  if (seconds % 3600 != 0) text += fmt::format(":{:02}", seconds / 60 % 60);
  if (seconds % 60 != 0) text += fmt::format(":{:02}", seconds % 60);
  return text;
}

}  // namespace tufa
