#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "optimizer/plan.h"

namespace tufa {

enum class ExplainFormat : uint8_t { text, json, dot };

struct ExplainOptions {
  ExplainFormat format = ExplainFormat::text;
  bool costs = false;
};

/// What has come from sources.
struct Traffic {
  size_t rows = 0;
  size_t bytes = 0;
  size_t round_trips = 0;
  std::chrono::microseconds time{};

  Traffic& operator+=(const Traffic& other);
};

/// A materialized view, or a tile of a lattice, that a query reads.
struct ViewUse {
  std::string name;
  std::chrono::microseconds age;
};

/// What is known of an operator besides the plan.
struct Remarks {
  std::string obstacle;                 // Why no source does its work.
  std::vector<size_t> translations;     // The rows of its dialect's table that a converter uses, from 1.
  std::vector<std::string> statements;  // Those that a converter has sent.
  std::optional<Traffic> traffic;       // Theirs.
  std::string_view language;            // And what they are written in.
  std::optional<ViewUse> view;          // The one that a scan reads.
};

struct Commentary {
  std::function<Remarks(Rel, const Estimate&)> remarks_on;

  struct Totals {
    size_t rows;
    std::chrono::microseconds time;
    Traffic traffic;
  };
  std::optional<Totals> totals;  // Of a run.
};

/// As text, a line for each operator with its convention, and inputs indented below it.
std::vector<std::string> explain(const Plan& plan, const Columns& columns, const ExplainOptions& options = {},
                                 const Commentary& commentary = {});

}  // namespace tufa
