#include "conventions/source_convention.h"

#include <fmt/core.h>

#include "conventions/enumerable/enumerable.h"
#include "conventions/table_access.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

Cost cost_of_work(Rel rel, double input_rows, double rows) {
  // Sources are slower than Tufa at groups and windows, so those pay only where they leave fewer rows to send. Of few
  // rows they cost little either way, and are safer there: the rows may be many more than expected.
  constexpr double few_rows = 1000;
  const double effort = input_rows < few_rows ? costs::source_discount / 2 : 2;
  if (rel.is<Aggregate>() || rel.is<GroupingSets>())
    return effort * (input_rows * costs::probe_row + 2 * rows * costs::store_row);
  if (rel.is<Window>()) return effort * (costs::sort(input_rows, rows) + rows * costs::store_row);
  bool sorts = rel.is<Sort>() || (rel.is<Limit>() && !rel.as<Limit>()->order.empty());
  return costs::source_discount *
         (sorts ? costs::sort(input_rows, rows) + rows * costs::store_row : input_rows * costs::evaluate_row);
}

}  // namespace

std::string Import::describe(const Columns& names) const {
  return Converter::describe(names) + (endpoint != nullptr ? " by JDBC" : "") +
         (ranges > 1 ? fmt::format(", in up to {} ranges", ranges) : "");
}

std::string ReadRequest::labelled_statement() const { return fmt::format("/* {} */ {}", label, statement); }

SourceConvention::SourceConvention(std::string_view kind, std::string source)
    : Convention(fmt::format("{}({})", kind, source)), source_(std::move(source)) {}

const Scan* as_scan(Rel rel) { return rel.is<OrderedScan>() ? rel.as<OrderedScan>() : rel.as<Scan>(); }

std::vector<TablePtr> tables_read_by(Rel rel) {
  if (const Scan* scan = as_scan(rel)) return {scan->table};
  std::vector<TablePtr> tables;
  if (rel.is<Shipment>() || rel.is<Import>()) return tables;
  for (Rel input : rel.inputs()) append_all(tables, tables_read_by(logical(input)));
  for (Expr inner : subqueries_in(rel.op())) append_all(tables, tables_read_by(inner.as_subquery()->rel));
  return tables;
}

std::vector<const KeyFilter*> awaited_keys(Rel rel) {
  std::vector<const KeyFilter*> filters = find_in_source<KeyFilter>(rel);
  if (filters.empty()) return filters;
  for (const Join* join : find_in_source<Join>(rel)) {
    for (const KeyFilter* own : correlated_keys(*join)) std::erase(filters, own);
  }
  return filters;
}

std::vector<const KeyFilter*> correlated_keys(const Join& join) {
  std::vector<const KeyFilter*> filters = find_in_source<KeyFilter>(logical(join.right));
  std::erase_if(filters, [&](const KeyFilter* filter) {
    auto is_its_condition = [&](Expr each) {
      return std::ranges::is_permutation(each.args(), filter->condition.args());
    };
    return !filter->condition[1].columns().intersects(join.left.columns()) ||
           std::ranges::none_of(join.on, is_its_condition);
  });
  return filters;
}

bool has_cargo(const Converter& converter) {
  return !awaited_keys(converter.input).empty() || !find_in_source<Shipment>(converter.input).empty() ||
         !find_in_source<Import>(converter.input).empty();
}

Rel SourceConvention::convert(Match& match, Rel rel) const {
  const Ordering& order = match.required.order;
  return match.b.implement(Converter{rel, rel.columns(), match.b.environment().zone.is_utc()},
                           match.required.ordered_by(order), {this, order});
}

Rules SourceConvention::plain_scan_rules() const {
  auto scan_in_source = [this](Builder& b, const Scan& scan) {
    return scan.table->convention == this ? std::optional(b.make(scan, {this})) : std::nullopt;
  };
  auto convert_own = [this](Match& match, const Subset& set) {
    return set.representative.home() == this ? std::optional(convert(match, set.representative)) : std::nullopt;
  };
  return {rule("scan_in_source", scan_in_source, this), rule("convert", convert_own, &enumerable())};
}

Rule SourceConvention::ordered_scan_rule() const {
  auto scan_in_order = [this](Match& match, const Scan& scan) -> std::optional<Rel> {
    if (match.metadata.orders(match.b.make(scan)).empty()) return std::nullopt;
    return match.b.make(OrderedScan{scan}, {this});
  };
  return rule("scan_in_order", scan_in_order, this);
}

Rules SourceConvention::scan_rules() const {
  Rules rules = plain_scan_rules();
  rules.push_back(ordered_scan_rule());
  return rules;
}

Derivation SourceConvention::derivation(Rel physical) const {
  return physical.is<OrderedScan>() ? Derivation::own_choice : Derivation::none;
}

// From the table itself, not from the metadata, whose orders are only hints.
std::vector<Ordering> SourceConvention::own_orders(Match& match, Rel physical) const {
  const Scan& scan = *as_scan(physical);
  std::vector<Ordering> orders;
  for (const Index& index : scan.table->indexes) {
    if (index.is_clustered) orders.push_back(order_of(index, scan, match.b.columns()));
  }
  return orders;
}

std::optional<Rel> SourceConvention::pass_down(Match& match, Rel physical) const {
  if (!physical.is<OrderedScan>()) return std::nullopt;
  for (const Ordering& order : own_orders(match, physical)) {
    if (Traits{this, order}.satisfies(match.required)) return match.b.with_traits(physical, match.required);
  }
  return std::nullopt;
}

ReadRequest SourceConvention::request(const Converter& converter, const Columns& columns) const {
  return {tables_read_by(converter.input),
          map_to_vector(converter.fetched.list(), [&](ColumnId id) { return columns[id]; })};
}

Cost SourceConvention::least_scan_cost(double rows) const { return rows * costs::pass_row; }

Cost SourceConvention::cost(Rel rel, double rows, Metadata& metadata) const {
  if (rel.is<Scan>()) return least_scan_cost(rows);
  if (const auto* scan = rel.as<OrderedScan>()) {
    bool is_clustered =
        !rel.traits().order.empty() && std::ranges::any_of(scan->table->indexes, [&](const Index& index) {
          return index.is_clustered &&
                 &scan->table->columns[index.columns[0]] == metadata.columns()[rel.traits().order[0].column].origin;
        });
    return least_scan_cost(rows) + rows * (is_clustered ? costs::pass_row : costs::scan_out_of_place);
  }
  if (table_under(rel) != nullptr) return costs::source_discount * rows * costs::evaluate_row;
  if (rel.is<Shipment>())
    return costs::round_trip +
           rows * (costs::fetch_row + costs::ship_key * static_cast<double>(rel.columns().list().size()));
  double input_rows = 0;
  Cost reading = 0;
  for (Rel input : rel.inputs()) {
    input_rows += metadata.rows(input);
    // A sort is in its input's set, so whoever reads that set has paid.
    if (!rel.is<Sort>()) reading += cost_of_reading(input, speeds(), metadata);
  }
  return reading + cost_of_work(rel, input_rows, rows);
}

std::string SourceConvention::handover(Rel converter, const Columns& columns) const {
  const Converter& fetch = converter.is<Import>() ? *converter.as<Import>() : *converter.as<Converter>();
  const std::string statement = request(fetch, columns).statement;
  return statement.empty() ? "Columns: " + columns.names(fetch.fetched.list())
                           : fmt::format("{}: {}", language(), statement);
}

}  // namespace tufa
