#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/environment.h"

namespace tufa {

inline constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                              "May",       "June",     "July",     "August",
                                                              "September", "October",  "November", "December"};
inline constexpr std::array<std::string_view, 7> day_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                           "Thursday", "Friday", "Saturday"};

// Input as under DateStyle "ISO, MDY".
Date parse_date(std::string_view text, const Environment& environment);
Timestamp parse_timestamp(std::string_view text, const Environment& environment);
TimestampTz parse_timestamptz(std::string_view text, const Environment& environment);
TimeOfDay parse_time(std::string_view text, const Environment& environment);
/// PostgreSQL's own form ("1 day 02:00"), the SQL standard's ("1-6") or ISO 8601's ("P1DT2H").
Interval parse_interval(std::string_view text, IntervalQualifier qualifier = {});

// Output as under DateStyle ISO and IntervalStyle postgres.
void append_text(std::string& out, Date date);
void append_text(std::string& out, Timestamp time);
void append_text(std::string& out, TimeOfDay time);
void append_text(std::string& out, TimestampTz time, const TimeZone& zone);
void append_text(std::string& out, Interval interval);
/// As under IntervalStyle iso_8601: "P1DT2H".
void append_iso_text(std::string& out, Interval interval);

}  // namespace tufa
