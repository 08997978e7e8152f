#pragma once

#include "core/vector.h"

namespace tufa::mysql {

/// Appends the value that MySQL has sent as `text`, or throws if it is none of that type.
void append_value(std::string_view text, Vector& out);

}  // namespace tufa::mysql
