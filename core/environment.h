#pragma once

#include "core/types/time_zone.h"

namespace tufa {

class ObjectNames;

/// The settings that say how values print.
struct TextStyle {
  TimeZone zone;
  bool has_iso_intervals = false;
  bool escapes_bytes = false;  // bytea_output is escape, not hex.
  int extra_float_digits = 1;  // Any number above 0 asks for all that tell one float from another.
};

/// What a function may depend on besides its arguments. It is fixed for a statement.
struct Environment : TextStyle {
  TimestampTz now{};  // When the transaction began.
  TimestampTz statement_start{};
  ObjectNames* objects = nullptr;  // Null outside a session.
};

}  // namespace tufa
