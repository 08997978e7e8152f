#include "conventions/table_access.h"

#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

// A good guest leaves the rows where they are, even if Tufa could join them somewhat sooner. So the source's time
// counts in full only where much of it is at stake: among large tables, and if what is looked into is not small.
double weight_of_time(const Join& join, double rows_looked_into, Metadata& metadata) {
  constexpr double small_table = 10'000;
  const double rows = metadata.table_rows(join.left) + metadata.table_rows(join.right);
  return rows_looked_into > small_table && rows >= costs::rows_worth_fetching ? 1 : 0.02;
}

class Access {
 public:
  struct Path {
    Cost cost = 0;
    double rows_examined = 0;
  };

  Access(const SourceSpeeds& speeds, Metadata& metadata) : speeds_(speeds), metadata_(metadata) {}

  /// A scan, or else the index that one of its filters can use.
  Path best_path(Rel rel) const {
    rel = logical(rel);
    const Scan* scan = table_under(rel);
    if (scan == nullptr) return {0, metadata_.rows(rel)};
    if (rel.is<Scan>()) return {metadata_.rows(rel) * speeds_.scan_row, metadata_.rows(rel)};
    Path best = best_path(rel.inputs()[0]);
    const double table_rows = metadata_.table_rows(rel);
    auto consider = [&](const Index& index, double lookups, double share) {
      const Cost cost = lookups * speeds_.descend_index + share * table_rows * fetch_cost(index);
      if (cost < best.cost) best = {cost, share * table_rows};
    };
    if (const auto* keys = rel.as<KeyFilter>()) {
      const double share = keys->share / 2;  // It has been rounded up.
      if (const Index* index = index_for(*scan, keys->subject))
        consider(*index, is_equality(keys->condition) ? share * values_of(keys->subject, table_rows) : 1, share);
    }
    const Filter* filter = rel.is<Prefilter>() ? rel.as<Prefilter>() : rel.as<Filter>();
    if (filter == nullptr) return best;
    for (const Index& index : scan->table->indexes) {
      Conjuncts served = filter->where;
      std::erase_if(served, [&](Expr test) { return !serves(*scan, index, test); });
      if (!served.empty()) consider(index, 1, metadata_.selectivity(served, rel.inputs()));
    }
    return best;
  }

  /// Of reading `outer`, and looking each of its rows up in `inner`. Nothing if no index serves.
  std::optional<Cost> by_lookups(const Join& join, Rel outer, Rel inner) const {
    const Scan* scan = table_under(inner);
    std::optional<Cost> each;
    for (Expr condition : join.on) {
      for (size_t side = 0; scan != nullptr && is_equality(condition) && side < 2; ++side) {
        const Index* index = index_for(*scan, condition[side]);
        if (index == nullptr || !outer.columns().contains(condition[1 - side].columns())) continue;
        const double table_rows = metadata_.table_rows(inner);
        double matches = table_rows / values_of(condition[side], table_rows);
        if (!join.gives_pairs() && inner == join.right) matches = std::min(matches, table_rows / metadata_.rows(inner));
        const Cost cost = speeds_.descend_index + matches * fetch_cost(*index);
        each = std::min(each.value_or(cost), cost);
      }
    }
    if (!each) return std::nullopt;
    const double weight = weight_of_time(join, metadata_.table_rows(inner), metadata_);
    return best_path(outer).cost + weight * metadata_.rows(outer) * *each;
  }

 private:
  Cost fetch_cost(const Index& index) const { return index.is_clustered ? speeds_.scan_row : speeds_.fetch_by_index; }

  const TableColumn* origin_of(Expr key) const {
    const std::optional<ColumnId> column = ordered_column(key);
    return column ? metadata_.columns()[*column].origin : nullptr;
  }

  const Index* index_for(const Scan& scan, Expr key) const {
    return ColumnSet(scan.outputs).contains(key.columns()) ? index_on(scan, origin_of(key)) : nullptr;
  }

  double values_of(Expr key, double table_rows) const {
    return std::max(1.0, origin_of(key)->distinct_values.value_or(table_rows));
  }

  bool serves(const Scan& scan, const Index& index, Expr test) const {
    const bool looks_up = test.kind() == ExprKind::in_list || (test.is_comparison() && !test.is_call_to("<>"));
    return looks_up && test[1].columns().empty() && origin_of(test[0]) == &scan.table->columns[index.columns[0]];
  }

  const SourceSpeeds& speeds_;
  Metadata& metadata_;
};

}  // namespace

const Scan* table_under(Rel rel) {
  rel = logical(rel);
  const bool is_row_by_row = rel.is<Filter>() || rel.is<Prefilter>() || rel.is<KeyFilter>() || rel.is<Project>();
  return is_row_by_row ? table_under(rel.inputs()[0]) : rel.as<Scan>();
}

const Index* index_on(const Scan& scan, const TableColumn* column) {
  const Index* found = nullptr;
  for (const Index& index : scan.table->indexes) {
    if (&scan.table->columns[index.columns[0]] == column && (found == nullptr || index.is_clustered)) found = &index;
  }
  return found;
}

Cost cost_of_reading(Rel input, const SourceSpeeds& speeds, Metadata& metadata) {
  return Access(speeds, metadata).best_path(input).cost;
}

Cost cost_of_joining(const Join& join, const SourceSpeeds& speeds, bool only_by_index, Metadata& metadata) {
  const Access access(speeds, metadata);
  const Access::Path left = access.best_path(join.left);
  const Access::Path right = access.best_path(join.right);
  const auto [fewer, more] = std::minmax({metadata.rows(join.left), metadata.rows(join.right)});
  const Cost whole = left.cost + right.cost + weight_of_time(join, fewer, metadata) * (fewer + more) * speeds.join_row;
  std::optional<Cost> from_left;
  std::optional<Cost> from_right;
  if (!join.keeps_right()) from_left = access.by_lookups(join, join.left, join.right);
  if (!join.keeps_left()) from_right = access.by_lookups(join, join.right, join.left);
  if (!only_by_index) return std::min({whole, from_left.value_or(whole), from_right.value_or(whole)});
  if (from_left && from_right) return left.rows_examined <= right.rows_examined ? *from_left : *from_right;
  return from_left.value_or(from_right.value_or(whole));
}

}  // namespace tufa
