#include "conventions/remote/sql_convention.h"

#include "conventions/enumerable/enumerable.h"
#include "conventions/remote/sql_writer.h"
#include "conventions/remote/translator.h"

namespace tufa {
namespace {

/// For a rule that is asked for a convention of this kind.
Translator translator_for(const Match& match) {
  return {dynamic_cast<const SqlConvention&>(*match.required.convention).dialect(), match.b.columns()};
}

template <class Op>
Rel push(Match& match, const Op& op, Ordering delivered = {}) {
  return match.b.implement(op, match.required.ordered_by(std::move(delivered)), match.required.unordered());
}

struct DividedFilter {
  Conjuncts sent;
  Conjuncts kept;  // Those that are not sent, and those that must be checked again.
};

// A condition that can raise is sent only behind all those before it, each of them exact. It is guarded by a copy of
// them, so one is the most that is sent: the text would double with each.
DividedFilter divide(const Translator& translator, const Conjuncts& where) {
  DividedFilter parts;
  for (Expr condition : where) {
    bool may_move =
        !condition.can_raise() || (parts.kept.empty() && std::ranges::none_of(parts.sent, &Expr::can_raise));
    bool has_room = parts.sent.size() < translator.dialect().max_terms();
    std::optional<Translator::Condition> sent = may_move && has_room ? translator.condition(condition) : std::nullopt;
    if (sent) parts.sent.push_back(condition);
    if (!sent || sent->fidelity == Fidelity::superset) parts.kept.push_back(condition);
  }
  return parts;
}

std::optional<Rel> push_filter(Match& match, const Filter& filter) {
  if (!divide(translator_for(match), filter.where).kept.empty()) return std::nullopt;
  return push(match, filter);
}

Rel push_prefilter(Match& match, const Prefilter& filter) { return push(match, filter); }

// A constant would only be sent back with every row, and in ORDER BY it would be taken for a position. A computed
// column is written out at each use, so text that builds on one could double with each projection.
std::optional<Rel> push_project(Match& match, const Project& project) {
  Translator translator = translator_for(match);
  auto is_stored = [&](ColumnId column) { return match.b.columns()[column].origin != nullptr; };
  for (const Assignment& assignment : project.computed) {
    ColumnList reads = assignment.value.columns().list();
    if (reads.empty() || !std::ranges::all_of(reads, is_stored) || !translator.operand(assignment.value))
      return std::nullopt;
  }
  return push(match, project);
}

std::optional<Rel> push_limit(Match& match, const Limit& limit) {
  if (!translator_for(match).can_sort(limit.columns(), limit.order)) return std::nullopt;
  return push(match, limit, limit.order);
}

std::optional<Rel> push_sort(Match& match, const Subset& set) {
  const Ordering& order = match.required.order;
  if (order.empty() || !translator_for(match).can_sort(set.columns(), order)) return std::nullopt;
  return push(match, Sort{set.representative, order}, order);
}

}  // namespace

Rules SqlConvention::pushdown_rules() const {
  // What is kept runs in Tufa, so no limit can follow the rest into the source.
  auto push_part_of_filter = [this](Match& match, const Filter& filter) -> std::optional<Rel> {
    if (filter.input.home() != this) return std::nullopt;
    auto [sent, kept] = divide(Translator(dialect_, match.b.columns()), filter.where);
    if (sent.empty() || kept.empty()) return std::nullopt;
    return match.b.implement(Filter{match.b.make(Prefilter{{filter.input, sent}}), kept}, match.required,
                             match.required);
  };
  return {
      rule("push_filter", push_filter, this),   rule("push_prefilter", push_prefilter, this),
      rule("push_project", push_project, this), rule("push_limit", push_limit, this),
      rule("push_sort", push_sort, this),       rule("push_part_of_filter", push_part_of_filter, &enumerable()),
  };
}

ReadRequest SqlConvention::request(const Converter& converter, const Columns& columns) const {
  ReadRequest request = SourceConvention::request(converter, columns);
  request.sql = write_sql(dialect_, columns, converter.input, converter.fetched.list());
  return request;
}

}  // namespace tufa
