#include "adapters/files/stored_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/types/text.h"

namespace tufa::files {

StoredFile::StoredFile(std::filesystem::path path, std::string name, bool holds_open)
    : path_(std::move(path)), name_(std::move(name)) {
  open();
  stamp_ = stamp_now();
  fingerprint_ = fingerprint();
  if (!holds_open) close();
}

StoredFile StoredFile::opened() const {
  StoredFile file = *this;
  if (descriptor_ == nullptr) file.open();
  return file;
}

void StoredFile::open() {
  const int descriptor = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // It may have become a pipe.
  if (descriptor < 0) fail_by_errno();
  descriptor_.reset(new int(descriptor), [](const int* own) {
    ::close(*own);
    delete own;
  });
}

void StoredFile::fail_by_errno() const {
  throw SqlError(sqlstate::source_error, R"(cannot read file "{}": {})", printable(name_),
                 std::generic_category().message(errno));
}

StoredFile::Stamp StoredFile::stamp_now() const {
  struct stat status {};
  if (fstat(*descriptor_, &status) != 0) fail_by_errno();
  return {status.st_dev,
          status.st_ino,
          static_cast<size_t>(status.st_size),
          {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

size_t StoredFile::read_unchecked(size_t offset, std::span<char> out) const {
  out = out.first(std::min(out.size(), stamp_.size - offset));
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t count = pread(*descriptor_, &out[done], out.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_by_errno();
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

std::optional<size_t> StoredFile::fingerprint() const {
  const size_t part = std::min<size_t>(stamp_.size, 1024);
  std::string ends(2 * part, '\0');
  read_unchecked(0, std::span(ends).first(part));
  read_unchecked(stamp_.size - part, std::span(ends).last(part));
  return ends.ends_with('\n') ? std::optional(std::hash<std::string>()(ends)) : std::nullopt;
}

// The look comes after the bytes, so that it vouches for them.
size_t StoredFile::read(size_t offset, std::span<char> out) const {
  const size_t count = read_unchecked(offset, out);
  const Stamp now = stamp_now();
  if (now == stamp_) return count;
  if (now.inode == stamp_.inode && now.size > stamp_.size && fingerprint_ && fingerprint() == fingerprint_)
    return count;
  throw SqlError(sqlstate::source_error, R"(file "{}" changed while it was read)", printable(name_))
      .with_hint("Run the query again. To replace a file safely, write it under another name and then rename it.");
}

SqlError StoredFile::error_at(size_t line, SqlError error) const {
  error.message = fmt::format(R"(file "{}"{}: {})", printable(name_), line > 0 ? fmt::format(", line {}", line) : "",
                              error.message);
  return error;
}

}  // namespace tufa::files
