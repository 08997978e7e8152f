#include "server/views/materialized_view.h"

#include "server/engine/planned_query.h"

namespace tufa {
namespace {

using namespace std::chrono_literals;

bool is_of(const Filling& filling, std::span<const std::shared_ptr<Source>> sources) {
  return std::ranges::all_of(filling.sources, [&](const auto& source) { return contains(sources, source); });
}

std::chrono::milliseconds pause_after(int failures, const MaterializedConfig& config) {
  constexpr int most_doublings = 9;
  return std::min<std::chrono::milliseconds>(1s * (1 << std::min(failures - 1, most_doublings)),
                                             config.refresh_interval.value_or(5min));
}

}  // namespace

MaterializedView::State MaterializedView::state(std::span<const std::shared_ptr<Source>> sources) const {
  const std::scoped_lock lock(mutex_);
  State state = state_;
  if (state.filling != nullptr && !is_of(*state.filling, sources)) state.filling = nullptr;
  return state;
}

MaterializedView::Clock::time_point MaterializedView::due(std::span<const std::shared_ptr<Source>> sources) const {
  const std::scoped_lock lock(mutex_);
  const bool is_orphaned = state_.filling != nullptr && !is_of(*state_.filling, sources);
  return is_orphaned && failures_in_a_row_ == 0 ? Clock::time_point() : due_;
}

void MaterializedView::refresh(const std::shared_ptr<Engine>& engine, const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  cancellation.wait(has_ended_, lock, [&] { return !state_.is_refreshing; });
  state_.is_refreshing = true;
  lock.unlock();

  const Clock::time_point began = Clock::now();
  std::optional<SqlError> failure;
  try {
    Filling filling = fill(engine, config_, cancellation);
    swap_in(*engine, filling.parts.empty() ? nullptr : std::make_shared<const Filling>(std::move(filling)));
  } catch (const std::exception&) {
    failure = current_error();
  }

  lock.lock();
  state_.is_refreshing = false;
  state_.error = failure ? as_valid_text(failure->message) : "";
  state_.failures += failure ? 1 : 0;
  failures_in_a_row_ = failure ? failures_in_a_row_ + 1 : 0;
  due_ = failure                    ? Clock::now() + pause_after(failures_in_a_row_, config_)
         : config_.refresh_interval ? began + *config_.refresh_interval
                                    : Clock::time_point::max();
  lock.unlock();
  has_ended_.notify_all();

  if (failure) {
    write_log(LogLevel::warning, "a refresh has failed",
              {{"view", config_.name}, {"error", failure->message}, {"hint", failure->hint}});
    failure->message = fmt::format(R"({} "{}": {})", config_.kind(), config_.name, failure->message);
    throw SqlError(std::move(*failure));
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - began).count();
  if (config_.table.empty()) write_log(LogLevel::info, "refreshed", {{"view", config_.name}, {"seconds", seconds}});
}

void MaterializedView::drop_rows(Engine& engine, const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  cancellation.wait(has_ended_, lock, [&] { return !state_.is_refreshing; });
  lock.unlock();
  swap_in(engine, nullptr);
}

void MaterializedView::swap_in(Engine& engine, std::shared_ptr<const Filling> filling) {
  {
    const std::scoped_lock lock(mutex_);
    state_.filling.swap(filling);
    generation_ = ++state_.generation;
  }
  // They would keep the old rows in memory.
  engine.setup()->plans().drop_if(
      [](const PlannedQuery& plan) { return !plan.views.uses.empty() && !plan.views.is_current(); });
}

ViewStatus::ViewStatus(const MaterializedView& view, std::span<const std::shared_ptr<Source>> sources)
    : view(view),
      state(view.state(sources)),
      kind(view.config().lattice         ? "lattice"
           : view.config().table.empty() ? "memory"
                                         : "table"),
      freshness("empty") {
  if (state.filling == nullptr) return;
  age = state.filling->age();
  freshness = *age < view.config().max_staleness ? "fresh" : "stale";
  for (const Materialization& part : state.filling->parts) {
    rows += static_cast<size_t>(part.table->rows.value_or(0));
    if (!part.lattice.empty()) tiles.push_back(part.name);
  }
  for (const auto& held : state.filling->held) bytes += held->bytes();
}

}  // namespace tufa
