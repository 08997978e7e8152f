#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>

#include "core/environment.h"
#include "core/names.h"
#include "optimizer/volcano/search.h"

namespace tufa {

/// Who runs the joins and aggregates that no one source can.
enum class EngineChoice : uint8_t { automatic, local, cluster };

/// What SET changes and SHOW shows. Names are matched without regard to case. A client may make up any that has a dot.
class Settings {
 public:
  /// The search path starts as all the sources.
  Settings(std::span<const std::string> source_names, std::string user);

  /// Throws SQLSTATE 42704 for an unknown name, and 22023 for a bad value.
  void set(std::string_view name, std::string_view value);
  /// For SET, whose values come as a list.
  void set(std::string_view name, std::span<const std::string> values);
  /// Makes the search path all these sources. It is then still the default one.
  void set_default_path(std::span<const std::string> source_names);
  /// Gives a setting the value that it has in `initial`.
  void reset(std::string_view name, const Settings& initial);

  struct Shown {
    std::string name;
    std::string value;
    std::string_view type;  // As in pg_settings, or "duration".
    std::string_view description;
    bool is_reported = false;  // Clients of the Postgres protocol are told of each change.
    bool is_fixed = false;
  };
  std::optional<Shown> find(std::string_view name) const;
  /// The same, but it throws if there is none.
  Shown show(std::string_view name) const;
  /// But for those that the client has made up.
  std::vector<Shown> show_all() const;
  /// A text that is the same for two sets of settings only if each query has the same plan under both.
  std::string for_plans() const;

  std::string user;
  std::vector<Identifier> search_path;
  bool has_default_path = true;  // Then it follows the sources through a reload.
  TextStyle style;
  std::chrono::milliseconds statement_timeout{0};  // Zero for none.
  std::chrono::milliseconds idle_timeout{0};
  std::chrono::milliseconds idle_in_transaction_timeout{0};
  bool pushdown = true;
  bool uses_views = true;                                  // Materialized ones.
  std::optional<std::chrono::milliseconds> max_staleness;  // If it is less than a view's own.
  EngineChoice engine = EngineChoice::automatic;
  size_t threads = 0;  // That one operator may use. Zero for as many as there are cores, up to eight.
  SearchOptions search;
  std::vector<std::string> disabled_rules;

 private:
  std::map<std::string, std::string, std::less<>> changed_;
};

}  // namespace tufa
