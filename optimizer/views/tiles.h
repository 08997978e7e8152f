#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tufa {

/// Some of a lattice's dimensions, a bit for each.
using Grain = uint32_t;

/// Past this, there are too many grains to weigh them all.
inline constexpr size_t most_dimensions_to_pick_from = 12;

/// For each grain, about how many groups `rows` rows make. `sample` has, for each dimension, the hashes of its values
/// in some of the rows, which were taken at random.
std::vector<double> count_groups(std::span<const std::vector<uint64_t>> sample, double rows);

struct TileSize {
  double rows;
  double bytes;
};

/// The tiles to make besides `declared`, the most useful first, picked greedily in the manner of Harinarayan, Rajaraman
/// and Ullman. `sizes` has one for each grain, and `budget` is for all of the tiles.
std::vector<Grain> pick_tiles(std::span<const TileSize> sizes, std::span<const Grain> declared, double budget);

}  // namespace tufa
