#include "adapters/opensearch/convention.h"

#include "adapters/opensearch/catalog.h"
#include "adapters/opensearch/query.h"
#include "adapters/opensearch/search.h"
#include "conventions/enumerable/shipped_keys.h"

namespace tufa::opensearch {
namespace {

using Obstacle = std::optional<std::string>;

constexpr size_t most_keys = 16;

const Field& field_of(ColumnId column, const Columns& columns) { return Field::of(*columns[column].origin); }

Obstacle obstacle_to_key(ColumnId column, bool may_be_float, const Columns& columns) {
  const Field& field = field_of(column, columns);
  if (!field.is_sortable) return fmt::format("the mapping of {} gives no exact doc values", columns.name(column));
  if (float_types.contains(field.type) && !may_be_float) return "OpenSearch tells 0 from -0";
  return std::nullopt;
}

// There is room for the values to double before the read has to refuse them.
bool is_exact(const AggregateCall& call, const Table& table, const Columns& columns) {
  const std::string& function = call.function->name;
  if (call.distinct || !call.filter.empty() || call.args.size() > 1) return false;
  if (call.args.empty()) return function == "count";
  const std::optional<ColumnId> column = call.args[0].as_column();
  if (!column || !field_of(*column, columns).is_sortable) return false;
  const Field& field = field_of(*column, columns);
  const bool is_extreme = function == "min" || function == "max";
  if (function == "count" || (is_extreme && (float_types | TypeId::timestamptz).contains(field.type))) return true;
  const double terms = is_extreme ? 1 : std::max(1.0, table.rows.value_or(0));
  return (is_extreme || function == "sum") && field.largest && 2 * terms * *field.largest < exact_integer_limit;
}

Obstacle obstacle_to_grouping(const Aggregate& group, const Table& table, const Columns& columns) {
  if (group.keys.list().size() > most_keys) return "OpenSearch is not sent so many keys";
  for (const ColumnId key : group.keys.list()) {
    if (Obstacle obstacle = obstacle_to_key(key, false, columns)) return obstacle;
  }
  for (const AggregateCall& call : group.calls) {
    if (!is_exact(call, table, columns))
      return fmt::format("OpenSearch has no exact form of this {}", call.function->name);
  }
  return std::nullopt;
}

// A missing integer sorts as the largest or the smallest one. Sorting the other way tells it from the real one.
void add_sort_key(Search& search, const SortKey& key, const Field& field) {
  auto add = [&](bool descending) {
    search.sort.push_back(object_of(field.path, object_of({{"order", descending ? R"("desc")" : R"("asc")"},
                                                           {"missing", key.nulls_first ? R"("_first")" : R"("_last")"},
                                                           {"unmapped_type", json_string(field.mapped_type)}})));
  };
  add(key.descending);
  if (field.type == TypeId::int4 || field.type == TypeId::int8) add(!key.descending);
}

Search::Output output_for(ColumnId column, const Aggregate* group, const Columns& columns) {
  if (group == nullptr || group->keys.contains(column)) return {"", &field_of(column, columns)};
  const AggregateCall& call = *std::ranges::find(group->calls, column, &AggregateCall::column);
  return {call.function->name, call.args.empty() ? nullptr : &field_of(*call.args[0].as_column(), columns)};
}

Search search_for(const Converter& converter, const TableRead& read, const Columns& columns) {
  Search search{.index = TableSettings::of(*read.table).index, .limit = read.limit};
  search.outputs =
      map_to_vector(converter.fetched.list(), [&](ColumnId id) { return output_for(id, read.grouping, columns); });
  for (const SortKey& key : read.order) add_sort_key(search, key, field_of(key.column, columns));
  ColumnSet relied_on = columns_of(read.where) | columns_of(read.order);
  if (read.grouping != nullptr) {
    search.group_keys = map_to_vector(read.grouping->keys.list(), [&](ColumnId id) { return &field_of(id, columns); });
    relied_on |= read.grouping->reads();
  }
  for (const ColumnId column : relied_on.list()) {
    const Field& field = field_of(column, columns);
    const bool has_doc_values = field.is_sortable || (field.exact_text && field.exact_text->has_doc_values);
    if (has_doc_values && !contains(search.singles, field.path)) search.singles.push_back(field.path);
  }
  return search;
}

/// A read's filter, with as many more conditions as fit.
class GrowingQuery {
 public:
  GrowingQuery(const TableRead& read, const Columns& columns)
      : columns_(columns), conditions_(read.where), text_(*write_query(read.where, columns)) {
    for (Expr hint : read.hints) add(hint);
  }

