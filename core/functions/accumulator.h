#pragma once

#include "core/functions/strict.h"

// Turns the state of one group into an aggregate. A state has
//
//   void add(values...)      whose parameters are the SQL signature; it is spared NULLs as a strict lambda is
//   finish() const           which gives the result, or an optional one
//   void merge(const State&) optional: lets a window frame slide without starting again
//   heap_bytes() const       optional
//   const Environment* environment    optional

namespace tufa {
namespace accumulator_detail {

template <class State, class... Args>
class StateAccumulator final : public Accumulator {
 public:
  static constexpr bool merges = requires(State state) { state.merge(state); };

  explicit StateAccumulator(const Environment& environment) {
    if constexpr (requires { initial_.environment; }) initial_.environment = &environment;
  }

  static Function describe(std::string_view name, Raises raises) {
    return {.name = std::string(name),
            .parameters = {type_of<Args>...},
            .result = type_of<decltype(State().finish())>,
            .make_accumulator = [](const Environment& environment) -> std::unique_ptr<Accumulator> {
              return std::make_unique<StateAccumulator>(environment);
            },
            .raises = raises,
            .merges = merges};
  }

  void resize(size_t group_count) override {
    for (size_t i = group_count; i < states_.size(); ++i) indirect_bytes_ -= bytes_held_by(states_[i]);
    for (size_t i = states_.size(); i < group_count; ++i) indirect_bytes_ += bytes_held_by(initial_);
    states_.resize(group_count, initial_);
  }

  void add(std::span<const Column> args, std::span<const uint32_t> groups) override {
    add(args, groups, std::index_sequence_for<Args...>());
  }

  void finish(size_t first_group, size_t count, Vector& out) const override {
    for (const State& state : std::span(states_).subspan(first_group, count)) append_result(out, state.finish());
  }

  void merge([[maybe_unused]] size_t group, [[maybe_unused]] const Accumulator& other,
             [[maybe_unused]] size_t other_group) override {
    if constexpr (merges) {
      change(states_[group],
             [&](State& state) { state.merge(static_cast<const StateAccumulator&>(other).states_[other_group]); });
    }
  }

  size_t heap_bytes() const override { return states_.capacity() * sizeof(State) + indirect_bytes_; }

 private:
  template <class T>
  using Argument = strict_detail::Argument<T>;

  template <size_t... i>
  void add([[maybe_unused]] std::span<const Column> args, std::span<const uint32_t> groups,
           std::index_sequence<i...> /*positions*/) {
    const bool has_nulls = ((!Argument<Args>::takes_null && args[i].vector->has_nulls()) || ...);
    [&](const Argument<Args>&... values) {
      for (size_t row = 0; row < groups.size(); ++row) {
        if (has_nulls && ((!Argument<Args>::takes_null && args[i].is_null(row)) || ...)) continue;
        change(states_[groups[row]], [&](State& state) { state.add(values[row]...); });
      }
    }(Argument<Args>(args.subspan(i))...);
  }

  template <class Change>
  void change(State& state, Change step) {
    indirect_bytes_ -= bytes_held_by(state);
    step(state);
    indirect_bytes_ += bytes_held_by(state);
  }

  static size_t bytes_held_by(const State& state) {
    if constexpr (requires { state.heap_bytes(); }) return state.heap_bytes();
    return 0;
  }

  State initial_{};
  std::vector<State> states_;
  size_t indirect_bytes_ = 0;
};

template <class State, class Owner, class... Args>
StateAccumulator<State, std::decay_t<Args>...> accumulator_for(void (Owner::*add)(Args...));

}  // namespace accumulator_detail

template <class State>
void add_aggregate(Functions& functions, std::string_view name, Raises raises = Raises::never) {
  functions.add(decltype(accumulator_detail::accumulator_for<State>(&State::add))::describe(name, raises));
}

}  // namespace tufa
