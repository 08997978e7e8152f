#pragma once

#include <string_view>

#include "core/types/datetime.h"

// Windows of time to group by. They start at multiples of their step since 1970, and a day is always 24 hours.

namespace tufa {

namespace function_name {
inline constexpr std::string_view tumble = "tumble";    // A time and a size. Gives its window's start.
inline constexpr std::string_view hop = "hop";          // A time, a step and a size. Gives its windows' starts.
inline constexpr std::string_view session = "session";  // A time and a gap. Grouping replaces it with the next.
inline constexpr std::string_view session_start = "SESSION START";  // The same, as a window function.
inline constexpr std::string_view first_hop = "FIRST HOP";          // The least that hop gives from that time on.
inline constexpr std::string_view window_end = "WINDOW END";        // A time and a size.
}  // namespace function_name

/// In microseconds. Throws unless it is positive, and has no months.
int64_t window_length(Interval length);
/// Whether a row at `time` is too late for a session whose last row is at `last`.
inline bool ends_session(int64_t last, int64_t time, int64_t gap) { return Int128{time} - last >= gap; }

}  // namespace tufa
