#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/evaluator.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

struct HashAggregate : Aggregate {
  static constexpr std::string_view name = "HashAggregate";
};

/// One call's state for all groups.
class RunningCall {
 public:
  explicit RunningCall(const AggregateCall& call) : call_(call), accumulator_(call.function->make_accumulator()) {
    if (!call.distinct) return;
    std::vector<TypeId> types = call.function->parameters;
    types.push_back(TypeId::int4);
    seen_.emplace(types);
  }

  void add(Evaluator& evaluator, const Batch& batch, const Selection& groups, size_t group_count) {
    Selection rows = evaluator.rows_that_pass(call_.filter, batch);
    Batch args = evaluator.evaluate(call_.args, batch, rows);
    if (seen_) {
      Selection unseen = first_sightings(args, groups.select(rows));
      args = args.select(unseen);
      rows = rows.select(unseen);
    }
    accumulator_->resize(group_count);
    accumulator_->add(args.columns, groups.select(rows).indices());
  }

  Column finish(size_t first_group, size_t count, size_t group_count) {
    accumulator_->resize(group_count);
    return Column(accumulator_->finish(first_group, count));
  }

  size_t heap_bytes() const { return accumulator_->heap_bytes() + (seen_ ? seen_->heap_bytes() : 0); }

 private:
  Selection first_sightings(Batch args, const Selection& groups) {
    Vector numbers(TypeId::int4, groups.size());
    for (uint32_t group : groups.indices()) numbers.append(static_cast<int32_t>(group));
    args.columns.emplace_back(std::move(numbers));
    std::vector<uint32_t> rows;
    seen_->insert(args, &rows);
    return Selection(std::move(rows));
  }

  const AggregateCall& call_;
  std::unique_ptr<Accumulator> accumulator_;
  std::optional<KeyTable> seen_;  // For DISTINCT: the arguments that each group has had.
};

class AggregateStream final : public Stream {
 public:
  AggregateStream(Execution& execution, const HashAggregate& group, const ColumnList& wanted)
      : evaluator_(execution, group.reads().list()),
        pick_keys_(evaluator_.layout(), group.keys.list()),
        pick_(keys_then_calls(group), wanted),
        input_(execution.open(group.input, evaluator_.layout())),
        groups_(execution.types_of(group.keys.list())),
        calls_(group.calls.begin(), group.calls.end()),
        memory_(execution.memory, "an aggregate") {
    if (group.keys.empty()) groups_.insert({.rows = 1});
  }

  std::optional<Batch> next() override {
    if (input_ != nullptr) consume_input();
    size_t count = std::min(max_batch_rows, groups_.size() - position_);
    if (count == 0) return std::nullopt;
    Batch batch = groups_.keys(position_, count);
    for (RunningCall& call : calls_) batch.columns.push_back(call.finish(position_, count, groups_.size()));
    position_ += count;
    return pick_(batch);
  }

 private:
  static ColumnList keys_then_calls(const Aggregate& group) {
    ColumnList layout = group.keys.list();
    append_all(layout, map_to_vector(group.calls, &AggregateCall::column));
    return layout;
  }

  void consume_input() {
    while (std::optional<Batch> batch = input_->next()) {
      Batch keys = pick_keys_(*batch);
      Selection groups = keys.columns.empty() ? Selection::repeated(keys.rows) : Selection(groups_.insert(keys));
      size_t bytes = groups_.heap_bytes();
      for (RunningCall& call : calls_) {
        call.add(evaluator_, *batch, groups, groups_.size());
        bytes += call.heap_bytes();
      }
      memory_.resize(bytes);
    }
    input_.reset();
  }

  Evaluator evaluator_;
  ColumnPicker pick_keys_;
  ColumnPicker pick_;
  StreamPtr input_;
  KeyTable groups_;
  std::vector<RunningCall> calls_;
  Reservation memory_;
  size_t position_ = 0;
};

Cost aggregate_cost(const HashAggregate& group, double rows, Metadata& metadata) {
  Cost per_input_row = costs::probe_row + costs::evaluate_row * static_cast<double>(group.calls.size());
  return metadata.rows(group.input) * per_input_row + rows * costs::store_row;
}

// A single row is in every order.
Rel implement_aggregate(Match& match, const Aggregate& group) {
  Traits unordered = match.required.unordered();
  return match.b.implement(HashAggregate{group}, group.keys.empty() ? match.required : unordered, unordered);
}

}  // namespace

void add_aggregate(Enumerable& engine) {
  engine.define<HashAggregate, AggregateStream>(aggregate_cost);
  engine.add_rule("implement_aggregate", implement_aggregate);
}

}  // namespace tufa
