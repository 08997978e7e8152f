#include "optimizer/streams/operators.h"

#include <fmt/core.h>

#include "core/lists.h"
#include "core/names.h"

namespace tufa {
namespace {

std::string below_floors(const std::vector<Rising>& rising, const Columns& names) {
  return join(rising, " OR ",
              [&](const Rising& each) { return names.name(each.column) + " < " + each.floor.to_string(names); });
}

}  // namespace

void StreamScan::narrow(const ColumnSet& wanted) {
  std::erase_if(outputs, [&](ColumnId column) { return !wanted.contains(column); });
}

std::string StreamScan::describe(const Columns& names) const {
  return fmt::format("{}.{} ({})", quote_name(table->source), quote_name(table->name), names.names(outputs));
}

std::string WindowedAggregate::describe(const Columns& names) const {
  return Aggregate::describe(names) + ", when " + below_floors(rising, names);
}

std::string SessionAggregate::describe(const Columns& names) const {
  return fmt::format("{}, until a gap of {} in {}", Aggregate::describe(names), gap.to_string(names),
                     names.name(time.column));
}

ColumnSet Holdback::reads() const {
  ColumnSet all = kept | ColumnSet(map_to_vector(until, &Rising::column));
  return history ? all | columns_of(history->order) | ColumnSet(map_to_vector(history->ranges, &Rising::column)) : all;
}

std::string Holdback::describe(const Columns& names) const {
  std::string text = "until " + below_floors(until, names);
  if (history && history->last_rows > 0) text += fmt::format(", repeating the last {}", history->last_rows);
  if (history && !history->ranges.empty()) text += ", repeating until " + below_floors(history->ranges, names);
  return text;
}

ColumnSet watermarks_of(Rel rel) {
  if (const auto* sessions = rel.as<SessionAggregate>()) return sessions->time.floor.parameters();
  ColumnSet all;
  for (const Rising& each : rel.is<Holdback>()            ? rel.as<Holdback>()->until
                            : rel.is<WindowedAggregate>() ? rel.as<WindowedAggregate>()->rising
                                                          : std::vector<Rising>())
    all |= each.floor.parameters();
  return all;
}

}  // namespace tufa
