#pragma once

#include "server/views/filling.h"

namespace tufa {

/// A materialized view or a lattice at run time. All threads share it.
class MaterializedView {
 public:
  using Clock = Cancellation::Clock;

  explicit MaterializedView(MaterializedConfig config) : config_(std::move(config)) {}

  const MaterializedConfig& config() const { return config_; }

  struct State {
    std::shared_ptr<const Filling> filling;  // Null if it has no rows.
    uint64_t generation = 0;                 // Counts the changes of that.
    bool is_refreshing = false;
    std::string error;  // Of the last refresh.
    uint64_t failures = 0;
  };
  /// With no rows if they are of sources that are not among these.
  State state(std::span<const std::shared_ptr<Source>> sources) const;
  uint64_t generation() const { return generation_; }

  /// Waits for one that is under way, and then begins its own. If it throws, the old rows stay.
  void refresh(const std::shared_ptr<Engine>& engine, const Cancellation& cancellation);
  /// It too waits for one that is under way.
  void drop_rows(Engine& engine, const Cancellation& cancellation);
  /// When it next wants a refresh.
  Clock::time_point due(std::span<const std::shared_ptr<Source>> sources) const;

  void count_use() { ++uses_; }
  uint64_t uses() const { return uses_; }

 private:
  void swap_in(Engine& engine, std::shared_ptr<const Filling> filling);

  const MaterializedConfig config_;
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<uint64_t> uses_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any has_ended_;
  State state_;
  int failures_in_a_row_ = 0;
  Clock::time_point due_;
};

/// As admins see it.
struct ViewStatus {
  ViewStatus(const MaterializedView& view, std::span<const std::shared_ptr<Source>> sources);

  const MaterializedView& view;
  MaterializedView::State state;
  std::string_view kind;       // "memory", "table" or "lattice".
  std::string_view freshness;  // "fresh", "stale" or "empty".
  std::optional<std::chrono::microseconds> age;
  size_t rows = 0;
  size_t bytes = 0;  // In Tufa's memory.
  std::vector<std::string> tiles;
};

}  // namespace tufa
