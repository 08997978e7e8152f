#pragma once

#include "conventions/remote/translator.h"
#include "optimizer/algebra/builder.h"

// Which operators a SQL source can be sent.

namespace tufa {

/// What keeps an operator out of a source.
struct Obstacle {
  std::string_view reason;  // With {} for the source. Empty if one of the following tells it.
  std::optional<Expr> expr;
  const AggregateCall* call = nullptr;
};

/// Nothing if the source would do just what the logical operator does, given its inputs.
std::optional<Obstacle> find_obstacle(const Translator& translator, Rel rel);
/// In words, for a plan.
std::string describe(const Translator& translator, const Obstacle& obstacle);

bool can_run_all_of(const Translator& translator, Rel rel);
/// A `Translator::SaySubquery` that only tells whether there is a text.
std::optional<std::string> check_subquery(const Translator& translator, const Subquery& query,
                                          std::span<const Operand> args);

struct DividedFilter {
  Conjuncts sent;
  Conjuncts kept;  // Those that are not sent, and those that must be checked again.
};
DividedFilter divide(const Translator& translator, const Filter& filter);

/// Whether the source can do better than to test every pair of rows.
bool has_usable_key(const Translator& translator, const Join& join);
/// Whether the source has an index for a column of the relation, or would build one.
bool leads_an_index(const Translator& translator, Rel rel, ColumnId column);

}  // namespace tufa
