#include "conventions/streams/stream_state.h"

#include "core/error.h"
#include "core/lists.h"

namespace tufa {

Floors::Floors(Execution& execution, std::vector<Rising> rising)
    : execution_(execution), evaluator_(execution, {}), rising_(std::move(rising)) {}

bool Floors::update() {
  for (const Rising& each : rising_) {
    for (const ColumnId watermark : each.floor.parameters().list()) {
      if (!execution_.parameters.contains(watermark)) return false;
    }
  }
  std::vector<Value> values = map_to_vector(rising_, [&](const Rising& each) {
    return Value(execution_.columns[each.column].type, evaluator_.evaluate(each.floor, {.rows = 1}), 0);
  });
  if (std::ranges::any_of(values, &Value::is_null)) return false;
  values_ = std::move(values);
  return true;
}

SqlError Floors::broken_promise() const {
  return SqlError(sqlstate::data_exception, "{} has gone back to a window that is closed",
                  execution_.columns[rising_[0].column].name)
      .with_hint("Use tumble, which does not depend on the time zone.");
}

struct StreamState::Slot {
  Slot(std::unique_ptr<OperatorState> state, const Execution& execution)
      : state(std::move(state)), output(execution.memory, "a stream") {}

  void load() {
    if (input == nullptr) return;
    for (const StreamPtr rows = std::move(input); const std::optional<Batch> batch = rows->next();) state->add(*batch);
    state->release(output);
  }

  std::unique_ptr<OperatorState> state;
  BatchStore output;
  std::shared_ptr<std::function<void()>> loader;  // Null between rounds.
  StreamPtr input;
};

class StreamState::SlotRows final : public Stream {
 public:
  SlotRows(Slot& slot, const ColumnList& wanted)
      : slot_(slot), rows_(slot.output), pick_(slot.state->output_layout(), wanted) {}

  std::optional<Batch> next() override {
    slot_.load();
    const std::optional<Batch> batch = rows_.next();
    return batch ? std::optional(pick_(*batch)) : std::nullopt;
  }

 private:
  Slot& slot_;
  StoredRows rows_;
  ColumnPicker pick_;
};

StreamPtr StreamState::open(Execution& execution, const void* op, Rel input, const MakeState& make,
                            const ColumnList& wanted) {
  if (!slots_.contains(op)) slots_.emplace(op, std::make_shared<Slot>(make(), execution));
  Slot& slot = *slots_.at(op);
  if (slot.loader == nullptr) {
    slot.input = execution.open(input, slot.state->input_layout());
    slot.loader = std::make_shared<std::function<void()>>([&slot] { slot.load(); });
    execution.loaders.emplace_back(slot.loader);
  }
  return std::make_unique<SlotRows>(slot, wanted);
}

void StreamState::end_round() {
  for (auto& [scan, input] : inputs_) input.batches.clear();
  for (auto& [op, slot] : slots_) {
    slot->input.reset();
    slot->output.clear();
    slot->loader.reset();
  }
}

bool StreamState::is_due() {
  return std::ranges::any_of(slots_, [](const auto& entry) { return entry.second->state->is_due(); });
}

size_t StreamState::bytes() const {
  size_t sum = 0;
  for (const auto& [op, slot] : slots_) sum += slot->state->bytes();
  return sum;
}

size_t StreamState::revisited_rows() const {
  size_t sum = 0;
  for (const auto& [op, slot] : slots_) sum += slot->state->revisited_rows();
  return sum;
}

}  // namespace tufa
