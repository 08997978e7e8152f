#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tufa::files {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// By its byte-order mark, or by the zero byte that UTF-16 has in an ASCII character.
std::optional<std::string_view> encoding_by_first_bytes(std::string_view bytes);

/// Whether the bytes could be Windows-1252. Other scripts have long runs of high bytes, and UTF-8 has its own pairs.
bool may_be_western(std::string_view bytes);

/// Turns a stream of bytes into UTF-8. What has no meaning becomes a byte that no text may hold, so that the error
/// comes where its line and column are known.
class Recoder {
 public:
  static bool knows(const std::string& encoding);
  explicit Recoder(const std::string& encoding);

  /// It keeps an unfinished character for the next call, unless these are the last bytes.
  std::string recode(std::string_view bytes, bool are_last);

 private:
  std::shared_ptr<void> converter_;
  size_t unit_bytes_;
  std::string unfinished_;
};

}  // namespace tufa::files
