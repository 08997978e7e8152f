#include "optimizer/metadata/metadata.h"

#include <algorithm>

#include "core/lists.h"
#include "optimizer/algebra/operators.h"

namespace tufa {
namespace {

constexpr double most_rows = 1e100;  // Keeps the cost of a huge cross join finite.

template <class Key, class T, class Compute>
const T& cached(std::unordered_map<Key, T>& cache, Key key, Compute compute) {
  if (auto known = cache.find(key); known != cache.end()) return known->second;
  return cache.emplace(key, compute()).first->second;
}

bool is_range(Expr condition) {
  return condition.is_comparison() && condition.function().name.find_first_of("<>") == 0 && !condition.is_call_to("<>");
}

}  // namespace

Equalities::Equalities(std::span<const Expr> predicates) {
  for (Expr condition : predicates) add(condition);
}

bool Equalities::add(Expr condition) {
  if (auto pair = equated_columns(condition)) {
    auto [first, later] = std::minmax({leader(pair->first), leader(pair->second)});
    if (first == later) return false;
    if (constants_.contains(later)) constants_.add(first);
    earlier_[later] = first;
  } else if (condition.is_call_to(function_name::is_null) || (condition.is_call_to("=") && tested_column(condition))) {
    if (std::optional<ColumnId> column = condition[0].as_column()) constants_.add(leader(*column));
  }
  return true;
}

ColumnId Equalities::leader(ColumnId column) const {
  for (auto link = earlier_.find(column); link != earlier_.end(); link = earlier_.find(column)) column = link->second;
  return column;
}

Metadata::Metadata(const Columns& columns, MetadataProviders providers)
    : columns_(columns),
      owned_(std::move(providers)),
      providers_(map_to_vector(owned_, [](const auto& one) { return one.get(); })) {
  providers_.insert(providers_.end(), {&estimates(), &constraints()});
}

template <class T, class... Parameters, class... Args>
std::optional<T> Metadata::ask(std::optional<T> (MetadataProvider::*question)(Metadata&, Parameters...) const,
                               Args... args) {
  for (const MetadataProvider* provider : providers_) {
    if (std::optional<T> answer = (provider->*question)(*this, args...)) return answer;
  }
  return std::nullopt;
}

double Metadata::rows(Rel rel) {
  rel = logical(rel);
  return cached(rows_, rel, [&] { return std::clamp(ask(&MetadataProvider::rows, rel).value(), 1.0, most_rows); });
}

double Metadata::selectivity(Expr condition, std::span<const Rel> inputs) {
  return std::clamp(ask(&MetadataProvider::selectivity, condition, inputs).value(), 0.0, 1.0);
}

// Conditions are taken to be independent, but for an equality that others imply, and two bounds on one column.
double Metadata::selectivity(const Conjuncts& where, std::span<const Rel> inputs) {
  Equalities seen;
  if (inputs.size() == 2 && where.size() > 1) {
    for (Rel input : inputs) std::ranges::for_each(predicates(input), [&](Expr known) { seen.add(known); });
  }
  std::map<ColumnId, std::map<char, double>> bounds;
  double share = 1;
  for (Expr condition : where) {
    if (!seen.add(condition)) continue;
    double own = selectivity(condition, inputs);
    if (std::optional<ColumnId> column = is_range(condition) ? tested_column(condition) : std::nullopt) {
      double& bound = bounds[*column].emplace(condition.function().name[0], own).first->second;
      bound = std::min(bound, own);
    } else {
      share *= own;
    }
  }
  for (const auto& [column, sides] : bounds) {
    double first = sides.begin()->second;
    double last = sides.rbegin()->second;
    const TableColumn* origin = columns_[column].origin;
    double overlap = first + last - 1 + (origin != nullptr ? origin->distribution.null_share.value_or(0) : 0);
    share *= sides.size() == 1 ? first : overlap > 0 ? overlap : first * last;
  }
  return share;
}

std::optional<double> Metadata::distinct_values(Rel rel, ColumnId column) {
  return ask(&MetadataProvider::distinct_values, logical(rel), column);
}

double Metadata::row_bytes(const ColumnSet& columns) {
  double bytes = 0;
  for (ColumnId column : columns.list()) {
    bytes += cached(column_bytes_, column, [&] { return ask(&MetadataProvider::column_bytes, column).value(); });
  }
  return bytes;
}

double Metadata::table_rows(Rel rel) {
  rel = logical(rel);
  return cached(table_rows_, rel, [&] {
    double sum = rel.is<Scan>() ? rows(rel) : 0;
    for (Rel input : rel.inputs()) sum += table_rows(input);
    return sum;
  });
}

const std::vector<Ordering>& Metadata::orders(Rel rel) {
  rel = logical(rel);
  return cached(orders_, rel, [&] { return ask(&MetadataProvider::orders, rel).value(); });
}

size_t Metadata::parallelism(Rel rel) { return ask(&MetadataProvider::parallelism, logical(rel)).value(); }

Cost Metadata::cost(Rel physical, double rows) {
  return std::max(0.0, ask(&MetadataProvider::cost, physical, rows).value());
}

Cost Metadata::least_cost(Rel rel) {
  rel = logical(rel);
  return cached(least_costs_, rel, [&] { return std::max(0.0, ask(&MetadataProvider::least_cost, rel).value()); });
}

const std::vector<ColumnSet>& Metadata::unique_keys(Rel rel) {
  rel = logical(rel);
  return cached(unique_keys_, rel, [&] { return ask(&MetadataProvider::unique_keys, rel).value(); });
}

const Conjuncts& Metadata::predicates(Rel rel) {
  rel = logical(rel);
  return cached(predicates_, rel, [&] { return ask(&MetadataProvider::predicates, rel).value(); });
}

const Equalities& Metadata::equalities(Rel rel) {
  rel = logical(rel);
  return cached(equalities_, rel, [&] { return Equalities(predicates(rel)); });
}

bool Metadata::is_unique(Rel rel, const ColumnSet& columns) {
  const Equalities& known = equalities(rel);
  ColumnSet leaders(map_to_vector(columns.list(), [&](ColumnId column) { return known.leader(column); }));
  return std::ranges::any_of(unique_keys(rel), [&](const ColumnSet& key) {
    return std::ranges::all_of(
        key.list(), [&](ColumnId part) { return known.is_constant(part) || leaders.contains(known.leader(part)); });
  });
}

Ordering Metadata::reduce(Rel rel, const Ordering& order) {
  Ordering reduced;
  ColumnSet used;
  for (SortKey key : order) {
    if (is_unique(rel, used)) break;
    key.column = equalities(rel).leader(key.column);
    if (equalities(rel).is_constant(key.column) || used.contains(key.column)) continue;
    used.add(key.column);
    reduced.push_back(key);
  }
  return reduced;
}

Ordering Metadata::restrict_order(Rel rel, const Ordering& order, const ColumnSet& available) {
  Ordering restricted;
  for (SortKey key : order) {
    if (!available.contains(key.column)) {
      const Equalities& known = equalities(rel);
      ColumnList choices = available.list();
      auto equal =
          std::ranges::find(choices, known.leader(key.column), [&](ColumnId column) { return known.leader(column); });
      if (equal == choices.end()) break;
      key.column = *equal;
    }
    restricted.push_back(key);
  }
  return restricted;
}

}  // namespace tufa
