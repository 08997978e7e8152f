#include "optimizer/views/tiles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/keys.h"

namespace tufa {
namespace {

TEST(Tiles, GroupsAreEstimatedFromASample) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): so that the test is the same each time.
  std::vector<std::vector<uint64_t>> sample(3);
  for (int row = 0; row < 20'000; ++row) {
    const uint64_t day = random() % 1000;
    sample[0].push_back(mix_hash(0, day));
    sample[1].push_back(mix_hash(0, day / 100));
    sample[2].push_back(mix_hash(0, random() % 100));
  }
  const std::vector<double> groups = count_groups(sample, 1e6);
  EXPECT_EQ(groups[0b010], 10);
  EXPECT_EQ(groups[0b011], groups[0b001]) << "the second follows from the first";
  EXPECT_NEAR(groups[0b001], 1000, 10);
  EXPECT_NEAR(groups[0b101], 100'000, 25'000);
}

// Parts, suppliers and customers, of which a pair with customers is as large as the whole.
TEST(Tiles, ThoseThatSpareNothingAreNotPicked) {
  std::vector<TileSize> sizes;
  for (const double rows : {1.0, 2e5, 1e4, 8e5, 1e5, 6e6, 6e6, 6e6}) sizes.push_back({rows, rows});
  const std::vector<Grain> whole{0b111};
  std::vector<Grain> picked = pick_tiles(sizes, whole, 1e9);
  std::ranges::sort(picked);
  EXPECT_EQ(picked, (std::vector<Grain>{0b001, 0b010, 0b011, 0b100}));
  EXPECT_EQ(pick_tiles(sizes, whole, 6.05e6), std::vector<Grain>{0b010});
}

}  // namespace
}  // namespace tufa
