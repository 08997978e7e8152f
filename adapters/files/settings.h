#pragma once

#include <filesystem>

#include "adapters/files/dates.h"
#include "adapters/option.h"
#include "core/type.h"

namespace tufa::files {

enum class Format : uint8_t { csv, json };

/// What the config says of a table's files. Whatever it leaves open is worked out from each file.
struct Settings {
  static const std::vector<std::string>& keys();
  /// These settings, and over them those of the options that are among `keys`.
  Settings with(const Option& options) const;

  std::optional<Format> format;
  std::string encoding;
  size_t sample_rows = 100'000;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::vector<std::pair<std::string, Type>> columns;

  std::optional<char> delimiter;
  std::optional<char> quote = '"';
  std::optional<size_t> header_line;  // Zero for none.
  std::optional<size_t> data_line;
  std::vector<std::string> null_values{""};  // An empty field with no quotes is NULL in any case.
  bool pads_rows = false;
  std::optional<bool> skips_totals;

  bool splits_objects = true;
};

/// What a file's name says that it holds, with or without .gz.
std::optional<Format> format_by_name(const std::filesystem::path& file);
/// Without those endings.
std::string bare_name(const std::filesystem::path& file);

}  // namespace tufa::files
