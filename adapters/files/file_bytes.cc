#include "adapters/files/file_bytes.h"

#include <zlib.h>

namespace tufa::files {

FileBytes::FileBytes(const StoredFile& file, Progress& progress) : file_(file.opened()), progress_(progress) {
  constexpr int gzip_window = 16 + MAX_WBITS;
  std::array<char, 2> magic{};
  if (file_.read(0, magic) < magic.size() || magic != std::array{'\x1f', '\x8b'}) return;
  unpacker_.reset(new z_stream{}, [](z_stream* stream) {
    inflateEnd(stream);
    delete stream;
  });
  if (inflateInit2(unpacker_.get(), gzip_window) != Z_OK) throw std::bad_alloc();
  packed_.resize(size_t{64} << 10);
}

size_t FileBytes::read(std::span<char> out) { return unpacker_ != nullptr ? unpack(out) : read_stored(out); }

double FileBytes::expected_size() const {
  const auto size = static_cast<double>(file_.size());
  if (unpacker_ == nullptr || unpacked_ == 0) return size;
  return size * static_cast<double>(unpacked_) / static_cast<double>(offset_ - unpacker_->avail_in);
}

size_t FileBytes::read_stored(std::span<char> out) {
  if (progress_.is_interrupted) throw SqlError(sqlstate::query_canceled, "the read was interrupted");
  const size_t count = file_.read(offset_, out);
  offset_ += count;
  progress_.bytes += count;
  return count;
}

// Several gzipped files that are put end to end are one.
size_t FileBytes::unpack(std::span<char> out) {
  auto damaged = [&](std::string_view how) {
    return file_.error_at(0, SqlError(malformed_file, "its gzip data is damaged: {}", how));
  };
  z_stream& stream = *unpacker_;
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  while (stream.avail_out > 0) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream.avail_in = read_stored(packed_);
      if (stream.avail_in == 0 && is_between_members_) break;
    }
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw damaged(stream.msg != nullptr ? stream.msg : "it ends too early");
    is_between_members_ = status == Z_STREAM_END;
    if (is_between_members_) inflateReset(&stream);
  }
  unpacked_ += out.size() - stream.avail_out;
  return out.size() - stream.avail_out;
}

}  // namespace tufa::files
