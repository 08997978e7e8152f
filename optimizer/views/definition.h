#pragma once

#include "optimizer/views/block.h"

namespace tufa {

/// The query of a materialization, taken apart once. It is const, so any number of threads may match queries with it.
class ViewDefinition {
 public:
  /// A query that only projects the rows of an aggregate. All expressions are in the columns of its input's block.
  struct Grouping {
    Rel input;
    std::vector<Expr> keys;
    std::vector<AggregateCall> calls;
    /// For each output: a call's column, a key, or a function of keys. Nothing for any other.
    std::vector<std::optional<Expr>> outputs;
  };

  /// `query` is of `builder`, and in comparable form.
  ViewDefinition(const std::shared_ptr<Builder>& builder, const Query& query);

  /// That of a tile: with only these outputs, and grouped by the keys among them.
  ViewDefinition coarsened(std::span<const size_t> outputs) const;

  const Columns& columns() const { return shared_->builder->columns(); }
  /// For its root, the input of any operator that is no part of a block, and any input that is joined as one.
  const Block& block_of(Rel rel) const { return shared_->blocks.at(rel); }
  /// Nothing for a tile, which is no subtree.
  const std::optional<Rel>& root() const { return root_; }
  /// In the columns of the root's block.
  const std::vector<Expr>& outputs() const { return outputs_; }
  const std::optional<Grouping>& grouping() const { return grouping_; }
  /// With only the columns that it reads.
  const std::vector<Scan>& scans() const { return shared_->scans; }

  bool has_zone(const TimeZone& zone) const;
  bool has_style(const TextStyle& style) const;

 private:
  struct Shared {
    std::shared_ptr<const Builder> builder;
    std::unordered_map<Rel, Block> blocks;
    std::vector<Scan> scans;
  };

  std::shared_ptr<const Shared> shared_;
  std::optional<Rel> root_;
  std::vector<Expr> outputs_;
  std::optional<Grouping> grouping_;
};

/// A table that holds the result of a query.
struct Materialization {
  std::string name;
  std::string lattice;  // Of a tile. Only the smallest of a lattice's tiles that can answer is tried.
  ViewDefinition definition;
  TablePtr table;  // No query names this very object.
  /// For each output, its column's position. Nothing for one that is TRUE in every row.
  std::vector<std::optional<size_t>> places;
};

/// Whether the two are, or once were, the same table of the same source.
inline bool is_same_table(const Table& a, const Table& b) {
  return a.name == b.name && a.source == b.source && a.schema == b.schema;
}

}  // namespace tufa
