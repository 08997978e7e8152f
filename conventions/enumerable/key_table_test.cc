#include "conventions/enumerable/key_table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace tufa {
namespace {

// With this many keys, some share all 32 bits of their hash, which is the case that takes a second round.
TEST(KeyTable, NumbersKeysAsAMapWould) {
  using Key = std::pair<std::optional<int64_t>, std::string>;
  std::mt19937 dice(1);
  KeyTable table(std::array{TypeId::int8, TypeId::text});
  std::map<Key, uint32_t> numbers;

  for (int round = 0; round < 200; ++round) {
    std::vector<Key> keys(max_batch_rows);
    std::vector<Vector> vectors{Vector(TypeId::int8), Vector(TypeId::text)};
    for (auto& [number, text] : keys) {
      if (dice() % 20 != 0) number = dice() % 200'000;
      text.assign(dice() % 3, 'x');
      number ? vectors[0].append(*number) : vectors[0].append_null();
      vectors[1].append(text);
    }
    Batch batch = Batch::of(std::move(vectors), keys.size());

    std::vector<uint32_t> before = table.find(batch);
    for (size_t row = 0; row < keys.size(); ++row) {
      ASSERT_EQ(before[row], numbers.contains(keys[row]) ? numbers[keys[row]] : KeyTable::absent);
    }
    const size_t old_size = table.size();
    std::vector<uint32_t> new_rows;
    std::vector<uint32_t> given = table.insert(batch, &new_rows);
    for (size_t row = 0; row < keys.size(); ++row)
      ASSERT_EQ(numbers.emplace(keys[row], given[row]).first->second, given[row]);
    ASSERT_EQ(table.size(), numbers.size());
    ASSERT_EQ(new_rows.size(), table.size() - old_size);
  }
}

// Integers move between an array and a hash table as their range and their number grow.
TEST(KeyTable, NumbersIntegersAsAMapWouldHoweverTheyAreSpread) {
  constexpr std::array<int64_t, 3> starts{0, std::numeric_limits<int64_t>::min(),
                                          std::numeric_limits<int64_t>::max() - 3000};
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937_64 dice(seed);
    KeyTable table(std::array{TypeId::int8});
    std::map<std::optional<int64_t>, uint32_t> numbers;
    for (uint64_t round = 0, width = 10; round < 20; ++round, width += dice() % (dice() % 20 == 0 ? 100'000 : 500)) {
      std::vector<std::optional<int64_t>> keys(1 + dice() % 700);
      Vector values(TypeId::int8);
      for (std::optional<int64_t>& key : keys) {
        if (dice() % 20'000 != 0)
          key = static_cast<int64_t>(starts.at(seed % 3) + dice() % width - (seed % 2 == 0 ? 0 : width / 2));
        key ? values.append(*key) : values.append_null();
      }
      const Batch batch{keys.size(), {Column(std::move(values))}};
      for (size_t row = 0; uint32_t found : table.find(batch)) {
        const auto known = numbers.find(keys[row++]);
        ASSERT_EQ(found, known != numbers.end() ? known->second : KeyTable::absent) << seed;
      }
      for (size_t row = 0; uint32_t given : table.insert(batch))
        ASSERT_EQ(numbers.emplace(keys[row++], given).first->second, given) << seed;
      ASSERT_EQ(table.size(), numbers.size()) << seed;
    }
  }
}

}  // namespace
}  // namespace tufa
