#include "adapters/files/json_records.h"

#include <absl/container/flat_hash_map.h>

#include <cstring>

#include "adapters/files/marks.h"
#include "core/types/json.h"
#include "core/types/text.h"

namespace tufa::files {
namespace {

using enum Cell::Kind;

Cell::Kind kind_of(std::string_view json) {
  switch (json[0]) {
    case '"': return json_string;
    case '[': return json_array;
    case '{': return json_object;
    default: return json == "null" ? null : json == "true" || json == "false" ? json_boolean : json_number;
  }
}

// For so few bytes, a call of memcmp would take longer.
bool is_at(const char* place, std::string_view text) {
  constexpr size_t step = sizeof(uint64_t);
  if (text.size() < step) return std::equal(text.begin(), text.end(), place, std::equal_to());
  auto is_same = [&](size_t i) { return std::memcmp(&place[i], &text[i], step) == 0; };
  for (size_t i = 0; i + step < text.size(); i += step) {
    if (!is_same(i)) return false;
  }
  return is_same(text.size() - step);
}

/// Walks over the JSON in a window. Each step gives nothing if the text ends first.
class JsonScanner {
 public:
  JsonScanner(std::string_view text, size_t line)
      : at_(text.data()), end_(at_ + text.size()), line_(line), marks_(text, {'"', '\\', '\n', '\r'}) {}

  const char* position() const { return at_; }
  size_t line() const { return line_; }
  /// Of the last string.
  bool had_escapes() const { return had_escapes_; }

  /// The next character that is not blank, which it does not take.
  std::optional<char> peek() {
    for (; at_ < end_; ++at_) {
      if (static_cast<unsigned char>(*at_) > ' ' || !is_space(*at_)) return *at_;
      if (*at_ == '\r' && at_ + 1 == end_) break;
      if (*at_ == '\n' || (*at_ == '\r' && at_[1] != '\n')) ++line_;
    }
    return std::nullopt;
  }
  void skip() { ++at_; }

  /// Takes it if it comes next. It has so many line breaks.
  bool skip(std::string_view text, size_t lines) {
    if (end_ - at_ < std::ssize(text) || !is_at(at_, text)) return false;
    at_ += text.size();
    line_ += lines;
    return true;
  }

  /// Empty if the text ends first.
  std::string_view take_value() {
    if (!peek()) return {};
    const char* const start = at_;
    const bool is_whole = *at_ == '"' ? skip_string() : *at_ == '{' || *at_ == '[' ? skip_nested() : skip_word();
    return {start, is_whole ? at_ : start};
  }

  [[noreturn]] void fail(std::string_view expected) const {
    const std::string_view rest = std::string_view(at_, end_).substr(0, 20);
    throw SqlError(malformed_file, R"(it is not JSON: expected {}, but found "{}")", expected,
                   printable(rest.substr(0, rest.find_first_of("\r\n", 1))));
  }

 private:
  bool skip_string() {
    had_escapes_ = false;
    for (const char* mark = marks_.next_from(at_ + 1); mark != nullptr; mark = marks_.next_from(mark + 2)) {
      if (*mark == '"') {
        at_ = mark + 1;
        return true;
      }
      if (*mark != '\\') throw SqlError(malformed_file, "it is not JSON: a string is not closed on its line");
      had_escapes_ = true;
    }
    return false;
  }

  bool skip_nested() {
    size_t depth = 0;
    while (const std::optional<char> next = peek()) {
      if (next == '"') {
        if (!skip_string()) return false;
        continue;
      }
      skip();
      if (*next == '{' || *next == '[') ++depth;
      if ((*next == '}' || *next == ']') && --depth == 0) return true;
    }
    return false;
  }

  // Python writes NaN and Infinity.
  bool skip_word() {
    auto is_of_word = [](char c) { return is_digit(c) || c == '.' || c == '-' || is_letter(c) || c == '+'; };
    const char* stop = at_;
    while (stop < end_ && is_of_word(*stop)) ++stop;
    if (stop == end_) return false;
    const std::string_view word(at_, stop);
    const bool is_known = !word.empty() && (is_digit(word[0]) || word[0] == '-' || word == "null" || word == "true" ||
                                            word == "false" || word == "NaN" || word == "Infinity");
    if (!is_known) fail("a value");
    at_ = stop;
    return true;
  }

  const char* at_;
  const char* end_;
  size_t line_;
  Marks marks_;
  bool had_escapes_ = false;
};

class JsonRecords final : public Records {
 public:
  JsonRecords(TextWindow& window, std::vector<std::string>& keys, NewKeys new_keys, bool splits_objects)
      : window_(window), keys_(keys), new_keys_(new_keys), splits_objects_(splits_objects) {
    for (const std::string& key : keys) columns_.emplace(key, columns_.size());
    block_.columns.resize(keys.size());
  }

  const Block& next(size_t most_rows) override {
    for (scan(most_rows); block_.rows() == 0 && !window_.has_reached_end(); scan(most_rows)) window_.extend(line_);
    if (block_.rows() == 0 && (!window_.text().empty() || place_ == Place::in_array || place_ == Place::after_element))
      throw window_.file().error_at(line_, SqlError(malformed_file, "it is not JSON: a bracket is not closed"));
    return block_;
  }

 private:
  enum class Place : uint8_t { start, among_values, in_array, after_element, after_array };
  enum class Step : uint8_t { to_value, past_object, past_text };
  static constexpr size_t unwanted = SIZE_MAX;

  /// What came before a member's value, from the comma to the colon. Most objects repeat those of the one before.
  struct Lead {
    std::string text;
    size_t lines;
    size_t column;
  };

