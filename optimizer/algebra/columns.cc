#include "optimizer/algebra/columns.h"

#include <algorithm>
#include <bit>

#include "core/keys.h"
#include "core/lists.h"

namespace tufa {

ColumnSet::ColumnSet(std::span<const ColumnId> columns) {
  for (ColumnId column : columns) add(column);
}

void ColumnSet::add(ColumnId column) {
  auto bit = static_cast<size_t>(column);
  words_.resize(std::max(words_.size(), bit / 64 + 1));
  words_[bit / 64] |= uint64_t{1} << (bit % 64);
}

bool ColumnSet::contains(ColumnId column) const {
  auto bit = static_cast<size_t>(column);
  return (word(bit / 64) >> (bit % 64) & 1) != 0;
}

bool ColumnSet::contains(const ColumnSet& other) const { return (other - *this).empty(); }

ColumnList ColumnSet::list() const {
  ColumnList columns;
  for (size_t i = 0; i < words_.size(); ++i) {
    for (uint64_t bits = words_[i]; bits != 0; bits &= bits - 1) {
      columns.push_back(static_cast<ColumnId>(i * 64 + std::countr_zero(bits)));
    }
  }
  return columns;
}

uint64_t ColumnSet::hash() const {
  uint64_t hash = 0;
  for (uint64_t bits : words_) hash = mix_hash(hash, bits);
  return hash;
}

ColumnSet& ColumnSet::operator|=(const ColumnSet& other) {
  words_.resize(std::max(words_.size(), other.words_.size()));
  for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

ColumnSet operator&(ColumnSet a, const ColumnSet& b) {
  for (size_t i = 0; i < a.words_.size(); ++i) a.words_[i] &= b.word(i);
  a.trim();
  return a;
}

ColumnSet operator-(ColumnSet a, const ColumnSet& b) {
  for (size_t i = 0; i < a.words_.size(); ++i) a.words_[i] &= ~b.word(i);
  a.trim();
  return a;
}

void ColumnSet::trim() {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
}

ColumnId Columns::add(ColumnInfo info) {
  infos_.push_back(std::move(info));
  return static_cast<ColumnId>(infos_.size() - 1);
}

std::string Columns::name(ColumnId column) const {
  const std::string& name = (*this)[column].name;
  auto earlier = std::ranges::count(infos_.begin(), infos_.begin() + static_cast<int>(column), name, &ColumnInfo::name);
  return earlier == 0 ? name : name + "#" + std::to_string(earlier + 1);
}

std::string Columns::names(std::span<const ColumnId> columns) const {
  return join(columns, ", ", [&](ColumnId column) { return name(column); });
}

}  // namespace tufa
