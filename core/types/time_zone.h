#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/datetime.h"

namespace tufa {

/// A zone of the system's tz database, or a fixed offset. Offsets are seconds east of Greenwich.
class TimeZone {
 public:
  TimeZone() = default;  // UTC

  static TimeZone fixed(int offset);
  /// A name in any case ("europe/paris"), or a POSIX offset, which counts westward ("UTC+3", "-02:30").
  static std::optional<TimeZone> named(std::string_view name);
  /// An abbreviation such as "EST", or else a name. That is how a literal or a function's argument is read.
  static std::optional<TimeZone> spelt(std::string_view text);
  static std::vector<std::string> known_names();
  /// Like `spelt`, but it throws if there is none.
  static TimeZone required(std::string_view text);

  const std::string& name() const { return name_; }
  bool is_utc() const { return rules_ ? name_ == "UTC" || name_ == "Etc/UTC" : fixed_offset_ == 0; }
  /// For an abbreviation that stands for a zone, that zone with all its offsets.
  TimeZone whole_zone() const { return rules_ ? *named(name_) : *this; }
  int offset_at(TimestampTz instant) const;
  /// Where clocks skipped `local` this is the offset before the change; where they repeated it, the one after.
  int offset_at(Timestamp local) const;
  std::string abbreviation_at(TimestampTz instant) const;

 private:
  struct Rules;

  std::string name_ = "UTC";
  int fixed_offset_ = 0;
  std::shared_ptr<const Rules> rules_;
};

/// "+02", "-03:30" or "+00:53:28".
std::string format_offset(int offset);

}  // namespace tufa
