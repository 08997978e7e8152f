#include "conventions/table_convention.h"

#include <fmt/core.h>

#include "conventions/enumerable/enumerable.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {

std::optional<TableRead> TableRead::of(Rel rel) {
  rel = logical(rel);
  if (const auto* scan = rel.as<Scan>()) return TableRead{scan->table};
  std::optional<TableRead> read = rel.inputs().size() == 1 ? of(rel.inputs()[0]) : std::nullopt;
  if (!read) return std::nullopt;
  if (const auto* project = rel.as<Project>()) return project->computed.empty() ? read : std::nullopt;
  if (read->limit || read->grouping != nullptr) return std::nullopt;

  if (const auto* filter = rel.as<Filter>()) {
    read->where = read->where.followed_by(filter->where);
  } else if (const auto* prefilter = rel.as<Prefilter>()) {
    read->hints = read->hints.followed_by(prefilter->where);
  } else if (const auto* keys = rel.as<KeyFilter>()) {
    read->keys.push_back(keys);
  } else if (const auto* sort = rel.as<Sort>()) {
    read->order = sort->order;
  } else if (const auto* limit = rel.as<Limit>(); limit != nullptr && limit->offset == 0 && limit->count > 0) {
    read->order = limit->order;
    read->limit = limit->count;
  } else if (read->grouping = rel.as<Aggregate>(); read->grouping == nullptr) {
    return std::nullopt;
  }
  return read;
}

template <class Op>
std::optional<Rel> TableConvention::push(Match& match, const Op& op, const Ordering& delivered) const {
  if (!can_run(match.b, match.b.make(op))) return std::nullopt;
  return match.b.implement(op, match.required.ordered_by(delivered), match.required.unordered());
}

Rules TableConvention::pushdown_rules() const {
  auto as_it_is = [this]<class Op>(std::string_view name, std::type_identity<Op>) {
    auto apply = [this](Match& match, const Op& op) { return push(match, op); };
    return rule(name, apply, this);
  };
  auto push_limit = [this](Match& match, const Limit& limit) { return push(match, limit, limit.order); };
  auto push_sort = [this](Match& match, const Subset& set) {
    const Ordering& order = match.required.order;
    return order.empty() ? std::nullopt : push(match, Sort{set.representative, order}, order);
  };
  // What is kept runs in Tufa, so no limit can follow the rest into the source.
  auto push_part_of_filter = [this](Match& match, const Filter& filter) -> std::optional<Rel> {
    const std::optional<TableRead> read = filter.input.home() == this ? TableRead::of(filter.input) : std::nullopt;
    if (!read || read->limit || read->grouping != nullptr) return std::nullopt;
    const Conjuncts sure = exact(*read, filter.where, match.b.columns());
    Conjuncts hints = usable(*read, filter.where, match.b.columns());
    Conjuncts kept = filter.where;
    for (Conjuncts* others : {&hints, &kept}) std::erase_if(*others, [&](Expr each) { return contains(sure, each); });
    if (kept.empty() || (sure.empty() && hints.empty())) return std::nullopt;
    Rel sent = match.b.filter(filter.input, sure);
    if (!hints.empty()) sent = match.b.make(Prefilter{{sent, hints}});
    return match.b.implement(Filter{sent, kept}, match.required, match.required);
  };
  // The source gives the rows that are skipped too.
  auto push_limit_with_offset = [this](Match& match, const Limit& whole) -> std::optional<Rel> {
    Limit limit = whole;
    int64_t needed = 0;
    if (limit.offset == 0 || !limit.count || __builtin_add_overflow(limit.offset, *limit.count, &needed))
      return std::nullopt;
    limit.input = match.b.limit(limit.input, limit.order, 0, needed);
    if (!can_run(match.b, limit.input)) return std::nullopt;
    const Traits ordered = match.required.ordered_by(limit.order);
    return match.b.implement(limit, ordered, ordered);
  };
  return {
      as_it_is("push_filter", std::type_identity<Filter>()),
      as_it_is("push_prefilter", std::type_identity<Prefilter>()),
      as_it_is("push_key_filter", std::type_identity<KeyFilter>()),
      as_it_is("push_project", std::type_identity<Project>()),
      as_it_is("push_aggregate", std::type_identity<Aggregate>()),
      rule("push_limit", push_limit, this),
      rule("push_sort", push_sort, this),
      rule("push_part_of_filter", push_part_of_filter, &enumerable()),
      rule("push_limit_with_offset", push_limit_with_offset, &enumerable()),
  };
}

std::optional<std::string> TableConvention::obstacle_to(Builder& b, Rel rel) const {
  const std::optional<TableRead> read = rel.home() == this ? TableRead::of(rel) : std::nullopt;
  if (!read) return fmt::format("{} is not sent such work", name());
  return obstacle_to_read(*read, b.columns());
}

// Such a source is quick at the little that it can do, and its rows are slow to fetch.
Cost TableConvention::cost(Rel rel, double rows, Metadata& metadata) const {
  return rel.is<Scan>() ? least_scan_cost(rows)
                        : costs::source_discount * metadata.rows(rel.inputs()[0]) * costs::pass_row;
}

}  // namespace tufa
