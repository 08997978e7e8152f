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

/// What differs from one statement to the next.
struct Occasion {
  TimestampTz now{};  // When the transaction began.
  TimestampTz statement_start{};
  ObjectNames* objects = nullptr;  // Null outside a session.
};

/// What a function may depend on besides its arguments. It is fixed for a statement.
class Environment : public TextStyle {
 public:
  Environment(TextStyle style = {}, Occasion occasion = {}) : TextStyle(std::move(style)), occasion_(occasion) {}

  const Occasion& occasion() const {
    if (uses_occasion_ != nullptr) *uses_occasion_ = true;
    return occasion_;
  }
  /// A copy that sets the flag if anything looks at the occasion, and so might come out otherwise on another.
  Environment noting_use_of_occasion(bool& flag) const {
    Environment copy = *this;
    copy.uses_occasion_ = &flag;
    return copy;
  }

 private:
  Occasion occasion_;
  bool* uses_occasion_ = nullptr;
};

}  // namespace tufa
