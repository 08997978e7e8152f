#include "core/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "core/error.h"
#include "core/types/scanner.h"

// Only this process reads a file, so values are laid out as it holds them.

namespace tufa {
namespace {

constexpr int32_t not_small = INT32_MIN;  // In the place of a numeric's scale.

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (std::same_as<T, Text>) {
    put(out, static_cast<uint32_t>(value.size()));
    out += value;
  } else if constexpr (std::same_as<T, Numeric>) {
    const std::optional<int64_t> coefficient = value.small_coefficient();
    put<int32_t>(out, coefficient ? value.scale() : not_small);
    coefficient ? put(out, *coefficient) : put<Text>(out, value.to_string());
  } else {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

template <class T>
T take(Scanner& in) {
  if constexpr (std::same_as<T, Text>) {
    return in.take(take<uint32_t>(in));
  } else if constexpr (std::same_as<T, Numeric>) {
    const auto scale = take<int32_t>(in);
    return scale == not_small ? Numeric::parse(take<Text>(in)) : Numeric(take<int64_t>(in), scale);
  } else {
    T value{};
    std::memcpy(&value, in.take(sizeof value).data(), sizeof value);
    return value;
  }
}

/// How values of `T` are laid out: all strings alike.
template <class T>
using Laid = std::conditional_t<std::same_as<Stored<T>, Text>, Text, T>;

std::string encode(const Batch& batch) {
  std::string out;
  put(out, batch.rows);
  for (const Column& column : batch.columns) {
    const bool has_nulls = column.vector->has_nulls();
    put(out, column.vector->type());
    put(out, has_nulls);
    with_native_type(column.vector->type(), [&]<class T>(const T&) {
      const Reader<Laid<T>> values(column);
      for (size_t row = 0; row < batch.rows; ++row) {
        if (has_nulls) put(out, column.is_null(row));
        if (!has_nulls || !column.is_null(row)) put<Laid<T>>(out, values[row]);
      }
    });
  }
  return out;
}

Batch decode(std::string_view bytes) {
  Scanner in(bytes);
  const auto rows = take<size_t>(in);
  std::vector<Vector> vectors;
  while (!in.done()) {
    Vector& values = vectors.emplace_back(take<TypeId>(in), rows);
    const bool has_nulls = take<bool>(in);
    with_native_type(values.type(), [&]<class T>(const T&) {
      for (size_t row = 0; row < rows; ++row)
        has_nulls&& take<bool>(in) ? values.append_null() : values.append(take<Laid<T>>(in));
    });
  }
  return Batch::of(std::move(vectors), rows);
}

SqlError file_error(std::string_view action) {
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  return SqlError(is_full ? sqlstate::disk_full : sqlstate::io_error, "cannot {} a temporary file: {}", action,
                  std::generic_category().message(errno))
      .with_hint("The query does not fit in memory_limit, so it needs room in spill_directory.");
}

int open_nameless(std::filesystem::path directory) {
  if (directory.empty()) directory = std::filesystem::temp_directory_path();
  if (const int opened = open(directory.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
      opened >= 0)
    return opened;
  std::string name = directory / "tufa-XXXXXX";  // Some file systems lack O_TMPFILE.
  const int opened = mkostemp(name.data(), O_CLOEXEC);
  if (opened < 0) throw file_error("make");
  unlink(name.c_str());
  return opened;
}

}  // namespace

SpillFile::SpillFile(std::shared_ptr<MemoryPool> pool)
    : pool_(std::move(pool)), descriptor_(open_nameless(pool_->spill_.directory)) {
  ++spill_totals.files;
}

SpillFile::~SpillFile() {
  close(descriptor_);
  pool_->spilled_ -= size_;
}

SpillFile::Extent SpillFile::write(const Batch& batch) { return write(encode(batch)); }

void SpillFile::write_pages(const Batch& batch, std::vector<Extent>& pages) {
  const std::string whole = encode(batch);
  const size_t parts = std::min(whole.size() / pool_->page_bytes(), batch.rows);
  if (parts <= 1) return pages.push_back(write(whole));
  for (size_t i = 0; i < parts; ++i) {
    const size_t first = batch.rows * i / parts;
    pages.push_back(write(batch.slice(first, batch.rows * (i + 1) / parts - first)));
  }
}

SpillFile::Extent SpillFile::write(std::string_view bytes) {
  const Extent extent{std::exchange(size_, size_ + bytes.size()), bytes.size()};
  if ((pool_->spilled_ += bytes.size()) > pool_->spill_.limit) {
    throw SqlError(sqlstate::disk_full, "temporary files would take more than {} kB", pool_->spill_.limit / 1024)
        .with_hint("Narrow the query, or raise spill_limit.");
  }
  spill_totals.bytes += bytes.size();
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno != EINTR) throw file_error("write");
    done += std::max<ssize_t>(count, 0);
  }
  return extent;
}

Batch SpillFile::read(Extent extent) const {
  std::string bytes(extent.bytes, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(extent.offset + done));
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) throw file_error("read");
    done += std::max<ssize_t>(count, 0);
  }
  return decode(bytes);
}

void BatchStore::push_back(const Batch& batch) {
  Batch compact = batch.compacted();
  const size_t bytes = compact.heap_bytes();
  if (memory_.try_resize(memory_.bytes() + bytes)) {
    entries_.push_back({std::move(compact), bytes});
  } else {
    if (file_ == nullptr) file_ = std::make_unique<SpillFile>(memory_.pool());
    entries_.push_back({file_->write(compact), bytes});
  }
  bytes_ += bytes;
}

Batch BatchStore::operator[](size_t position) const {
  const auto& place = entries_[position].place;
  return std::holds_alternative<Batch>(place) ? std::get<Batch>(place)
                                              : file_->read(std::get<SpillFile::Extent>(place));
}

Batch BatchStore::pop_front() {
  Batch batch = (*this)[0];
  const Entry& first = entries_.front();
  if (std::holds_alternative<Batch>(first.place)) memory_.resize(memory_.bytes() - first.bytes);
  bytes_ -= first.bytes;
  entries_.pop_front();
  if (entries_.empty()) file_.reset();
  return batch;
}

void BatchStore::clear() {
  entries_.clear();
  bytes_ = 0;
  memory_.resize(0);
  file_.reset();
}

}  // namespace tufa
