#pragma once

#include "conventions/enumerable/dense_keys.h"

namespace tufa {

/// Numbers the distinct keys that it is shown, from zero. NULL is a key like any other. It works a batch at a time, so
/// that types are looked at once for each column and not for each row.
class KeyTable {
 public:
  static constexpr uint32_t absent = DenseKeys::absent;

  explicit KeyTable(std::span<const TypeId> types);

  /// The number of each row's key. The rows that brought a new key are added to `new_rows`.
  std::vector<uint32_t> insert(const Batch& keys, std::vector<uint32_t>* new_rows = nullptr);
  /// The number of each row's key, or `absent`.
  std::vector<uint32_t> find(const Batch& keys) const;

  size_t size() const { return size_; }
  Batch keys(size_t first, size_t count) const;
  size_t heap_bytes() const;

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t key = absent;
  };

  template <class OnAbsent, class AfterRound>
  std::vector<uint32_t> probe(const Batch& keys, OnAbsent on_absent, AfterRound after_round) const;
  void make_room(const Batch& keys);
  void rehash(size_t key_count);
  void store(const Batch& keys, std::vector<uint32_t> rows, std::vector<uint32_t>* new_rows);

  std::vector<std::shared_ptr<Vector>> keys_;
  size_t size_ = 0;
  std::optional<DenseKeys> dense_;  // While the keys are single integers, none of them NULL.
  std::vector<Slot> slots_{16};     // Empty while `dense_` serves.
};

}  // namespace tufa
