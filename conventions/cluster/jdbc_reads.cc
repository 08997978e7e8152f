#include "conventions/cluster/jdbc_reads.h"

#include <fmt/core.h>

#include "conventions/remote/sql_convention.h"

namespace tufa {
namespace {

/// The first column of the index that the rows are stored in, or else of the primary key, as they mostly are in that.
std::optional<KeyRange> whole_table(const Scan& scan) {
  const Table& table = *scan.table;
  const auto clustered = std::ranges::find(table.indexes, true, &Index::is_clustered);
  const std::vector<size_t>& key = clustered != table.indexes.end() ? clustered->columns : table.primary_key;
  const TableColumn* column = key.empty() ? nullptr : &table.columns[key[0]];
  if (column == nullptr || !integer_types.contains(column->type.id) || column->nullable ||
      column->distribution.cumulative.size() < 2)
    return std::nullopt;
  return KeyRange{&scan, column};
}

/// Whether the operator gives the same rows if it is run on each part of that input in turn.
bool treats_parts_apart(Rel rel, size_t input, const KeyRange& range, const Columns& columns) {
  if (const auto* join = rel.as<Join>()) return input == 0 ? !join->keeps_right() : join->kind == JoinKind::inner;
  if (const auto* group = rel.as<JoinGroup>()) return group->roles[input].kind == JoinKind::inner;
  if (const auto* group = rel.as<Aggregate>()) {
    return std::ranges::any_of(range.scan->outputs, [&](ColumnId id) {
      return columns[id].origin == range.column && group->keys.contains(id);
    });
  }
  return rel.is<Filter>() || rel.is<Prefilter>() || rel.is<Project>();
}

std::vector<KeyRange> divisible_tables(Rel rel, const Columns& columns) {
  rel = logical(rel);
  std::vector<KeyRange> found;
  if (const Scan* scan = as_scan(rel)) {
    if (const std::optional<KeyRange> whole = whole_table(*scan)) found.push_back(*whole);
  }
  for (size_t i = 0; i < rel.inputs().size(); ++i) {
    for (const KeyRange& range : divisible_tables(rel.inputs()[i], columns)) {
      if (treats_parts_apart(rel, i, range, columns)) found.push_back(range);
    }
  }
  return found;
}

/// The value that this share of the rows is below.
int64_t quantile(const Distribution& distribution, double share) {
  const std::vector<Distribution::Point>& points = distribution.cumulative;
  share = points.front().share + share * (points.back().share - points.front().share);
  const auto high =
      std::find_if(points.begin() + 1, points.end() - 1, [&](const auto& each) { return each.share >= share; });
  const Distribution::Point& low = *(high - 1);
  const double way =
      high->share > low.share ? std::clamp((share - low.share) / (high->share - low.share), 0.0, 1.0) : 0;
  const auto span = static_cast<double>(Int128{high->value.integer()} - low.value.integer());
  return static_cast<int64_t>(
      std::min<Int128>(low.value.integer() + static_cast<Int128>(way * span), high->value.integer()));
}

std::vector<std::string> statements_for(const Import& import, const std::vector<Carried>& carried,
                                        const Columns& columns, size_t most) {
  const auto& source = dynamic_cast<const SqlConvention&>(*import.input.traits().convention);
  std::vector<std::string> names;
  std::vector<std::string> items;
  for (const Carried& column : carried) {
    const std::string& name = names.emplace_back(Delivery::jdbc_name(names.size()));
    items.push_back(fmt::format("{} AS {}", import.endpoint->carried_value(column, name), name));
  }
  if (items.empty()) items.push_back("1 AS " + Delivery::jdbc_name(0));
  auto statement_for = [&](const KeyRange& range) {
    const KeyTests no_tests;
    const ShippedRows no_rows;
    const Filling filling{no_tests, no_rows, range};
    const std::string inner =
        write_sql(source.translator(columns, import.is_in_utc), import.input, import.fetched.list(), names, &filling);
    return import.endpoint->escaped(fmt::format("SELECT {} FROM ({}) AS pushed", join(items, ", "), inner));
  };
  const std::vector<KeyRange> ranges = key_ranges(import.input, columns, most);
  return ranges.empty() ? std::vector{statement_for({})} : map_to_vector(ranges, statement_for);
}

}  // namespace

std::vector<KeyRange> key_ranges(Rel rel, const Columns& columns, size_t most) {
  std::vector<KeyRange> tables = most > 1 ? divisible_tables(rel, columns) : std::vector<KeyRange>();
  // Two scans of one table that give no columns are one node, so the writer could not tell them apart.
  std::erase_if(tables,
                [&](const KeyRange& each) { return each.scan->outputs.empty() && tables_read_by(rel).size() > 1; });
  if (tables.empty()) return {};
  std::vector ranges{
      *std::ranges::max_element(tables, {}, [](const KeyRange& each) { return each.scan->table->rows; })};
  for (size_t i = 1; i < most; ++i) {
    KeyRange last = ranges.back();
    const int64_t cut = quantile(last.column->distribution, static_cast<double>(i) / static_cast<double>(most));
    if (last.from >= cut) continue;
    ranges.back().until = last.from = cut;
    ranges.push_back(last);
  }
  return ranges;
}

void plan_jdbc_read(Delivery& delivery, const Columns& columns) {
  const Import& import = *delivery.import;
  const auto& source = dynamic_cast<const SqlConvention&>(*import.input.traits().convention);
  delivery.source = source.source();
  delivery.wanted_ranges = std::max<size_t>(1, key_ranges(import.input, columns, import.ranges).size());
  delivery.session_statement = import.endpoint->session_statement(source.dialect());
  delivery.write = [&import, &columns, carried = delivery.columns](size_t ranges) {
    return statements_for(import, carried, columns, ranges);
  };
}

}  // namespace tufa
