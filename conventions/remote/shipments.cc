#include "conventions/remote/shipments.h"

#include "conventions/costs.h"
#include "conventions/remote/pushable.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

constexpr double most_expected_rows = 1000;

struct Gathering {
  Match& match;
  const SqlConvention& source;

  bool reads_the_source(Rel rel) const {
    return std::ranges::any_of(tables_read_by(rel),
                               [&](const TablePtr& table) { return table->convention == &source; });
  }

  // A shipment is loaded once, before the query starts: before any keys are known, too.
  std::optional<Rel> ship(Rel rel, const ColumnSet& needed) const {
    if (match.metadata.rows(rel) > most_expected_rows || !find_in_source<KeyFilter>(rel).empty()) return std::nullopt;
    const Dependencies needs = Dependencies::of(rel);
    if (needs.is_volatile || !needs.parameters.empty() || !needs.shared_rows.empty()) return std::nullopt;
    const Rel shipment = match.b.make(Shipment{rel, &source, rel.columns() & needed});
    return find_obstacle(source.translator(match.b), shipment) ? std::nullopt : std::optional(shipment);
  }

  /// What a condition computes from an input of one row is computed before that is sent, since the source may not be
  /// able to.
  Rel with_scalars_computed(JoinGroup group) const {
    Builder& b = match.b;
    for (size_t i = 0; i < group.inputs.size(); ++i) {
      Rel input = logical(group.inputs[i]);
      if (group.roles[i].kind != JoinKind::inner || !match.metadata.is_unique(input, {}) ||
          (input.home() == &source && source.can_run(b, input)))
        continue;
      const ColumnSet own = input.columns();
      auto computed = [&](Expr part) {
        const bool is_own = !part.columns().empty() && own.contains(part.columns()) && !part.is_volatile();
        return is_own ? std::optional(b.column(b.as_column(input, part, "value"))) : std::nullopt;
      };
      for (Expr& condition : group.where) condition = b.replace(condition, computed);
      group.inputs[i] = input;
    }
    return b.make(group);
  }

  std::optional<Rel> gather(Rel rel, const ColumnSet& needed) const {
    rel = logical(rel);
    if (!reads_the_source(rel)) return ship(rel, needed);
    if (rel.home() == &source && source.can_run(match.b, rel)) return rel;
    const bool is_plain = rel.is<Filter>() || rel.is<Project>() || rel.is<Join>() || rel.is<JoinGroup>() ||
                          rel.is<Aggregate>() || rel.is<Limit>() || rel.is<Window>();
    // The parts of a group are many, and each would be searched again.
    if (!is_plain || (rel.is<JoinGroup>() && rel.as<JoinGroup>()->is_part)) return std::nullopt;
    if (const auto* group = rel.as<JoinGroup>()) rel = with_scalars_computed(*group);
    std::vector<Rel> inputs;
    for (Rel input : rel.inputs()) {
      std::optional<Rel> gathered = gather(input, needed | rel.op().reads());
      // An average of the source's own, say, is worked out in Tufa and goes back.
      if (!gathered && rel.inputs().size() > 1) gathered = ship(logical(input), needed | rel.op().reads());
      if (!gathered) return std::nullopt;
      inputs.push_back(*gathered);
    }
    const Rel result = match.b.with_inputs(rel, inputs);
    return find_obstacle(source.translator(match.b), result) ? std::nullopt : std::optional(result);
  }
};

}  // namespace

std::optional<Rel> gather_in_source(Match& match, const SqlConvention& source, Rel top) {
  if (match.metadata.table_rows(top) < costs::rows_worth_shipping_to) return std::nullopt;
  const Gathering gathering{match, source};
  const std::optional<Rel> gathered =
      gathering.reads_the_source(top) ? gathering.gather(top, top.columns()) : std::nullopt;
  return gathered && gathered->home() == &source && !tables_read_by(*gathered).empty() &&
                 !find_in_source<Shipment>(*gathered).empty()
             ? gathered
             : std::nullopt;
}

}  // namespace tufa
