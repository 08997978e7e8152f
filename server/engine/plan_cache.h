#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/value.h"

namespace tufa {

struct PlannedQuery;

/// The plans of the statements that were run last, within a budget of memory. All threads share it.
class PlanCache {
 public:
  struct Kept {
    std::shared_ptr<const PlannedQuery> plan;
    /// The values of the parameters that it was made for. Nothing if it takes any, as its arguments.
    std::optional<std::vector<Value>> parameters;
  };
  struct Known {
    size_t runs = 0;
    std::shared_ptr<const Kept> kept;  // Null if there is none.
  };

  explicit PlanCache(size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Counts a run of the statement.
  Known visit(const std::string& key);
  void keep(const std::string& key, Kept kept, size_t bytes);
  void drop_if(const std::function<bool(const PlannedQuery&)>& is_of_no_use);
  size_t bytes() const;

 private:
  struct Entry {
    std::string key;
    Known known;
    size_t bytes;
  };
  using Entries = std::list<Entry>;

  /// Moves the oldest to `dropped`, which is to be destroyed outside the lock.
  void make_room(Entries& dropped);

  const size_t most_bytes_;
  mutable std::mutex mutex_;
  Entries entries_;  // The latest first.
  std::unordered_map<std::string_view, Entries::iterator> by_key_;
  size_t bytes_ = 0;
};

}  // namespace tufa
