#pragma once

#include "conventions/remote/translator.h"
#include "conventions/source_convention.h"

namespace tufa {

/// Too many keys to make an expression of each.
struct IntegerList {
  ColumnId column;
  std::string keys;  // Between commas.
};
using KeyTest = std::variant<Expr, IntegerList>;
using KeyTests = std::map<const KeyFilter*, KeyTest>;

/// The rows of one scan whose integer key is in a range. The key is never NULL, and the scan need not give it.
struct KeyRange {
  const Scan* scan = nullptr;
  const TableColumn* column = nullptr;
  std::optional<int64_t> from;
  std::optional<int64_t> until;  // It is the first that is left out.
};

/// What stands for a plan's key filters and shipments in one statement. A key filter may be left out.
struct Filling {
  const KeyTests& tests;
  const ShippedRows& rows;
  KeyRange range;
};

/// One statement that gives the `outputs` of a plan that is wholly in one source, in the plan's order. With no outputs
/// it selects 1. If there are `names`, the outputs get them. With no `filling` it has :keys and :rows, as in a plan.
std::string write_sql(const Translator& translator, Rel plan, const ColumnList& outputs,
                      std::span<const std::string> names = {}, const Filling* filling = nullptr);

}  // namespace tufa
