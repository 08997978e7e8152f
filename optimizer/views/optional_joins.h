#pragma once

#include "optimizer/views/block.h"

namespace tufa {

/// An inner join that finds at most one row of `target` for each row of the others.
struct Reference {
  const Table& target;
  const Table* from = nullptr;       // Null unless all of `columns` are of one table.
  std::vector<std::string> columns;  // Those that equal the target's.
};

/// A view's query with left joins in place of the references that are `wanted`, and for each one more output, which
/// says whether it has found a row. It then serves queries that lack those tables too, and takes no foreign key on
/// trust. Both are in comparable form.
Query with_optional_joins(Builder& b, Query query, const std::function<bool(const Reference&)>& wanted);

}  // namespace tufa
