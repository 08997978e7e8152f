#include "adapters/option.h"

#include <absl/strings/str_split.h>

#include <charconv>

#include "core/lists.h"
#include "core/names.h"
#include "core/quantities.h"
#include "sql/vocabulary.h"

namespace tufa {

const Option* Option::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &Option::name);
  return found == children.end() ? nullptr : &*found;
}

const std::vector<Option>& Option::entries() const {
  if (kind != Kind::table) fail("must be a table");
  return children;
}

void Option::allow_only(const std::vector<std::string>& keys) const {
  for (const Option& entry : entries()) {
    if (contains(keys, entry.name)) continue;
    const std::string hint = suggest(entry.name, keys);
    entry.fail("unknown key", hint.empty() ? fmt::format("The keys here are {}.", join(keys, ", ")) : hint);
  }
}

const std::string& Option::text() const {
  if (kind != Kind::text) fail("must be a string in quotes");
  return value;
}

std::vector<std::string> Option::texts() const {
  if (kind == Kind::list) return map_to_vector(children, &Option::text);
  return absl::StrSplit(text(), ',', absl::SkipEmpty());
}

int64_t Option::integer(int64_t least, int64_t most) const {
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (failure != std::errc() || end != value.data() + value.size() || number < least || number > most)
    fail(fmt::format("must be a whole number from {} to {}", least, most));
  return number;
}

bool Option::flag() const {
  if (value != "true" && value != "false") fail("must be true or false");
  return value == "true";
}

size_t Option::size() const {
  const std::optional<size_t> bytes = parse_bytes(text());
  if (!bytes) fail(R"(must be a size such as "2GB")");
  return *bytes;
}

std::chrono::milliseconds Option::time() const {
  const std::optional<std::chrono::milliseconds> span = parse_duration(text());
  if (!span) fail(R"(must be a time such as "1min")");
  return *span;
}

Type Option::sql_type() const {
  const std::string& spelling = text();
  try {
    return parse_type(spelling);
  } catch (const SqlError& error) {
    fail(error.message);
  }
}

size_t Option::choice(const std::vector<std::string>& words) const {
  const size_t found = std::ranges::find(words, value) - words.begin();
  if (found == words.size()) fail(fmt::format(R"(must be "{}")", join(words, R"(" or ")")));
  return found;
}

void Option::fail(std::string_view problem, std::string hint) const {
  throw SqlError(sqlstate::config_file_error, "{}: {}", place, problem).with_hint(std::move(hint));
}

bool Option::operator==(const Option& other) const {
  return std::tie(name, kind, value, children) == std::tie(other.name, other.kind, other.value, other.children);
}

}  // namespace tufa
