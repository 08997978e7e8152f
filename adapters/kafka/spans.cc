#include "adapters/kafka/spans.h"

namespace tufa::kafka {
namespace {

constexpr Span nothing{0, 0};

Span both(const Span& a, const Span& b) {
  if (a.is_empty() || b.is_empty()) return nothing;
  return {std::max(a.from, b.from), std::min(a.to, b.to), std::max(a.since, b.since)};
}

Span either(const Span& a, const Span& b) {
  if (a.is_empty() || b.is_empty()) return a.is_empty() ? b : a;
  return {std::min(a.from, b.from), std::max(a.to, b.to), std::min(a.since, b.since)};
}

/// The whole numbers that pass.
Span numbers_in(std::string_view comparison, const Value& value) {
  const std::optional<int64_t> number = whole_number_in(value, INT64_MIN, INT64_MAX - 1);
  Span span;
  if (!number || comparison == "<>") return span;
  if (comparison[0] != '<') span.from = *number + (comparison == ">" ? 1 : 0);
  if (comparison[0] != '>') span.to = *number + (comparison == "<" ? 0 : 1);
  return span;
}

Span span_of(Place place, std::string_view comparison, const Value& value, int32_t partition) {
  if (place == Place::timestamp) return {.since = comparison[0] == '<' ? std::nullopt : unix_millis_of(value, false)};
  const Span numbers = numbers_in(comparison, value);
  if (place == Place::offset) return numbers;
  return numbers.from <= partition && partition < numbers.to ? Span() : nothing;
}

}  // namespace

SpanFinder::SpanFinder(std::span<const Expr> conditions, const Columns& columns, bool needs_all)
    : needs_all_(needs_all) {
  for (const Expr condition : conditions) {
    const std::optional<ConstantCondition> test = ConstantCondition::of(condition);
    const TableColumn* origin = test ? columns[test->column].origin : nullptr;
    const Place place = origin != nullptr ? place_of(*origin) : Place::field;
    if (place == Place::partition || place == Place::offset || place == Place::timestamp) {
      tests_.emplace_back(place, *test);
    } else if (condition.kind() == ExprKind::conjunction || condition.kind() == ExprKind::disjunction) {
      parts_.emplace_back(condition.args(), columns, condition.kind() == ExprKind::conjunction);
    } else {
      parts_.emplace_back();
    }
  }
}

bool SpanFinder::narrows() const {
  return needs_all_ ? !tests_.empty() || std::ranges::any_of(parts_, &SpanFinder::narrows)
                    : std::ranges::all_of(parts_, &SpanFinder::narrows);
}

Span SpanFinder::in(int32_t partition) const {
  Span all = needs_all_ ? Span() : nothing;
  const auto combine = needs_all_ ? both : either;
  for (const SpanFinder& part : parts_) all = combine(all, part.in(partition));
  for (const auto& [place, test] : tests_) {
    Span of_test = nothing;
    for (const Value& value : test.values) of_test = either(of_test, span_of(place, test.comparison, value, partition));
    all = combine(all, of_test);
  }
  return all;
}

Offsets find_starts(Client& client, const std::string& topic, const SpanFinder& spans, const Offsets& ends,
                    bool must_be_kept) {
  std::vector<int32_t> wanted;
  Offsets times;
  for (const auto& [partition, end] : ends) {
    const Span span = spans.in(partition);
    if (span.is_empty()) continue;
    wanted.push_back(partition);
    if (span.since > 0) times.emplace(partition, *span.since);
  }
  const Offsets by_time = client.offsets_at(topic, times);
  Offsets starts = client.starts(topic, wanted);
  for (auto& [partition, start] : starts) {
    const std::optional<int64_t> from = spans.in(partition).from;
    if (must_be_kept && from && std::max<int64_t>(*from, 0) < start) {
      throw SqlError(sqlstate::source_error, R"(partition {} of topic "{}" no longer has offset {})", partition, topic,
                     std::max<int64_t>(*from, 0))
          .with_hint(fmt::format("It starts at {}. Those before have expired.", start));
    }
    const int64_t end = ends.at(partition);
    const int64_t in_time = !by_time.contains(partition) ? start
                            : by_time.at(partition) < 0  ? end
                                                         : by_time.at(partition);
    start = std::max(start, std::min(std::max(from.value_or(0), in_time), end));
  }
  return starts;
}

}  // namespace tufa::kafka
