#include "optimizer/explain.h"

#include <fmt/core.h>

#include "core/lists.h"
#include "core/types/text.h"
#include "optimizer/algebra/operators.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {
namespace {

struct Step {
  Rel rel;
  const Estimate& estimate;
  std::string subquery;  // The name and the parameters of the one whose plan starts here.
};

double milliseconds(std::chrono::microseconds time) { return std::chrono::duration<double, std::milli>(time).count(); }

double seconds(std::chrono::microseconds time) { return std::chrono::duration<double>(time).count(); }

std::string text_of(const Traffic& traffic) {
  return fmt::format("rows={} bytes={} round_trips={} time={:.1f}ms", traffic.rows, traffic.bytes, traffic.round_trips,
                     milliseconds(traffic.time));
}

std::string json_of(const Traffic& traffic) {
  return fmt::format(R"({{"rows": {}, "bytes": {}, "round_trips": {}, "milliseconds": {:.3f}}})", traffic.rows,
                     traffic.bytes, traffic.round_trips, milliseconds(traffic.time));
}

std::string text_of(const Commentary::Totals& totals) {
  return fmt::format("Total: rows={} time={:.1f}ms; from sources: {}", totals.rows, milliseconds(totals.time),
                     text_of(totals.traffic));
}

std::string text_of(std::span<const size_t> numbers) {
  return join(numbers, ", ", [](size_t number) { return std::to_string(number); });
}

/// A list of keys can be very long.
std::string abridged(std::string_view sql) {
  constexpr size_t kept_at_each_end = 2000;
  const size_t length = character_count(sql);
  if (length <= 3 * kept_at_each_end) return std::string(sql);
  return fmt::format("{} [{} more characters] {}", sql.substr(0, character_bytes(sql, kept_at_each_end)),
                     length - 2 * kept_at_each_end, sql.substr(character_bytes(sql, length - kept_at_each_end)));
}

class Explainer {
 public:
  Explainer(const Columns& columns, const Plan& plan, bool shows_costs, const Commentary& commentary)
      : columns_(columns), plan_(plan), shows_costs_(shows_costs), commentary_(commentary) {}

  void add_text(const Step& step, const std::string& indent) {
    const auto& [rel, estimate, subquery] = step;
    lines.push_back(indent +
                    printable(fmt::format("{}  [{}]{}", title_of(step), place_of(rel), costs_of(estimate, "  "))));
    for (const std::string& note : notes_on(step)) lines.push_back(indent + "  " + printable(note));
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
    const Remarks remarks = remarks_on(step);
    if (remarks.view) {
      field("view", fmt::format(R"({{"name": {}, "age_seconds": {:.3f}}})", json_string(remarks.view->name),
                                seconds(remarks.view->age)));
    }
    if (!remarks.obstacle.empty()) field("not_pushed", json_string(remarks.obstacle));
    if (!remarks.translations.empty()) field("translations", "[" + text_of(remarks.translations) + "]");
    if (remarks.traffic) {
      field("statements", "[" + join(remarks.statements, ", ", json_string) + "]");
      field("read", json_of(*remarks.traffic));
    }
    if (const auto& totals = commentary_.totals; totals && &estimate == &plan_.estimate) {
      field("total", fmt::format(R"({{"rows": {}, "milliseconds": {:.3f}, "read": {}}})", totals->rows,
                                 milliseconds(totals->time), json_of(totals->traffic)));
    }
    if (shows_costs_ || remarks.traffic) field("rows", fmt::format("{:.0f}", estimate.rows));
    if (shows_costs_) {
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
    for (const std::string& note : notes_on(step)) label += "\n" + printable(note);
    lines.push_back(fmt::format("  {} [shape=box, label={}];", name, json_string(label)));
    for (const Step& below : steps_below(step)) {
      std::string input = add_dot(below);
      lines.push_back(fmt::format("  {} -> {} [dir=back];", name, input));
    }
    return name;
  }

  std::vector<std::string> lines;

 private:
  Remarks remarks_on(const Step& step) const {
    return commentary_.remarks_on ? commentary_.remarks_on(step.rel, step.estimate) : Remarks();
  }

  std::vector<std::string> notes_on(const Step& step) const {
    const Remarks remarks = remarks_on(step);
    std::vector<std::string> notes = map_to_vector(remarks.statements, [&](const std::string& statement) {
      return fmt::format("{}: {}", remarks.language, abridged(statement));
    });
    if (std::optional<std::string> sent = notes.empty() ? handover_of(step.rel) : std::nullopt) notes.push_back(*sent);
    if (remarks.traffic)
      notes.push_back(fmt::format("Read: estimated_rows={:.0f} {}", step.estimate.rows, text_of(*remarks.traffic)));
    if (!remarks.translations.empty()) notes.push_back("Translations: " + text_of(remarks.translations));
    if (remarks.view)
      notes.push_back(fmt::format("View: {}, {:.1f}s old", remarks.view->name, seconds(remarks.view->age)));
    if (!remarks.obstacle.empty()) notes.push_back("not pushed: " + remarks.obstacle);
    return notes;
  }

  /// Its inputs, then its subqueries.
  std::vector<Step> steps_below(const Step& step) const {
    std::vector<Step> steps;
    for (Rel input : step.rel.inputs()) steps.push_back({input, step.estimate.inputs[steps.size()]});
    if (step.rel.traits().convention != plan_.rel.traits().convention) return steps;  // A source plans its own.
    for (Expr expr : subqueries_in(step.rel.op())) {
      const SubqueryPlan& plan = *std::ranges::find(plan_.subqueries, expr.as_subquery(), &SubqueryPlan::subquery);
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
    if (below == nullptr || below == rel.traits().convention || below == plan_.rel.traits().convention)
      return std::nullopt;
    return below->handover(rel, columns_);
  }

  const Columns& columns_;
  const Plan& plan_;
  bool shows_costs_;
  const Commentary& commentary_;
};

}  // namespace

Traffic& Traffic::operator+=(const Traffic& other) {
  rows += other.rows;
  bytes += other.bytes;
  round_trips += other.round_trips;
  time += other.time;
  return *this;
}

std::vector<std::string> explain(const Plan& plan, const Columns& columns, const ExplainOptions& options,
                                 const Commentary& commentary) {
  Explainer explainer(columns, plan, options.costs, commentary);
  const Step root{plan.rel, plan.estimate};
  switch (options.format) {
    case ExplainFormat::text:
      explainer.add_text(root, "");
      if (commentary.totals) explainer.lines.push_back(text_of(*commentary.totals));
      break;
    case ExplainFormat::json: explainer.add_json(root, ""); break;
    case ExplainFormat::dot:
      explainer.lines.emplace_back("digraph plan {");
      explainer.add_dot(root);
      explainer.lines.emplace_back("}");
  }
  return explainer.lines;
}

}  // namespace tufa
