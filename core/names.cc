#include "core/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/types/object_id.h"
#include "core/types/scanner.h"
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
    const std::string_view cut = truncate_name(names[i]);
    if (names[i] == text) {
      exact.push_back(i);
    } else if (quoted ? cut == text : equals_ignoring_case(cut, text) || equals_ignoring_case(names[i], text)) {
      alike.push_back(i);
    }
  }
  return exact.empty() ? alike : exact;
}

std::optional<std::vector<Identifier>> split_names(std::string_view text, char separator) {
  std::vector<Identifier> names;
  Scanner in(text);
  do {
    Identifier& name = names.emplace_back();
    in.take_while(is_space);
    for (; in.skip('"'); name.quoted = true) {
      name.text.append(name.quoted ? "\"" : "").append(in.take_while([](char c) { return c != '"'; }));
      if (!in.skip('"')) return std::nullopt;
    }
    if (!name.quoted) {
      for (char c : in.take_while([&](char c) { return c != separator && !is_space(c); })) name.text += ascii_lower(c);
    }
    in.take_while(is_space);
  } while (in.skip(separator));
  return in.done() ? std::optional(std::move(names)) : std::nullopt;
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
