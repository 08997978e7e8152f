#include "optimizer/explain.h"

#include <fmt/core.h>

#include "core/lists.h"
#include "core/types/text.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {
namespace {

struct Step {
  Rel rel;
  const Estimate& estimate;
  std::string subquery;  // The name and the parameters of the one whose plan starts here.
};

class Explainer {
 public:
  Explainer(const Columns& columns, std::span<const SubqueryPlan> subqueries, bool shows_costs)
      : columns_(columns), subqueries_(subqueries), shows_costs_(shows_costs) {}

  void add_text(const Step& step, const std::string& indent) {
    const auto& [rel, estimate, subquery] = step;
    lines.push_back(indent +
                    printable(fmt::format("{}  [{}]{}", title_of(step), place_of(rel), costs_of(estimate, "  "))));
    if (std::optional<std::string> sent = handover_of(rel)) lines.push_back(indent + "  " + printable(*sent));
    for (const Step& input : steps_below(step)) add_text(input, indent + "  ");
  }

  void add_json(const Step& step, const std::string& indent) {
    const auto& [rel, estimate, subquery] = step;
    auto field = [&](std::string_view key, std::string_view value) {
      lines.push_back(fmt::format(R"({}  "{}": {},)", indent, key, value));
    };
    lines.push_back(indent + "{");
    if (!subquery.empty()) field("subquery", json_string(subquery));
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
    for (const Step& input : steps_below(step)) {
      if (lines.back().ends_with('}')) lines.back() += ",";
      add_json(input, indent + "    ");
    }
    lines.push_back(indent + "  ]");
    lines.push_back(indent + "}");
  }

  /// Returns the node's name. Graphviz reads quotes, backslashes and \n in a label as JSON does.
  std::string add_dot(const Step& step) {
    const auto& [rel, estimate, subquery] = step;
    std::string name = fmt::format("n{}", lines.size());
    std::string label = printable(title_of(step)) + "\n" + printable(place_of(rel)) + costs_of(estimate, "\n");
    if (std::optional<std::string> sent = handover_of(rel)) label += "\n" + printable(*sent);
    lines.push_back(fmt::format("  {} [shape=box, label={}];", name, json_string(label)));
    for (const Step& below : steps_below(step)) {
      std::string input = add_dot(below);
      lines.push_back(fmt::format("  {} -> {} [dir=back];", name, input));
    }
    return name;
  }

  std::vector<std::string> lines;

 private:
  /// Its inputs, then its subqueries.
  std::vector<Step> steps_below(const Step& step) const {
    std::vector<Step> steps;
    for (Rel input : step.rel.inputs()) steps.push_back({input, step.estimate.inputs[steps.size()]});
    for (Expr expr : subqueries_in(step.rel.op())) {
      const SubqueryPlan& plan = *std::ranges::find(subqueries_, expr.as_subquery(), &SubqueryPlan::subquery);
      const Subquery& query = *plan.subquery;
      steps.push_back(
          {plan.rel, plan.estimate,
           fmt::format("{}({}){}", columns_.name(query.name),
                       join(query.parameters, ", ", [&](ColumnId parameter) { return "$" + columns_.name(parameter); }),
                       query.kind == Subquery::Kind::any ? " = ANY (" + query.value->to_string(columns_) + ")" : "")});
    }
    return steps;
  }

  std::string title_of(const Step& step) const {
    std::string arguments = step.rel.op().describe(columns_);
    return (step.subquery.empty() ? "" : step.subquery + ": ") + std::string(step.rel.kind().name) +
           (arguments.empty() ? "" : " " + arguments);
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
  std::span<const SubqueryPlan> subqueries_;
  bool shows_costs_;
};

}  // namespace

std::vector<std::string> explain(const Plan& plan, const Columns& columns, const ExplainOptions& options) {
  Explainer explainer(columns, plan.subqueries, options.costs);
  const Step root{plan.rel, plan.estimate};
  switch (options.format) {
    case ExplainFormat::text: explainer.add_text(root, ""); break;
    case ExplainFormat::json: explainer.add_json(root, ""); break;
    case ExplainFormat::dot:
      explainer.lines.emplace_back("digraph plan {");
      explainer.add_dot(root);
      explainer.lines.emplace_back("}");
  }
  return explainer.lines;
}

}  // namespace tufa