  bool add(Expr condition) {
    constexpr size_t most_bytes = size_t{8} << 20;
    std::optional<std::string> longer = write_loose_query(conditions_.followed_by(condition), columns_);
    if (!longer || longer->size() > most_bytes) return false;
    conditions_.add(condition);
    text_ = std::move(*longer);
    return true;
  }

  const std::string& text() const { return text_; }

 private:
  const Columns& columns_;
  Conjuncts conditions_;
  std::string text_;
};

}  // namespace

bool OpenSearchConvention::takes_keys(Builder& b, Expr subject) const {
  const std::optional<ColumnId> column = ordered_column(subject);
  const TableColumn* origin = column ? b.columns()[*column].origin : nullptr;
  const auto* field = origin != nullptr ? std::any_cast<Field>(&origin->native) : nullptr;
  return field != nullptr && (field->is_searchable || field->exact_text || field->origin == Field::Origin::id);
}

Conjuncts OpenSearchConvention::exact(const TableRead& read, const Conjuncts& conditions,
                                      const Columns& columns) const {
  Conjuncts sent;
  for (Expr condition : conditions) {
    if (write_query(read.where.followed_by(sent).followed_by(condition), columns)) sent.add(condition);
  }
  return sent;
}

Conjuncts OpenSearchConvention::usable(const TableRead& /*read*/, const Conjuncts& conditions,
                                       const Columns& columns) const {
  Conjuncts hints = conditions;
  std::erase_if(hints, [&](Expr each) { return !write_loose_query({&each, 1}, columns); });
  return hints;
}

Obstacle OpenSearchConvention::obstacle_to_read(const TableRead& read, const Columns& columns) const {
  if (!write_query(read.where, columns)) return "OpenSearch has no exact form of it, given the mapping";
  if (read.grouping != nullptr) return obstacle_to_grouping(*read.grouping, *read.table, columns);
  if (read.limit > most_page_rows_ || (!read.order.empty() && !read.limit))
    return fmt::format("OpenSearch is sent a sort or a limit only for up to {} rows", most_page_rows_);
  if (read.order.size() > most_keys) return "OpenSearch is not sent so many keys";
  for (const SortKey& key : read.order) {
    if (Obstacle obstacle = obstacle_to_key(key.column, key == read.order.back(), columns)) return obstacle;
  }
  return std::nullopt;
}

ReadRequest OpenSearchConvention::request(const Converter& converter, const Columns& columns) const {
  const TableRead read = *TableRead::of(converter.input);
  Search search = search_for(converter, read, columns);
  search.most_page_rows = most_page_rows_;
  ReadRequest request = SourceConvention::request(converter, columns);
  request.statement = search.statement(GrowingQuery(read, columns).text());
  request.native = std::move(search);
  return request;
}

std::vector<std::string> OpenSearchConvention::statements(const Converter& converter, const Columns& columns,
                                                          const Cargo& cargo) const {
  const TableRead read = *TableRead::of(converter.input);
  GrowingQuery query(read, columns);
  for (const auto& [filter, keys] : cargo.keys) {
    const bool may_list = keys->count() && keys->count() <= ShippedKeys::most_planned;
    if (!may_list || !query.add(keys->list(filter->subject, 0, *keys->count())))
      query.add(keys->bounds(filter->subject));
  }
  return {search_for(converter, read, columns).statement(query.text())};
}

}  // namespace tufa::opensearch
