#pragma once

#include "server/engine/settings.h"

namespace tufa {

struct SettingDefinition {
  /// The values that a setting takes.
  struct Kind {
    std::string_view type;
    /// Returns the value as SHOW spells it, or nothing if it is not allowed. Null where it cannot be changed.
    std::optional<std::string> (*apply)(Settings&, std::string_view value) = nullptr;
    std::string_view allowed;  // Completes "It takes ...".
  };

  std::string_view name;
  std::string_view initial;
  Kind kind;
  std::string_view description;
  bool is_reported = false;
};

/// Sorted, without regard to case.
std::span<const SettingDefinition> setting_definitions();

}  // namespace tufa
