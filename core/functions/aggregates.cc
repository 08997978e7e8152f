#include <optional>

#include "core/functions/checked.h"
#include "core/functions/registry.h"

namespace tufa {
namespace {

/// Runs a `State` for each group: `add(value)` for each value that is not NULL, then `finish()`, which gives an
/// optional. A state that can hold memory of its own says how much with `heap_bytes()`.
template <class T, class State>
class UnaryAccumulator final : public Accumulator {
 public:
  using Result = typename decltype(State().finish())::value_type;

  void resize(size_t group_count) override { states_.resize(group_count); }

  void add(std::span<const Column> args, std::span<const uint32_t> groups) override {
    Reader<T> values(args[0]);
    bool has_nulls = args[0].vector->has_nulls();
    for (size_t row = 0; row < groups.size(); ++row) {
      if (has_nulls && args[0].is_null(row)) continue;
      State& state = states_[groups[row]];
      indirect_bytes_ -= bytes_held_by(state);
      state.add(values[row]);
      indirect_bytes_ += bytes_held_by(state);
    }
  }

  Vector finish(size_t first_group, size_t count) const override {
    Vector out(type_of<Result>, count);
    for (const State& state : std::span(states_).subspan(first_group, count)) {
      if (auto result = state.finish()) {
        out.append(*result);
      } else {
        out.append_null();
      }
    }
    return out;
  }

  size_t heap_bytes() const override { return states_.capacity() * sizeof(State) + indirect_bytes_; }

 private:
  static size_t bytes_held_by(const State& state) {
    if constexpr (requires { state.heap_bytes(); }) return state.heap_bytes();
    return 0;
  }

  std::vector<State> states_;
  size_t indirect_bytes_ = 0;
};

template <class T, class State>
void add_aggregate(Functions& functions, std::string_view name, Raises raises = Raises::never) {
  using Runner = UnaryAccumulator<T, State>;
  functions.add({.name = std::string(name),
                 .parameters = {type_of<T>},
                 .result = type_of<typename Runner::Result>,
                 .make_accumulator = []() -> std::unique_ptr<Accumulator> { return std::make_unique<Runner>(); },
                 .raises = raises});
}

/// count(*), and count(x) for any type.
class Counter final : public Accumulator {
 public:
  void resize(size_t group_count) override { counts_.resize(group_count); }

  void add(std::span<const Column> args, std::span<const uint32_t> groups) override {
    bool has_nulls = !args.empty() && args[0].vector->has_nulls();
    for (size_t row = 0; row < groups.size(); ++row) counts_[groups[row]] += has_nulls && args[0].is_null(row) ? 0 : 1;
  }

  Vector finish(size_t first_group, size_t count) const override {
    Vector out(TypeId::int8, count);
    for (int64_t rows : std::span(counts_).subspan(first_group, count)) out.append(rows);
    return out;
  }

  size_t heap_bytes() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  std::vector<int64_t> counts_;
};

void add_count(Functions& functions, std::vector<TypeId> parameters) {
  functions.add({.name = "count",
                 .parameters = std::move(parameters),
                 .result = TypeId::int8,
                 .make_accumulator = []() -> std::unique_ptr<Accumulator> { return std::make_unique<Counter>(); },
                 .raises = Raises::never});
}

template <class Total>
struct Sum {
  template <class T>
  void add(const T& value) {
    if constexpr (std::same_as<Total, Int128>) {
      total += value;
    } else {
      total = count == 0 ? static_cast<Total>(value) : checked_add(total, static_cast<const Total&>(value));
    }
    ++count;
  }

  auto finish() const {
    if constexpr (std::same_as<Total, Int128>) {
      return count == 0 ? std::nullopt : std::optional(Numeric::from_int128(total));
    } else {
      return count == 0 ? std::nullopt : std::optional(total);
    }
  }

  Total total{};
  int64_t count = 0;
};

Numeric mean(const Numeric& total, int64_t count) { return total / Numeric(count); }
double mean(double total, int64_t count) { return (total + 0.0) / static_cast<double>(count); }
Interval mean(Interval total, int64_t count) { return divide(total, static_cast<double>(count)); }

template <class Total>
struct Average : Sum<Total> {
  auto finish() const {
    auto total = Sum<Total>::finish();
    return total ? std::optional(mean(*total, this->count)) : std::nullopt;
  }
};

template <class T, bool greatest>
struct Extreme {
  static constexpr bool is_string = std::same_as<Stored<T>, Text>;

  void add(const T& value) {
    if (best && (greatest ? sql_compare<T>(value, T(*best)) < 0 : sql_compare<T>(value, T(*best)) > 0)) return;
    best = value;
  }

  std::optional<T> finish() const { return best ? std::optional(T(*best)) : std::nullopt; }

  size_t heap_bytes() const {
    if constexpr (is_string) return best ? best->capacity() : 0;
    return 0;
  }

  std::optional<std::conditional_t<is_string, std::string, T>> best;
};

template <class T, class SumTotal, class AverageTotal>
void add_sum_and_average(Functions& functions, Raises raises = Raises::never) {
  add_aggregate<T, Sum<SumTotal>>(functions, "sum", raises);
  add_aggregate<T, Average<AverageTotal>>(functions, "avg", raises);
}

}  // namespace

void add_aggregates(Functions& functions) {
  add_count(functions, {});
  for_each_native_type([&]<class T>(const T&) {
    add_count(functions, {type_of<T>});
    if constexpr (!std::same_as<T, bool> && !std::same_as<T, Bytes>) {
      add_aggregate<T, Extreme<T, false>>(functions, "min");
      add_aggregate<T, Extreme<T, true>>(functions, "max");
    }
  });
  add_sum_and_average<int16_t, int64_t, Int128>(functions);
  add_sum_and_average<int32_t, int64_t, Int128>(functions);
  add_sum_and_average<int64_t, Int128, Int128>(functions);
  add_sum_and_average<Numeric, Numeric, Numeric>(functions);
  add_sum_and_average<float, float, double>(functions, Raises::sometimes);
  add_sum_and_average<double, double, double>(functions, Raises::sometimes);
  add_sum_and_average<Interval, Interval, Interval>(functions, Raises::sometimes);
}

}  // namespace tufa
