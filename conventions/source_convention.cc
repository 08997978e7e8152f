#include "conventions/source_convention.h"

#include <fmt/core.h>

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {

SourceConvention::SourceConvention(std::string_view kind, std::string source)
    : Convention(fmt::format("{}({})", kind, source)), source_(std::move(source)) {}

Rules SourceConvention::scan_rules() const {
  auto scan_in_source = [this](Builder& b, const Scan& scan) { return b.make(scan, {this}); };

  // The converter keeps the source's order, so an order that is required of it is required of the source.
  auto convert = [this](Match& match, const Subset& set) -> std::optional<Rel> {
    if (set.representative.home() != this) return std::nullopt;
    return match.b.implement(Converter{set.representative, set.columns()}, match.required,
                             {this, match.required.order});
  };
  return {rule("scan_in_source", scan_in_source, this), rule("convert", convert, &enumerable())};
}

ReadRequest SourceConvention::request(const Converter& converter, const Columns& columns) const {
  Rel leaf = converter.input;
  while (!leaf.is<Scan>()) leaf = leaf.inputs()[0];
  return {leaf.as<Scan>()->table, map_to_vector(converter.fetched.list(), [&](ColumnId id) { return columns[id]; })};
}

Cost SourceConvention::cost(Rel rel, double rows, Metadata& metadata) const {
  if (rel.is<Scan>()) return rows * costs::scan_row;
  double input_rows = metadata.rows(rel.inputs()[0]);
  bool sorts = rel.is<Sort>() || (rel.is<Limit>() && !rel.as<Limit>()->order.empty());
  return costs::source_discount * (sorts ? costs::sort(input_rows, rows) : input_rows * costs::evaluate_row);
}

std::string SourceConvention::handover(Rel converter, const Columns& columns) const {
  const Converter& fetch = *converter.as<Converter>();
  std::string sql = request(fetch, columns).sql;
  return sql.empty() ? "Columns: " + columns.names(fetch.fetched.list()) : "SQL: " + sql;
}

}  // namespace tufa
