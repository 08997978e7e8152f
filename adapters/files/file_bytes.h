#pragma once

#include <vector>

#include "adapters/files/stored_file.h"

struct z_stream_s;

namespace tufa::files {

/// A file's bytes from first to last, unpacked if it is gzipped.
class FileBytes {
 public:
  FileBytes(const StoredFile& file, Progress& progress);

  const StoredFile& file() const { return file_; }
  /// Fills `out`, but at the end.
  size_t read(std::span<char> out);
  /// How many bytes the whole file would give, going by those so far.
  double expected_size() const;

 private:
  size_t read_stored(std::span<char> out);
  size_t unpack(std::span<char> out);

  StoredFile file_;
  Progress& progress_;
  size_t offset_ = 0;
  size_t unpacked_ = 0;
  std::shared_ptr<z_stream_s> unpacker_;
  std::vector<char> packed_;
  bool is_between_members_ = false;
};

}  // namespace tufa::files