  void scan(size_t most_rows) {
    block_.lines.clear();
    unescaped_.clear();
    for (std::vector<Cell>& cells : block_.columns) cells.assign(most_rows, {});
    room_ = most_rows;
    JsonScanner in(window_.text(), line_);
    auto drop_scanned = [&] {
      window_.drop(in.position() - window_.text().data());
      line_ = in.line();
    };
    try {
      while (block_.rows() < most_rows) {
        const bool is_at_row = go_to_row(in);
        drop_scanned();
        if (!is_at_row || !scan_row(in)) break;
        block_.lines.push_back(line_);
        if (place_ == Place::in_array) place_ = Place::after_element;
        drop_scanned();
      }
    } catch (SqlError& error) {
      throw window_.file().error_at(in.line(), std::move(error));
    }
    for (std::vector<Cell>& cells : block_.columns) cells.resize(block_.rows());
  }

  bool go_to_row(JsonScanner& in) {
    for (std::optional<char> next; (next = in.peek()); in.skip()) {
      if (place_ == Place::start && next == '[') {
        place_ = Place::in_array;
      } else if ((place_ == Place::in_array || place_ == Place::after_element) && next == ']') {
        place_ = Place::after_array;
      } else if (place_ == Place::after_element) {
        if (next != ',') in.fail("a comma or ]");
        place_ = Place::in_array;
      } else {
        if (place_ == Place::after_array) in.fail("nothing after the array");
        if (place_ == Place::start) place_ = Place::among_values;
        return true;
      }
    }
    return false;
  }

  [[gnu::flatten]] bool scan_row(JsonScanner& in) {
    if (!splits_objects_ || in.peek() != '{') return scan_field(in, column_for("value"));
    in.skip();
    for (size_t count = 0;; ++count) {
      if (count == leads_.size() || !in.skip(leads_[count].text, leads_[count].lines)) {
        if (const Step step = scan_lead(in, count); step != Step::to_value) return step == Step::past_object;
      }
      if (!scan_field(in, leads_[count].column)) return false;
    }
  }

  [[gnu::noinline]] Step scan_lead(JsonScanner& in, size_t count) {
    const char* const start = in.position();
    const size_t first_line = in.line();
    std::optional<char> next = in.peek();
    if (next && next != '}' && count > 0) {
      if (next != ',') in.fail("a comma or }");
      in.skip();
      next = in.peek();
    }
    if (!next) return Step::past_text;
    if (next == '}') {
      in.skip();
      return Step::past_object;
    }
    if (next != '"') in.fail("a key");
    const std::string_view key = in.take_value();
    if (key.empty() || !in.peek()) return Step::past_text;
    if (in.peek() != ':') in.fail("a colon");
    in.skip();
    Lead& lead = count < leads_.size() ? leads_[count] : leads_.emplace_back();
    lead.text.assign(start, in.position());
    lead.lines = in.line() - first_line;
    lead.column = column_for(unquoted(key, in));
    return Step::to_value;
  }

  bool scan_field(JsonScanner& in, size_t column) {
    const std::string_view json = in.take_value();
    if (!json.empty() && column != unwanted) {
      const Cell::Kind kind = kind_of(json);
      block_.columns[column][block_.rows()] = {kind == json_string ? string_value(json, in) : json, kind};
    }
    return !json.empty();
  }

  // To a survey a bad string is just text, so that the other columns can be read.
  std::string_view string_value(std::string_view json, const JsonScanner& in) try {
    return unquoted(json, in);
  } catch (const SqlError&) {
    if (new_keys_ != NewKeys::add) throw;
    return json;
  }

  std::string_view unquoted(std::string_view json, const JsonScanner& in) {
    return in.had_escapes() ? unescaped_.emplace_back(*JsonValue::parse(json).as_text())
                            : json.substr(1, json.size() - 2);
  }

  size_t column_for(std::string_view key) {
    const auto found = columns_.find(absl::string_view(key.data(), key.size()));
    return found != columns_.end() ? found->second : column_for_new(key);
  }

  size_t column_for_new(std::string_view key) {
    if (new_keys_ == NewKeys::ignore) return unwanted;
    if (new_keys_ == NewKeys::refuse) {
      throw SqlError(malformed_file, R"(the key "{}" is not in the rows that the columns were taken from)",
                     printable(key))
          .with_hint(R"(Declare it under the table's columns, or set sample_rows = "all".)");
    }
    check_text(key);
    if (keys_.size() == most_columns) {
      throw SqlError(sqlstate::too_many_columns, "the objects have more than {} different keys", most_columns)
          .with_hint("Set split_objects = false, to read each as one jsonb.");
    }
    keys_.emplace_back(key);
    block_.columns.emplace_back(room_);
    return columns_[keys_.back()] = keys_.size() - 1;
  }

  TextWindow& window_;
  std::vector<std::string>& keys_;
  const NewKeys new_keys_;
  const bool splits_objects_;
  absl::flat_hash_map<std::string, size_t> columns_;
  std::vector<Lead> leads_;
  Place place_ = Place::start;
  size_t line_ = 1;
  size_t room_ = 0;
  std::deque<std::string> unescaped_;
  Block block_;
};

}  // namespace

std::unique_ptr<Records> read_json(TextWindow& window, std::vector<std::string>& keys, NewKeys new_keys,
                                   bool splits_objects) {
  return std::make_unique<JsonRecords>(window, keys, new_keys, splits_objects);
}

void for_each_element(std::string_view array, const std::function<void(Cell)>& visit) {
  for (const JsonValue element : JsonValue::parse(array).elements()) {
    const Cell::Kind kind = kind_of(element.text());
    kind == json_string ? visit({*element.as_text(), kind}) : visit({element.text(), kind});
  }
}

}  // namespace tufa::files
