#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/rel.h"
#include "optimizer/convention.h"

namespace tufa {

class Metadata;

/// Answers some of Metadata's questions, which are explained there. To pass one on to the next provider, it gives
/// nothing. It is never asked about a Subset, and asks `metadata` about inputs.
class MetadataProvider {
 public:
  virtual ~MetadataProvider() = default;

  virtual std::optional<double> rows(Metadata&, Rel) const { return {}; }
  virtual std::optional<double> selectivity(Metadata&, Expr, std::span<const Rel>) const { return {}; }
  virtual std::optional<double> distinct_values(Metadata&, Rel, ColumnId) const { return {}; }
  virtual std::optional<double> column_bytes(Metadata&, ColumnId) const { return {}; }
  virtual std::optional<std::vector<ColumnSet>> unique_keys(Metadata&, Rel) const { return {}; }
  virtual std::optional<Conjuncts> predicates(Metadata&, Rel) const { return {}; }
  virtual std::optional<std::vector<Ordering>> orders(Metadata&, Rel) const { return {}; }
  virtual std::optional<size_t> parallelism(Metadata&, Rel) const { return {}; }
  virtual std::optional<Cost> cost(Metadata&, Rel, double) const { return {}; }
  virtual std::optional<Cost> least_cost(Metadata&, Rel) const { return {}; }
};

using MetadataProviders = std::vector<std::shared_ptr<const MetadataProvider>>;

// Tufa's own, which are asked last.
const MetadataProvider& estimates();
const MetadataProvider& constraints();

/// Which columns are known to be equal, and which to be constant.
class Equalities {
 public:
  Equalities() = default;
  explicit Equalities(std::span<const Expr> predicates);

  /// Returns false if the condition makes two columns equal that were so already.
  bool add(Expr condition);
  /// The first of the columns that equal this one.
  ColumnId leader(ColumnId column) const;
  bool is_constant(ColumnId column) const { return constants_.contains(leader(column)); }

 private:
  std::map<ColumnId, ColumnId> earlier_;
  ColumnSet constants_;
};

/// What is known about logical expressions, and about the memo's subsets. Answers are cached.
class Metadata {
 public:
  explicit Metadata(const Columns& columns, MetadataProviders providers = {});

  const Columns& columns() const { return columns_; }

  // Estimates. A wrong one makes a plan slow.

  /// At least one, so that a wrong guess of none does not make all plans above look free.
  double rows(Rel rel);
  /// The share of rows that pass, where the conditions read the columns of `inputs`.
  double selectivity(Expr condition, std::span<const Rel> inputs);
  double selectivity(const Conjuncts& where, std::span<const Rel> inputs);
  std::optional<double> distinct_values(Rel rel, ColumnId column);
  double row_bytes(const ColumnSet& columns);
  /// Of all the tables that it reads.
  double table_rows(Rel rel);
  /// Those that may be had without a sort.
  const std::vector<Ordering>& orders(Rel rel);
  /// How many sources can work on it at once.
  size_t parallelism(Rel rel);
  /// Of a physical operator that gives `rows` rows, without its inputs.
  Cost cost(Rel physical, double rows);
  /// No plan for a logical expression costs less. Whoever lowers costs must lower this too.
  Cost least_cost(Rel rel);

  // Facts. A wrong one makes an answer wrong.

  /// No two rows agree on all the columns of a key, counting NULL as equal to NULL.
  const std::vector<ColumnSet>& unique_keys(Rel rel);
  /// Conditions that are true of every row.
  const Conjuncts& predicates(Rel rel);
  const Equalities& equalities(Rel rel);
  bool is_unique(Rel rel, const ColumnSet& columns);

  /// The shortest order that means the same for these rows: without constants, without what follows a unique key,
  /// and with each column replaced by the first that equals it.
  Ordering reduce(Rel rel, const Ordering& order);
  /// As much of the order as can be said in the `available` columns, using ones that are equal in `rel`.
  Ordering restrict_order(Rel rel, const Ordering& order, const ColumnSet& available);

 private:
  template <class T, class... Parameters, class... Args>
  std::optional<T> ask(std::optional<T> (MetadataProvider::*question)(Metadata&, Parameters...) const, Args... args);

  const Columns& columns_;
  MetadataProviders owned_;
  std::vector<const MetadataProvider*> providers_;
  std::unordered_map<Rel, double> rows_;
  std::unordered_map<Rel, double> table_rows_;
  std::unordered_map<Rel, Cost> least_costs_;
  std::unordered_map<Rel, std::vector<Ordering>> orders_;
  std::unordered_map<Rel, std::vector<ColumnSet>> unique_keys_;
  std::unordered_map<Rel, Conjuncts> predicates_;
  std::unordered_map<Rel, Equalities> equalities_;
  std::unordered_map<ColumnId, double> column_bytes_;
};

}  // namespace tufa
