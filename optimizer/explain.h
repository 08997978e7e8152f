#pragma once

#include <string>
#include <vector>

#include "optimizer/plan.h"

namespace tufa {

enum class ExplainFormat : uint8_t { text, json, dot };

struct ExplainOptions {
  ExplainFormat format = ExplainFormat::text;
  bool costs = false;
};

/// As text, a line for each operator with its convention, and inputs indented below it.
std::vector<std::string> explain(const Plan& plan, const Columns& columns, const ExplainOptions& options = {});

}  // namespace tufa
