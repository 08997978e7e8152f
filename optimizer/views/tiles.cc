#include "optimizer/views/tiles.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/keys.h"
#include "core/polling.h"

namespace tufa {
namespace {

// Haas and Stokes's estimator, which goes by how many values the sample has only once.
double estimate_distinct(std::span<const uint64_t> hashes, double rows) {
  struct Slot {
    uint64_t hash = 0;
    uint32_t count = 0;
  };
  std::vector<Slot> slots(std::bit_ceil(2 * hashes.size() + 1));
  double distinct = 0;
  double single = 0;
  for (const uint64_t hash : hashes) {
    size_t place = hash % slots.size();
    while (slots[place].count > 0 && slots[place].hash != hash) place = (place + 1) % slots.size();
    slots[place].hash = hash;
    const uint32_t count = ++slots[place].count;
    distinct += count == 1 ? 1 : 0;
    single += count == 1 ? 1 : count == 2 ? -1 : 0;
  }
  const auto seen = static_cast<double>(hashes.size());
  return hashes.empty() ? 0 : std::min(rows, seen * distinct / (seen - single + single * seen / rows));
}

void count_finer_grains(std::span<const std::vector<uint64_t>> sample, double rows, Grain grain,
                        const std::vector<uint64_t>& hashes, std::vector<double>& groups) {
  poll_cancellation();
  groups[grain] = estimate_distinct(hashes, rows);
  for (size_t dimension = std::bit_width(grain); dimension < sample.size(); ++dimension) {
    std::vector<uint64_t> finer = hashes;
    for (size_t row = 0; row < finer.size(); ++row) finer[row] = mix_hash(finer[row], sample[dimension][row]);
    count_finer_grains(sample, rows, grain | Grain{1} << dimension, finer, groups);
  }
}

template <class Visit>
void for_each_part(Grain grain, Visit visit) {
  for (Grain part = grain; part != 0; part = (part - 1) & grain) visit(part);
  visit(0);
}

}  // namespace

std::vector<double> count_groups(std::span<const std::vector<uint64_t>> sample, double rows) {
  std::vector<double> groups(size_t{1} << sample.size());
  count_finer_grains(sample, rows, 0, std::vector<uint64_t>(sample[0].size()), groups);
  return groups;
}

// A query is taken to be as likely to use one dimension as two, or as any other number. So each of the many grains in
// the middle weighs little.
std::vector<Grain> pick_tiles(std::span<const TileSize> sizes, std::span<const Grain> declared, double budget) {
  constexpr double most_tiles = 24;  // Each is tried when a query is planned.
  constexpr double rows_worth_sparing = 1000;
  constexpr double cost_of_the_sources = 100;  // Against reading the finest tile.
  std::vector<double> alike(std::bit_width(sizes.size()));
  for (Grain grain = 0; grain < sizes.size(); ++grain) ++alike[std::popcount(grain)];
  std::vector<double> rows_read(sizes.size(), cost_of_the_sources * (sizes.back().rows + rows_worth_sparing));
  const double bytes_of_a_turn = budget / most_tiles;
  auto take = [&](Grain tile) {
    budget -= sizes[tile].bytes;
    for_each_part(tile, [&](Grain part) { rows_read[part] = std::min(rows_read[part], sizes[tile].rows); });
  };
  auto worth_of = [&](Grain tile) {
    double benefit = 0;
    for_each_part(tile, [&](Grain part) {
      const double spared = rows_read[part] - sizes[tile].rows;
      if (spared > std::max(rows_worth_sparing, sizes[tile].rows)) benefit += spared / alike[std::popcount(part)];
    });
    return benefit / (sizes[tile].bytes + bytes_of_a_turn);
  };
  std::ranges::for_each(declared, take);
  std::vector<Grain> picked;
  while (static_cast<double>(picked.size() + declared.size()) < most_tiles) {
    std::pair<double, Grain> best{0, 0};
    for (Grain tile = 1; tile < sizes.size(); ++tile) {
      if (sizes[tile].bytes <= budget) best = std::max(best, {worth_of(tile), tile});
    }
    if (best.first == 0) break;
    take(picked.emplace_back(best.second));
  }
  return picked;
}

}  // namespace tufa
