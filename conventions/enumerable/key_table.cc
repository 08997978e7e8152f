#include "conventions/enumerable/key_table.h"

#include <bit>
#include <numeric>

#include "core/error.h"
#include "core/keys.h"
#include "core/lists.h"

namespace tufa {

KeyTable::KeyTable(std::span<const TypeId> types)
    : keys_(map_to_vector(types, [](TypeId type) { return std::make_shared<Vector>(type); })) {
  if (types.size() == 1 && DenseKeys::takes(types[0])) dense_.emplace();
}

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
    for (size_t i = 0; i < open.size(); ++i) {
      constexpr size_t fetched_ahead = 16;
      if (i + fetched_ahead < open.size()) __builtin_prefetch(&slots_[places[open[i + fetched_ahead]] & mask]);
      const uint32_t row = open[i];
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
  if (keys.rows == 0) return {};
  make_room(keys);
  std::vector<uint32_t> claimed;
  if (slots_.empty()) {
    std::vector<uint32_t> found = dense_->insert(keys.columns[0], size_, claimed);
    size_ += claimed.size();
    store(keys, std::move(claimed), new_rows);
    return found;
  }
  auto claim = [&](uint32_t row, size_t place, uint32_t hash) {
    claimed.push_back(row);
    slots_[place] = {hash, static_cast<uint32_t>(size_++)};
    return slots_[place].key;
  };
  return probe(keys, claim, [&] { store(keys, std::exchange(claimed, {}), new_rows); });
}

void KeyTable::store(const Batch& keys, std::vector<uint32_t> rows, std::vector<uint32_t>* new_rows) {
  if (rows.empty()) return;
  if (new_rows != nullptr) append_all(*new_rows, rows);
  const Batch added = keys.select(Selection(std::move(rows)));
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i]->append(*added.columns[i].vector, added.columns[i].selection.indices());
  }
}

std::vector<uint32_t> KeyTable::find(const Batch& keys) const {
  if (slots_.empty()) return dense_->find(keys.columns[0]);
  return probe(
      keys, [](uint32_t /*row*/, size_t /*place*/, uint32_t /*hash*/) { return absent; }, [] {});
}

// The two forms are weighed whenever the present one has to grow.
void KeyTable::make_room(const Batch& keys) {
  const size_t key_count = size_ + keys.rows;
  if (key_count > absent / 2) throw SqlError(sqlstate::program_limit_exceeded, "too many distinct keys");
  if (dense_ && !dense_->note(keys.columns[0])) dense_.reset();
  if (slots_.empty() ? dense_ && dense_->covers_range() : 2 * key_count <= slots_.size()) return;
  if (dense_ && dense_->is_worth_it(key_count)) {
    slots_ = std::vector<Slot>();
    return dense_->rebuild(*keys_[0]);
  }
  if (dense_) dense_->clear();
  rehash(key_count);
}

void KeyTable::rehash(size_t key_count) {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * key_count)));
  auto put = [&, mask = slots_.size() - 1](Slot slot) {
    size_t place = slot.hash & mask;
    while (slots_[place].key != absent) place = (place + 1) & mask;
    slots_[place] = slot;
  };
  for (Slot slot : old) {
    if (slot.key != absent) put(slot);
  }
  for (uint32_t key = 0; old.empty() && key < size_;) {
    std::vector<uint64_t> hashes(std::min(max_batch_rows, size_ - key));
    hash_column(keys(key, hashes.size()).columns[0], hashes);
    for (uint64_t hash : hashes) put({static_cast<uint32_t>(hash), key++});
  }
}

Batch KeyTable::keys(size_t first, size_t count) const {
  Selection range = Selection::range(first, count);
  return {count, map_to_vector(keys_, [&](const auto& vector) { return Column(vector, range); })};
}

size_t KeyTable::heap_bytes() const {
  size_t bytes = slots_.capacity() * sizeof(Slot) + (dense_ ? dense_->heap_bytes() : 0);
  for (const auto& vector : keys_) bytes += vector->heap_bytes();
  return bytes;
}

}  // namespace tufa
