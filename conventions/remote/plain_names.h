#pragma once

#include <string_view>

namespace tufa {

/// Whether a name means itself without quotes, in every dialect. Servers gain keywords, so SQL that is run always has
/// the quotes.
bool is_plain_name(std::string_view name);

}  // namespace tufa
