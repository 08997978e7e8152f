#include "conventions/enumerable/prefix_sort.h"

#include <bit>
#include <numeric>

#include "core/lists.h"
#include "core/workers.h"

// A radix sort of numbers that stand for the first key. Rows that tie get new numbers, for more of that key's text or
// for the next key, and are sorted again. So values are seldom compared, and each is fetched about once.

namespace tufa {
namespace {

class PrefixSort {
 public:
  PrefixSort(const Execution& execution, const RowBuffer& rows, const RowOrder& order, size_t count)
      : execution_(execution),
        rows_(rows),
        order_(order),
        count_(std::min(count, rows.size())),
        entries_(std::make_unique_for_overwrite<SortEntry[]>(2 * rows.size())) {}

  std::vector<uint32_t> run() {
    const Entries all(entries_.get(), rows_.size());
    for (uint32_t row = 0; SortEntry & entry : all) entry.row = row++;
    put_off_.push_back({all});
    while (!put_off_.empty()) {
      const std::vector<Job> jobs = std::exchange(put_off_, {});
      std::atomic<size_t> next = 0;
      work_in_lanes(std::min(execution_.threads, jobs.size()), [&](size_t /*lane*/) {
        const size_t number = next++;
        if (number < jobs.size()) sort(jobs[number]);
        return number < jobs.size();
      });
    }
    return map_to_vector(all.first(count_), [](const SortEntry& entry) -> uint32_t { return entry.row; });
  }

 private:
  using Entries = std::span<SortEntry>;

  /// Rows that have tied on all before this much of this key.
  struct Job {
    Entries entries;
    size_t key = 0;
    size_t depth = 0;
    std::optional<Ties> ties;  // Set once they have their numbers.
  };

  Entries scratch_for(Entries entries) const { return {entries.data() + rows_.size(), entries.size()}; }

  void sort(Job job) {
    constexpr size_t few_entries = 24;
    if (job.entries.size() < 2 || job.key == order_.keys().size() || job.entries.data() >= entries_.get() + count_)
      return;
    if (job.entries.size() >= max_batch_rows) execution_.cancellation.check();
    if (!job.ties) {
      if (job.depth == 0) job.entries = set_nulls_aside(job);
      if (job.entries.size() < 2) return;
      job.ties = fill(job);
    }
    job.entries.size() <= few_entries ? sort_few(job) : distribute(job);
  }

  /// Returns the other rows.
  Entries set_nulls_aside(const Job& job) {
    const RowOrder::Key& key = order_.keys()[job.key];
    const Vector& values = rows_.column(key.position);
    if (!values.has_nulls()) return job.entries;
    const Entries scratch = scratch_for(job.entries);
    size_t early = 0;
    size_t late = 0;
    for (const SortEntry entry : job.entries)
      (values.is_null(entry.row) == key.how.nulls_first ? job.entries[early++] : scratch[late++]) = entry;
    std::ranges::copy(scratch.first(late), job.entries.last(late).begin());
    sort({key.how.nulls_first ? job.entries.first(early) : job.entries.last(late), job.key + 1});
    return key.how.nulls_first ? job.entries.last(late) : job.entries.first(early);
  }

  Ties fill(const Job& job) const {
    const RowOrder::Key& key = order_.keys()[job.key];
    const Ties ties = fill_prefixes(rows_.column(key.position), job.entries, job.depth);
    for (size_t i = 0; key.how.descending && i < job.entries.size(); ++i)
      job.entries[i].prefix = ~job.entries[i].prefix;
    return ties;
  }

  void sort_few(const Job& job) {
    const Entries entries = job.entries;
    for (size_t i = 1; i < entries.size(); ++i) {
      const SortEntry entry = entries[i];
      size_t place = i;
      for (; place > 0 && entries[place - 1].prefix > entry.prefix; --place) entries[place] = entries[place - 1];
      entries[place] = entry;
    }
    for (size_t first = 0, end = 1; first < entries.size(); first = end++) {
      while (end < entries.size() && entries[end].prefix == entries[first].prefix) ++end;
      if (end - first > 1) break_tie({entries.subspan(first, end - first), job.key, job.depth, job.ties});
    }
  }

  /// Into buckets, by the highest bits in which the numbers differ. Those of a large job go to all threads.
  void distribute(const Job& job) {
    constexpr size_t most_bits = 11;
    constexpr size_t large_job = 1 << 16;
    uint64_t least = ~uint64_t{0};
    uint64_t greatest = 0;
    for (const SortEntry& entry : job.entries) {
      least = std::min(least, uint64_t{entry.prefix});
      greatest = std::max(greatest, uint64_t{entry.prefix});
    }
    if (least == greatest) return break_tie(job);
    const size_t bits = std::min<size_t>(most_bits, std::bit_width(job.entries.size()) - 1);
    const size_t shift = std::max<size_t>(std::bit_width(greatest - least), bits) - bits;
    std::vector<uint32_t> ends(((greatest - least) >> shift) + 1);
    for (const SortEntry& entry : job.entries) ++ends[(entry.prefix - least) >> shift];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
    const Entries scratch = scratch_for(job.entries);
    for (const SortEntry& entry : job.entries) scratch[ends[(entry.prefix - least) >> shift]++] = entry;
    std::ranges::copy(scratch, job.entries.begin());

    std::unique_lock lock(mutex_, std::defer_lock);
    if (job.entries.size() >= large_job) lock.lock();
    for (uint32_t first = 0; const uint32_t end : ends) {
      const Job bucket{job.entries.subspan(first, end - first), job.key, job.depth, job.ties};
      if (end - std::exchange(first, end) > 1) lock ? put_off_.push_back(bucket) : sort(bucket);
    }
  }

  void break_tie(const Job& job) {
    constexpr size_t deepest = 16;  // Long texts that are the same are quicker to compare.
    if (job.ties == Ties::are_equal) return sort({job.entries, job.key + 1});
    if (job.ties == Ties::differ_deeper && job.depth < deepest) return sort({job.entries, job.key, job.depth + 1});
    uint16_t until_check = 1;
    std::ranges::sort(job.entries, [&](SortEntry a, SortEntry b) {
      if (--until_check == 0) execution_.cancellation.check();
      const auto order = order_.compare(rows_, a.row, b.row);
      return order != 0 ? order < 0 : a.row < b.row;
    });
  }

  const Execution& execution_;
  const RowBuffer& rows_;
  const RowOrder& order_;
  const size_t count_;
  const std::unique_ptr<SortEntry[]> entries_;  // And as many again, to move them through.
  std::mutex mutex_;
  std::vector<Job> put_off_;
};

}  // namespace

std::vector<uint32_t> first_rows(const Execution& execution, const RowBuffer& rows, const RowOrder& order,
                                 size_t count) {
  return PrefixSort(execution, rows, order, count).run();
}

}  // namespace tufa
