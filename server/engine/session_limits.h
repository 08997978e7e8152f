#pragma once

#include "core/error.h"

// How much one session may keep. All are far above what a real client needs.

namespace tufa::session_limits {

struct Limit {
  /// Throws SQLSTATE 54000 unless there is room for one more than `count`.
  void check(size_t count) const {
    if (count >= most)
      throw SqlError(sqlstate::program_limit_exceeded, "a session may have at most {} {}", most, things);
  }

  size_t most;
  std::string_view things;
};

inline constexpr Limit prepared_statements{10'000, "prepared statements"};
inline constexpr Limit cursors{1000, "cursors"};
inline constexpr Limit savepoints{100'000, "savepoints"};
inline constexpr Limit temporary_views{1000, "temporary views"};
inline constexpr Limit settings{1000, "changed settings"};

}  // namespace tufa::session_limits
