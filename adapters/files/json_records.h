#pragma once

#include <functional>

#include "adapters/files/records.h"

namespace tufa::files {

/// What to do at a key that is not known.
enum class NewKeys : uint8_t { add, ignore, refuse };

/// The rows are the elements of one array, or else values one after another, as in JSON Lines. An object's members are
/// its fields. Anything else is one field named "value", as an object is too if it is not to be split.
///
/// The block has a column for each of `keys`, which like the window must outlive it. What is in other fields is not
/// checked.
std::unique_ptr<Records> read_json(TextWindow& window, std::vector<std::string>& keys, NewKeys new_keys,
                                   bool splits_objects);

/// Calls `visit` with the cell of each element. Throws if the array is malformed.
void for_each_element(std::string_view array, const std::function<void(Cell)>& visit);

}  // namespace tufa::files
