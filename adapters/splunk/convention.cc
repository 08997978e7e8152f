#include "adapters/splunk/convention.h"

#include "adapters/splunk/search.h"
#include "conventions/enumerable/shipped_keys.h"

namespace tufa::splunk {

bool SplunkConvention::takes_keys(Builder& b, Expr subject) const {
  const std::optional<ColumnId> column = ordered_column(subject);
  const TableColumn* origin = column ? b.columns()[*column].origin : nullptr;
  return origin != nullptr && (is_searchable(*origin) || origin->name == time_field);
}

Conjuncts SplunkConvention::usable(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const {
  Conjuncts hints = conditions;
  std::erase_if(hints, [&](Expr each) { return !can_narrow(DeclaredTable::of(*read.table), each, columns); });
  return hints;
}

std::optional<std::string> SplunkConvention::obstacle_to_read(const TableRead& read, const Columns& /*columns*/) const {
  if (!read.where.empty()) return "Splunk's tests may keep extra rows, so each is made again";
  if (!read.order.empty()) return "Splunk does not sort as Postgres does";
  auto is_a_plain_count = [](const AggregateCall& call) {
    return call.function->name == "count" && call.args.empty() && call.filter.empty();
  };
  if (read.grouping != nullptr &&
      (!read.grouping->keys.empty() || !std::ranges::all_of(read.grouping->calls, is_a_plain_count)))
    return "Splunk leaves events that lack a field out of its groups";
  return read.limit > INT32_MAX ? std::optional("Splunk takes no such limit") : std::nullopt;
}

ReadRequest SplunkConvention::request(const Converter& converter, const Columns& columns) const {
  const TableRead read = *TableRead::of(converter.input);
  ReadRequest request = SourceConvention::request(converter, columns);
  request.statement = write_search(read, read.hints, converter.fetched.list(), columns);
  request.native = map_to_vector(request.columns, [&](const ColumnInfo& column) {
    return read.grouping != nullptr ? "count" : name_in_rows(column.origin->name);
  });
  return request;
}

// One search, since Splunk ignores case, and an event could match keys in two.
std::vector<std::string> SplunkConvention::statements(const Converter& converter, const Columns& columns,
                                                      const Cargo& cargo) const {
  constexpr size_t most_keys = 5000;
  TableRead read = *TableRead::of(converter.input);
  Conjuncts conditions = read.hints;
  for (const auto& [filter, keys] : cargo.keys) {
    const bool may_list = keys->count() && keys->count() <= most_keys;
    const Expr test = may_list ? keys->list(filter->subject, 0, *keys->count()) : keys->bounds(filter->subject);
    if (test.is_boolean(false) && read.grouping == nullptr) read.limit = 1;  // No row will match.
    conditions.add(test);
  }
  return {write_search(read, conditions, converter.fetched.list(), columns)};
}

}  // namespace tufa::splunk
