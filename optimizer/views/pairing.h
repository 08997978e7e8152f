#pragma once

#include "optimizer/views/definition.h"
#include "optimizer/views/facts.h"

namespace tufa {

/// The query's side of a comparison with views.
struct Asker {
  Builder& b;
  Metadata& metadata;
  std::vector<Expr> subqueries;             // All that it has.
  std::vector<const Table*> stored_tables;  // Those of materializations, which stand for no table of a view.
  size_t steps_left = 20'000;  // A table that is joined with itself many times can be paired in very many ways.
};

/// Which of a query's columns each of a view's stands for. A copy is made for each guess.
class Pairing {
 public:
  /// For each input of a view's block, that of the query's which it is. Nothing if the query lacks it.
  using Partners = std::vector<std::optional<size_t>>;
  /// Returns true to end the search.
  using Visit = std::function<bool(const Pairing&, const Partners&)>;

  Pairing(Asker& asker, const ViewDefinition& view) : asker_(&asker), view_(&view), partners_(view.columns().size()) {}

  /// Visits each way to find all of the view's inputs among the query's, but for lossless ones. The query may join as
  /// inner what the view joins as left. `facts` are those of the query's conditions.
  bool search(const Block& of_view, const Block& of_query, const Facts& facts, const Visit& visit) const;

  /// These give a view's expressions in the query's columns. Nothing if it lacks one of them, or its session's settings
  /// could give another value.
  std::optional<Expr> translated(Expr expr) const;
  std::optional<Conjuncts> translated(const Conjuncts& conditions) const;
  std::optional<AggregateCall> translated(AggregateCall call) const;

 private:
  struct Search;

  std::optional<ColumnId>& partner(ColumnId of_view) { return partners_[static_cast<size_t>(of_view)]; }
  std::optional<ColumnId> partner(ColumnId of_view) const { return partners_[static_cast<size_t>(of_view)]; }
  bool go_on(const Search& search, Partners& partners) const;
  bool is_portable(const Function& function, std::span<const Expr> args, Type result) const;
  bool are_equivalent(const Conjuncts& of_view, const Conjuncts& of_query) const;

  // Each of these says whether the two give the same rows, and pairs the columns that they make. They are in
  // equal_subtrees.cc. After a no, the pairing is of no further use.
  bool pair_blocks(Rel of_view, Rel of_query);
  bool pair_inputs(Rel of_view, Rel of_query);
  bool pair(const Subquery& of_view, const Subquery& of_query);
  bool pair(const Scan& of_view, const Scan& of_query);
  bool pair(const Values& of_view, const Values& of_query);
  bool pair(const Join& of_view, const Join& of_query) const;
  bool pair(const Aggregate& of_view, const Aggregate& of_query);
  bool pair(const GroupingSets& of_view, const GroupingSets& of_query);
  bool pair(const Union& of_view, const Union& of_query);
  bool pair(const Window& of_view, const Window& of_query);
  bool pair(const Limit& of_view, const Limit& of_query) const;
  bool pair(const Expand& of_view, const Expand& of_query);
  bool pair(const Lateral& of_view, const Lateral& of_query);
  bool pair(const With& of_view, const With& of_query);
  bool pair(const Recursion& of_view, const Recursion& of_query);
  bool pair(const SharedScan& of_view, const SharedScan& of_query);
  void pair_calls(std::span<const AggregateCall> of_view, std::span<const AggregateCall> of_query);
  bool is_same(std::span<const Expr> of_view, std::span<const Expr> of_query) const;
  bool is_same(std::span<const ColumnId> of_view, std::span<const ColumnId> of_query) const;
  bool is_same(const ColumnSet& of_view, const ColumnSet& of_query) const;
  bool is_same(const Ordering& of_view, const Ordering& of_query) const;

  Asker* asker_;
  const ViewDefinition* view_;
  std::vector<std::optional<ColumnId>> partners_;
};

/// But for their columns.
bool is_same_call(const AggregateCall& a, const AggregateCall& b);

}  // namespace tufa
