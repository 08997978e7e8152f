#include "adapters/files/text_window.h"

#include <algorithm>
#include <cstring>

#include "core/types/text.h"

namespace tufa::files {
namespace {

constexpr size_t step_bytes = size_t{512} << 10;
constexpr size_t longest_row_megabytes = 128;

size_t count_leading_ascii(std::string_view text) {
  size_t count = 0;
  for (std::array<uint64_t, 4> words{}; count + sizeof words <= text.size(); count += sizeof words) {
    std::memcpy(words.data(), &text[count], sizeof words);
    if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
  }
  while (count < text.size() && static_cast<signed char>(text[count]) >= 0) ++count;
  return count;
}

}  // namespace

TextWindow::TextWindow(const StoredFile& file, const std::string& encoding, Progress& progress)
    : bytes_(file, progress) {
  constexpr size_t longest_mark = 4;
  read(longest_mark);
  const std::string chosen(encoding_by_first_bytes(text()).value_or(encoding));
  is_encoding_open_ = chosen.empty();
  if (!chosen.empty() && !equals_ignoring_case(chosen, "UTF-8")) recoder_.emplace(chosen);
  if (!has_reached_end_) read(step_bytes);
  recode(0);
  if (text().starts_with(byte_order_mark)) drop(byte_order_mark.size());
}

void TextWindow::extend(size_t line) {
  if (text().size() > longest_row_megabytes << 20) {
    throw file().error_at(
        line, SqlError(sqlstate::program_limit_exceeded, "the row is longer than {} MB", longest_row_megabytes)
                  .with_hint("A quote or a bracket may have been left open."));
  }
  std::memmove(buffer_.data(), text().data(), text().size());
  end_ -= std::exchange(start_, 0);
  const size_t known = end_;
  read(std::max(step_bytes, known));  // Or a long row would be scanned again and again.
  recode(known);
}

void TextWindow::make_room(size_t count) {
  if (buffer_.size() < end_ + count + 1 + slack) buffer_.resize(end_ + count + 1 + slack);
}

void TextWindow::read(size_t count) {
  make_room(count);
  const size_t got = bytes_.read({&buffer_[end_], count});
  end_ += got;
  has_reached_end_ = got < count;
}

void TextWindow::guess_encoding(size_t from) {
  constexpr size_t longest_character = 4;
  const size_t first = from + count_leading_ascii(text().substr(from));
  if (first == end_) return;
  if (!has_reached_end_) read(longest_character);
  is_encoding_open_ = false;
  std::string_view rest = text().substr(first);
  is_encoding_guessed_ = take_code_point(rest) < 0;
  if (is_encoding_guessed_) recoder_.emplace("WINDOWS-1252");
}

void TextWindow::recode(size_t from) {
  if (is_encoding_open_) guess_encoding(from);
  if (recoder_) {
    const std::string_view fresh = text().substr(from);
    if (is_encoding_guessed_ && !may_be_western(fresh)) {
      throw file().error_at(0, SqlError(sqlstate::invalid_byte_sequence, "it is neither UTF-8 nor Windows-1252")
                                   .with_hint(R"(Name its encoding, as in encoding = "windows-1251".)"));
    }
    const std::string recoded = recoder_->recode(fresh, has_reached_end_);
    if (!recoded.empty()) bytes_per_byte_ = static_cast<double>(fresh.size()) / static_cast<double>(recoded.size());
    end_ = from;
    make_room(recoded.size());
    end_ += recoded.copy(&buffer_[end_], recoded.size());
  }
  if (has_reached_end_) buffer_[end_++] = '\n';
}

}  // namespace tufa::files
