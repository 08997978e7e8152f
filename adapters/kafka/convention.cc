#include "adapters/kafka/convention.h"

#include "adapters/kafka/spans.h"

namespace tufa::kafka {

Conjuncts KafkaConvention::usable(const TableRead& /*read*/, const Conjuncts& conditions,
                                  const Columns& columns) const {
  Conjuncts hints = conditions;
  std::erase_if(hints, [&](Expr each) { return !SpanFinder({&each, 1}, columns).narrows(); });
  return hints;
}

std::optional<std::string> KafkaConvention::obstacle_to_read(const TableRead& read, const Columns& /*columns*/) const {
  const bool only_scans = read.where.empty() && read.order.empty() && read.grouping == nullptr && !read.limit;
  return only_scans ? std::nullopt : std::optional("Kafka only gives the messages of a partition from some offset on");
}

ReadRequest KafkaConvention::request(const Converter& converter, const Columns& columns) const {
  const TableRead read = *TableRead::of(converter.input);
  ReadRequest request = SourceConvention::request(converter, columns);
  request.statement = read.table->name + (read.hints.empty() ? "" : ", where " + read.hints.to_string(columns));
  request.native = SpanFinder(read.hints, columns);
  return request;
}

}  // namespace tufa::kafka
