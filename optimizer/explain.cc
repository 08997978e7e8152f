#include "optimizer/explain.h"

#include <fmt/core.h>

#include "core/types/text.h"

namespace tufa {
namespace {

class Explainer {
 public:
  Explainer(const Columns& columns, bool shows_costs) : columns_(columns), shows_costs_(shows_costs) {}

  void add_text(Rel rel, const Estimate& estimate, const std::string& indent) {
    lines.push_back(indent +
                    printable(fmt::format("{}  [{}]{}", title_of(rel), place_of(rel), costs_of(estimate, "  "))));
    if (std::optional<std::string> sent = handover_of(rel)) lines.push_back(indent + "  " + printable(*sent));
    for (size_t i = 0; i < rel.inputs().size(); ++i) add_text(rel.inputs()[i], estimate.inputs[i], indent + "  ");
  }

  void add_json(Rel rel, const Estimate& estimate, const std::string& indent) {
    auto field = [&](std::string_view key, std::string_view value) {
      lines.push_back(fmt::format(R"({}  "{}": {},)", indent, key, value));
    };
    lines.push_back(indent + "{");
    field("operator", json_string(rel.kind().name));
    field("arguments", json_string(rel.op().describe(columns_)));
    field("convention", json_string(rel.traits().convention->name()));
    if (!rel.traits().order.empty()) field("order", json_string(to_string(rel.traits().order, columns_)));
    if (std::optional<std::string> sent = handover_of(rel)) field("sends", json_string(*sent));
    if (shows_costs_) {
      field("rows", fmt::format("{:.0f}", estimate.rows));
      field("cost", fmt::format("{:.0f}", estimate.cost));
      field("parallelism", std::to_string(estimate.parallelism));
    }
    lines.push_back(indent + R"(  "inputs": [)");
    for (size_t i = 0; i < rel.inputs().size(); ++i) {
      if (i > 0) lines.back() += ",";
      add_json(rel.inputs()[i], estimate.inputs[i], indent + "    ");
    }
    lines.push_back(indent + "  ]");
    lines.push_back(indent + "}");
  }

  /// Returns the node's name. Graphviz reads quotes, backslashes and \n in a label as JSON does.
  std::string add_dot(Rel rel, const Estimate& estimate) {
    std::string name = fmt::format("n{}", lines.size());
    std::string label = printable(title_of(rel)) + "\n" + printable(place_of(rel)) + costs_of(estimate, "\n");
    if (std::optional<std::string> sent = handover_of(rel)) label += "\n" + printable(*sent);
    lines.push_back(fmt::format("  {} [shape=box, label={}];", name, json_string(label)));
    for (size_t i = 0; i < rel.inputs().size(); ++i) {
      std::string input = add_dot(rel.inputs()[i], estimate.inputs[i]);
      lines.push_back(fmt::format("  {} -> {} [dir=back];", name, input));
    }
    return name;
  }

  std::vector<std::string> lines;

 private:
  std::string title_of(Rel rel) const {
    std::string arguments = rel.op().describe(columns_);
    return std::string(rel.kind().name) + (arguments.empty() ? "" : " " + arguments);
  }

  /// Elsewhere than at a leaf, the order can be told from the operators.
  std::string place_of(Rel rel) const {
    Traits traits = rel.traits();
    if (!rel.inputs().empty()) traits.order.clear();
    return traits.to_string(columns_);
  }

  std::string costs_of(const Estimate& estimate, std::string_view before) const {
    return shows_costs_ ? fmt::format("{}rows={:.0f} cost={:.0f}", before, estimate.rows, estimate.cost) : "";
  }

  std::optional<std::string> handover_of(Rel rel) const {
    const Convention* below = rel.inputs().empty() ? nullptr : rel.inputs()[0].traits().convention;
    if (below == nullptr || below == rel.traits().convention) return std::nullopt;
    return below->handover(rel, columns_);
  }

  const Columns& columns_;
  bool shows_costs_;
};

}  // namespace

std::vector<std::string> explain(const Plan& plan, const Columns& columns, const ExplainOptions& options) {
  Explainer explainer(columns, options.costs);
  switch (options.format) {
    case ExplainFormat::text: explainer.add_text(plan.rel, plan.estimate, ""); break;
    case ExplainFormat::json: explainer.add_json(plan.rel, plan.estimate, ""); break;
    case ExplainFormat::dot:
      explainer.lines.emplace_back("digraph plan {");
      explainer.add_dot(plan.rel, plan.estimate);
      explainer.lines.emplace_back("}");
  }
  return explainer.lines;
}

}  // namespace tufa
