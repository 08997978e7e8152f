#include "server/engine/plan_cache.h"

#include <utility>

namespace tufa {
namespace {

size_t bytes_without_plan(const std::string& key) {
  constexpr size_t bookkeeping = 1024;  // On the high side, so that statements that never come again are soon dropped.
  return key.size() + bookkeeping;
}

}  // namespace

PlanCache::Known PlanCache::visit(const std::string& key) {
  Entries dropped;
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    ++found->second->known.runs;
    return found->second->known;
  }
  Entries added{{key, {1}, bytes_without_plan(key)}};
  by_key_.emplace(added.front().key, added.begin());
  bytes_ += added.front().bytes;
  entries_.splice(entries_.begin(), added);
  make_room(dropped);
  return {1};
}

void PlanCache::keep(const std::string& key, Kept kept, size_t bytes) {
  Entries dropped;
  auto other = std::make_shared<const Kept>(std::move(kept));
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end() || bytes > most_bytes_ / 4) return;
  Entry& entry = *found->second;
  entry.known.kept.swap(other);
  bytes += bytes_without_plan(key);
  bytes_ = bytes_ - std::exchange(entry.bytes, bytes) + bytes;
  make_room(dropped);
}

void PlanCache::drop_if(const std::function<bool(const PlannedQuery&)>& is_of_no_use) {
  std::vector<std::shared_ptr<const Kept>> dropped;
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.known.kept == nullptr || !is_of_no_use(*entry.known.kept->plan)) continue;
    dropped.push_back(std::move(entry.known.kept));
    bytes_ -= entry.bytes - bytes_without_plan(entry.key);
    entry.bytes = bytes_without_plan(entry.key);
  }
}

size_t PlanCache::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void PlanCache::make_room(Entries& dropped) {
  while (bytes_ > most_bytes_) {
    bytes_ -= entries_.back().bytes;
    by_key_.erase(entries_.back().key);
    dropped.splice(dropped.end(), entries_, std::prev(entries_.end()));
  }
}

}  // namespace tufa
