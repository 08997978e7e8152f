#pragma once

#include <string>
#include <vector>

namespace tufa {

/// Of a text with several statements, which may not have all come yet.
struct ScriptParts {
  std::vector<size_t> ends;  // Of its whole statements, each just past the semicolon.
  bool has_more = false;     // Something other than blanks and comments follows the last.
};
ScriptParts split_script(const std::string& text);

}  // namespace tufa
