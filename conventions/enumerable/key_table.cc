#include "conventions/enumerable/key_table.h"

#include <bit>
#include <numeric>

#include "core/error.h"
#include "core/keys.h"
#include "core/lists.h"

namespace tufa {

KeyTable::KeyTable(std::span<const TypeId> types)
    : keys_(map_to_vector(types, [](TypeId type) { return std::make_shared<Vector>(type); })) {}

// Each round walks every open row to an empty slot or to one with its hash, then compares those keys column by column.
// The few rows whose keys differ go on from there in the next round.
template <class OnAbsent, class AfterRound>
std::vector<uint32_t> KeyTable::probe(const Batch& keys, OnAbsent on_absent, AfterRound after_round) const {
  std::vector<uint64_t> hashes(keys.rows);
  for (const Column& column : keys.columns) hash_column(column, hashes);
  std::vector<uint32_t> places(hashes.begin(), hashes.end());
  std::vector<uint32_t> found(keys.rows);
  std::vector<uint8_t> differs(keys.rows);
  std::vector<uint32_t> open(keys.rows);
  std::iota(open.begin(), open.end(), 0);
  const size_t mask = slots_.size() - 1;

  while (!open.empty()) {
    size_t candidates = 0;
    for (uint32_t row : open) {
      auto hash = static_cast<uint32_t>(hashes[row]);
      size_t place = places[row] & mask;
      while (slots_[place].key != absent && slots_[place].hash != hash) place = (place + 1) & mask;
      places[row] = place + 1;
      bool is_absent = slots_[place].key == absent;
      found[row] = is_absent ? on_absent(row, place, hash) : slots_[place].key;
      if (!is_absent) open[candidates++] = row;
    }
    open.resize(candidates);
    after_round();
    for (size_t i = 0; i < keys_.size(); ++i) mark_differences(keys.columns[i], *keys_[i], open, found, differs);
    std::erase_if(open, [&](uint32_t row) { return std::exchange(differs[row], 0) == 0; });
  }
  return found;
}

std::vector<uint32_t> KeyTable::insert(const Batch& keys, std::vector<uint32_t>* new_rows) {
  make_room(size_ + keys.rows);
  std::vector<uint32_t> claimed;
  auto claim = [&](uint32_t row, size_t place, uint32_t hash) {
    claimed.push_back(row);
    slots_[place] = {hash, static_cast<uint32_t>(size_++)};
    return slots_[place].key;
  };
  auto store_claimed = [&] {
    if (new_rows != nullptr) append_all(*new_rows, claimed);
    Batch added = keys.select(Selection(std::exchange(claimed, {})));
    for (size_t i = 0; i < keys_.size(); ++i) {
      keys_[i]->append(*added.columns[i].vector, added.columns[i].selection.indices());
    }
  };
  return probe(keys, claim, store_claimed);
}

std::vector<uint32_t> KeyTable::find(const Batch& keys) const {
  return probe(
      keys, [](uint32_t /*row*/, size_t /*place*/, uint32_t /*hash*/) { return absent; }, [] {});
}

void KeyTable::make_room(size_t key_count) {
  if (key_count > absent / 2) throw SqlError(sqlstate::program_limit_exceeded, "too many distinct keys");
  if (2 * key_count <= slots_.size()) return;
  std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * key_count)));
  const size_t mask = slots_.size() - 1;
  for (Slot slot : old) {
    if (slot.key == absent) continue;
    size_t place = slot.hash & mask;
    while (slots_[place].key != absent) place = (place + 1) & mask;
    slots_[place] = slot;
  }
}

Batch KeyTable::keys(size_t first, size_t count) const {
  Selection range = Selection::range(first, count);
  return {count, map_to_vector(keys_, [&](const auto& vector) { return Column(vector, range); })};
}

size_t KeyTable::heap_bytes() const {
  size_t bytes = slots_.capacity() * sizeof(Slot);
  for (const auto& vector : keys_) bytes += vector->heap_bytes();
  return bytes;
}

}  // namespace tufa
