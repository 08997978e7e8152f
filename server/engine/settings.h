#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>

#include "core/names.h"
#include "core/types/time_zone.h"
#include "optimizer/volcano/search.h"

namespace tufa {

/// What SET changes and SHOW shows. Names are matched without regard to case.
class Settings {
 public:
  /// The search path starts as all the sources.
  explicit Settings(std::span<const std::string> source_names);

  /// Throws SQLSTATE 42704 for an unknown name, and 22023 for a bad value.
  void set(std::string_view name, std::string_view value);
  /// For SET, whose values come as a list.
  void set(std::string_view name, std::span<const std::string> values);

  struct Shown {
    std::string name;
    std::string value;
    bool is_reported;  // Clients of the Postgres protocol are told of each change.
  };
  Shown show(std::string_view name) const;
  std::vector<Shown> show_all() const;

  std::vector<Identifier> search_path;
  TimeZone time_zone;
  std::chrono::milliseconds statement_timeout{0};  // Zero for none.
  bool pushdown = true;
  SearchOptions search;
  std::vector<std::string> disabled_rules;

 private:
  std::map<std::string_view, std::string> values_;
};

}  // namespace tufa
