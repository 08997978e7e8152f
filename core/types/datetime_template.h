#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/types/datetime_text.h"

// The templates of to_char and to_timestamp, such as 'FMDay, DD Mon YYYY'.

namespace tufa {

struct TemplateItem {
  std::string keyword;    // In upper case. Empty for one character of plain text.
  std::string_view text;  // As it is written.
  bool is_unpadded = false;
  std::string_view ordinal;  // TH or th, if that follows.
};

std::vector<TemplateItem> parse_datetime_template(std::string_view pattern);

/// `offset` and `abbreviation` are those of the zone that the clock is in.
std::string format_datetime(std::string_view pattern, const CivilTime& time, int offset = 0,
                            std::string_view abbreviation = "");
std::string format_interval(std::string_view pattern, Interval span);

struct TemplateReading {
  int64_t days = 0;
  int64_t micros = 0;
  std::optional<int> offset;
};
TemplateReading read_datetime(std::string_view text, std::string_view pattern);

}  // namespace tufa
