#pragma once

#include <memory>
#include <string>
#include <vector>

// A client's text as a whole, which may hold several statements.

namespace tufa {

struct SelectStatement;

/// The text that the query was given in.
std::shared_ptr<const std::string> script_of(const SelectStatement& select);

/// For a text that may not have all come yet.
struct ScriptParts {
  std::vector<size_t> ends;  // Of its whole statements, each just past the semicolon.
  bool has_more = false;     // Something other than blanks and comments follows the last.
};
ScriptParts split_script(const std::string& text);

}  // namespace tufa
