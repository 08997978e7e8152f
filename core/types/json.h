#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tufa {

/// A view of well-formed JSON text. Both json and jsonb are kept as text, so finding a part of one builds no tree and
/// copies nothing.
class JsonValue {
 public:
  /// In jsonb's order.
  enum class Kind : uint8_t { null, string, number, boolean, array, object };
  using Member = std::pair<std::string, JsonValue>;

  /// For text that is known to be well formed.
  explicit JsonValue(std::string_view text);
  /// Throws SQLSTATE 22P02 unless it is.
  static JsonValue parse(std::string_view text);
  /// The same in one pass with finding an object's keys and values, which replace those in `parts`.
  static JsonValue parse(std::string_view text, std::vector<JsonValue>& parts);

  std::string_view text() const { return text_; }
  Kind kind() const;
  std::string_view kind_name() const;
  bool is_container() const { return kind() >= Kind::array; }

  /// What a string holds, and the text of anything else. Nothing for null.
  std::optional<std::string> as_text() const;
  /// Both are empty for a value of another kind.
  std::vector<JsonValue> elements() const;
  std::vector<Member> members() const;
  std::optional<JsonValue> member(std::string_view key) const;
  /// From 0, or backwards from -1.
  std::optional<JsonValue> element(int64_t index) const;

  /// Throws SQLSTATE 54001 if it is nested more deeply than `parse` allows. Any jsonb passes, but a json may not.
  void check_depth() const;
  /// As jsonb has it: with plain numbers, one blank after each comma and colon, and each key once, in order.
  std::string canonical() const;

 private:
  std::string_view text_;
};

/// Keys, and the JSON text of their values.
using JsonFields = std::vector<std::pair<std::string, std::string>>;

/// Of values that are in canonical form, this is too. The last of equal keys wins.
std::string canonical_object(JsonFields fields);
std::string canonical_array(const std::vector<std::string>& elements);

/// The index that a step of a path stands for in an array, if it is a number.
std::optional<int32_t> path_index(std::string_view step);

}  // namespace tufa
