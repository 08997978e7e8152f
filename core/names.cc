#include "core/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/types/text.h"

namespace tufa {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t replaced = diagonal + (ascii_lower(letter) == ascii_lower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<size_t> Identifier::find_in(std::span<const std::string> names) const {
  std::vector<size_t> exact;
  std::vector<size_t> alike;
  for (size_t i = 0; i < names.size(); ++i) {
    if (equals_ignoring_case(names[i], text)) (names[i] == text ? exact : alike).push_back(i);
  }
  return exact.empty() && !quoted ? alike : exact;
}

std::string suggest(std::string_view misspelt, std::span<const std::string> names) {
  size_t too_far = std::min<size_t>(3, misspelt.size() / 2 + 1);
  std::string hint;
  for (const std::string& name : names) {
    if (size_t distance = edit_distance(misspelt, name); distance < too_far) {
      too_far = distance;
      hint = fmt::format(R"(Did you mean "{}"?)", name);
    }
  }
  return hint;
}

}  // namespace tufa
