#pragma once

#include "adapters/files/encoding.h"
#include "adapters/files/file_bytes.h"

namespace tufa::files {

/// A window that moves over a file's text, in UTF-8. The text always ends with a line break. It is not yet checked to
/// be well formed.
class TextWindow {
 public:
  /// So many bytes past the end of `text` may be loaded.
  static constexpr size_t slack = 64;

  /// With no `encoding`, the first byte that is not ASCII decides between UTF-8 and Windows-1252.
  TextWindow(const StoredFile& file, const std::string& encoding, Progress& progress);

  const StoredFile& file() const { return bytes_.file(); }
  std::string_view text() const { return {buffer_.data() + start_, end_ - start_}; }
  bool has_reached_end() const { return has_reached_end_; }
  /// Roughly, the part of the file that has been dropped.
  double share_dropped() const { return static_cast<double>(dropped_) * bytes_per_byte_ / bytes_.expected_size(); }

  void drop(size_t count) {
    start_ += count;
    dropped_ += count;
  }
  /// Adds to the text, and moves it. `line` is where it starts, for the error if it has grown too long.
  void extend(size_t line);

 private:
  void make_room(size_t count);
  void read(size_t count);
  void guess_encoding(size_t from);
  void recode(size_t from);

  FileBytes bytes_;
  std::vector<char> buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  size_t dropped_ = 0;
  double bytes_per_byte_ = 1;
  bool has_reached_end_ = false;
  bool is_encoding_open_ = false;
  bool is_encoding_guessed_ = false;
  std::optional<Recoder> recoder_;
};

}  // namespace tufa::files
