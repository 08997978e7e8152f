#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace tufa {

/// A materialized view or a lattice, as the config file declares it.
struct MaterializedConfig {
  struct Lattice {
    bool operator==(const Lattice&) const = default;

    size_t dimensions = 0;  // The first outputs of the query.
    size_t measures = 0;    // The rest.
    std::vector<std::vector<std::string>> tiles;
    size_t size = 0;  // That more tiles may be picked within.
  };

  std::string_view kind() const { return lattice ? "lattice" : "materialized view"; }
  bool operator==(const MaterializedConfig&) const = default;

  std::string name;
  std::string query;  // Empty if the source of `table` is to give it.
  std::chrono::milliseconds max_staleness{};
  std::optional<std::chrono::milliseconds> refresh_interval;
  std::string time_zone;  // Empty if none is given.
  bool has_lossless_joins = false;
  std::string table;      // The one that holds the rows, as a query would name it. Empty if Tufa does.
  std::string filled_at;  // A query that says when that was.
  std::optional<Lattice> lattice;
};

}  // namespace tufa
