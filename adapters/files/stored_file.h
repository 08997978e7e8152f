#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <span>

#include "core/error.h"

namespace tufa::files {

inline constexpr SqlState malformed_file{"22P04"};

/// What the reads of one connection share.
struct Progress {
  std::atomic<bool> is_interrupted = false;
  size_t bytes = 0;
};

/// A file as it was at one moment. It is read as that, or not at all. Lines that are added later are left out.
class StoredFile {
 public:
  /// `name` is for errors. One that is held open can still be read after another file has taken its place.
  StoredFile(std::filesystem::path path, std::string name, bool holds_open);

  const std::filesystem::path& path() const { return path_; }
  const std::string& name() const { return name_; }
  size_t size() const { return stamp_.size; }
  bool is_same_as(const StoredFile& other) const { return stamp_ == other.stamp_; }
  /// Itself, held open.
  StoredFile opened() const;
  void close() { descriptor_.reset(); }

  /// Of one that is held open. Fills `out`, but at the end.
  size_t read(size_t offset, std::span<char> out) const;

  /// Puts the file and the line, if that is not zero, before the message.
  SqlError error_at(size_t line, SqlError error) const;

 private:
  struct Stamp {
    uint64_t device = 0;
    uint64_t inode = 0;
    size_t size = 0;
    std::pair<int64_t, int64_t> modified;
    bool operator==(const Stamp&) const = default;
  };

  void open();
  [[noreturn]] void fail_by_errno() const;
  Stamp stamp_now() const;
  size_t read_unchecked(size_t offset, std::span<char> out) const;
  /// Stands for its first and last bytes. Nothing unless it ends a line.
  std::optional<size_t> fingerprint() const;

  std::filesystem::path path_;
  std::string name_;
  std::shared_ptr<const int> descriptor_;
  Stamp stamp_;
  std::optional<size_t> fingerprint_;
};

}  // namespace tufa::files
