#include "adapters/files/encoding.h"

#include <iconv.h>

#include <array>

#include "core/error.h"
#include "core/types/text.h"

namespace tufa::files {
namespace {

std::shared_ptr<void> open_converter(const std::string& encoding) {
  // After a slash come flags that drop or replace what does not fit.
  if (encoding.empty() || encoding.find('/') != std::string::npos) return nullptr;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : std::shared_ptr<void>(converter, iconv_close);
}

}  // namespace

std::optional<std::string_view> encoding_by_first_bytes(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> marks{{{byte_order_mark, "UTF-8"},
                                                                                {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                                {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                                {"\xff\xfe", "UTF-16LE"},
                                                                                {"\xfe\xff", "UTF-16BE"}}};
  for (const auto& [mark, encoding] : marks) {
    if (bytes.starts_with(mark)) return encoding;
  }
  if (bytes.size() < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) return std::nullopt;
  return bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
}

bool may_be_western(std::string_view bytes) {
  constexpr size_t longest_run = 3;
  size_t run = 0;
  char before = '\0';
  for (const char byte : bytes) {
    run = static_cast<signed char>(byte) < 0 ? run + 1 : 0;
    if (run > longest_run || (before == '\xc3' && is_utf8_continuation(byte))) return false;
    before = byte;
  }
  return true;
}

bool Recoder::knows(const std::string& encoding) { return open_converter(encoding) != nullptr; }

Recoder::Recoder(const std::string& encoding)
    : converter_(open_converter(encoding)), unit_bytes_(to_lower(encoding).starts_with("utf-16") ? 2 : 1) {
  if (converter_ == nullptr) throw SqlError(sqlstate::source_error, "this system's iconv cannot read {}", encoding);
}

std::string Recoder::recode(std::string_view bytes, bool are_last) {
  constexpr size_t most_growth = 4;
  unfinished_.append(bytes);
  std::string text(most_growth * unfinished_.size() + most_growth, '\0');
  char* in = unfinished_.data();
  char* out = text.data();
  size_t in_left = unfinished_.size();
  size_t out_left = text.size();
  while (iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && (errno != EINVAL || are_last)) {
    if (out_left == 0) throw SqlError(sqlstate::source_error, "the encoding gives too much text for its bytes");
    const size_t skipped = std::min(unit_bytes_, in_left);
    in += skipped;
    in_left -= skipped;
    *out++ = '\xff';
    --out_left;
  }
  if (are_last) iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
  unfinished_.erase(0, unfinished_.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace tufa::files
