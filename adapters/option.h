#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/type.h"

namespace tufa {

/// A setting that only a source's adapter understands, from the config file or the URL. What asks it for a value of the
/// wrong kind throws an error that names its place.
struct Option {
  enum class Kind : uint8_t { table, list, text, bare };  // A bare one is a number, true or false.

  /// Null if this table has no such key.
  const Option* find(std::string_view key) const;
  const std::vector<Option>& entries() const;
  void allow_only(const std::vector<std::string>& keys) const;

  const std::string& text() const;
  /// Of a list, or of a text with commas.
  std::vector<std::string> texts() const;
  int64_t integer(int64_t least, int64_t most) const;
  bool flag() const;
  size_t size() const;
  std::chrono::milliseconds time() const;
  Type sql_type() const;
  /// Its place among them.
  size_t choice(const std::vector<std::string>& words) const;

  [[noreturn]] void fail(std::string_view problem, std::string hint = "") const;
  /// Wherever the two stand.
  bool operator==(const Option& other) const;

  std::string name;
  Kind kind = Kind::table;
  std::string value;
  std::vector<Option> children;  // In the order of the file.
  std::string place;             // As in "tufa.toml:7: sources.sheets.delimiter".
};

}  // namespace tufa
