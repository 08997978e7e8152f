#pragma once

#include <deque>
#include <variant>

#include "core/batch.h"
#include "core/memory.h"

namespace tufa {

/// What this process has spilled since it started.
struct SpillTotals {
  std::atomic<uint64_t> files = 0;
  std::atomic<uint64_t> bytes = 0;
};
inline SpillTotals spill_totals;

/// A temporary file of batches. It has no name, so nobody else can open it and no crash leaves it behind.
class SpillFile {
 public:
  struct Extent {
    size_t offset;
    size_t bytes;
  };

  explicit SpillFile(std::shared_ptr<MemoryPool> pool);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  /// Throws SQLSTATE 53100 if the disk or the pool's share of it is full.
  Extent write(const Batch& batch);
  /// The same, in parts of about a page.
  void write_pages(const Batch& batch, std::vector<Extent>& pages);
  Batch read(Extent extent) const;

 private:
  Extent write(std::string_view bytes);

  std::shared_ptr<MemoryPool> pool_;
  int descriptor_;
  size_t size_ = 0;
};

/// Reads some of a file's batches in turn.
class SpilledStream final : public Stream {
 public:
  SpilledStream(std::shared_ptr<const SpillFile> file, std::vector<SpillFile::Extent> pages)
      : file_(std::move(file)), pages_(std::move(pages)) {}

  std::optional<Batch> next() override {
    return next_ < pages_.size() ? std::optional(file_->read(pages_[next_++])) : std::nullopt;
  }

 private:
  std::shared_ptr<const SpillFile> file_;
  std::vector<SpillFile::Extent> pages_;
  size_t next_ = 0;
};

/// A list of batches, in memory for as long as there is room, and on disk after that.
class BatchStore {
 public:
  /// `purpose` is as for a Reservation.
  BatchStore(std::shared_ptr<MemoryPool> pool, const char* purpose) : memory_(std::move(pool), purpose) {}

  size_t size() const { return entries_.size(); }
  /// Wherever they are.
  size_t bytes() const { return bytes_; }
  bool has_spilled() const { return file_ != nullptr; }
  /// It is given back compacted.
  void push_back(const Batch& batch);
  Batch operator[](size_t position) const;
  Batch pop_front();
  void clear();

 private:
  struct Entry {
    std::variant<Batch, SpillFile::Extent> place;
    size_t bytes;
  };

  std::deque<Entry> entries_;
  size_t bytes_ = 0;
  Reservation memory_;
  std::unique_ptr<SpillFile> file_;
};

}  // namespace tufa
