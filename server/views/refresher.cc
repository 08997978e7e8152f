#include "server/views/refresher.h"

namespace tufa {
namespace {

using namespace std::chrono_literals;

// Few, so that the refreshes after a start leave connections for queries. Two, so that a slow one holds up no other.
constexpr size_t refreshes_at_once = 2;

}  // namespace

Refresher::Refresher(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) { look_again(); }

void Refresher::look_again() {
  const std::scoped_lock lock(mutex_);
  ++changes_;
  changed_.notify_all();
  const std::shared_ptr<Setup> setup = engine_->setup();
  for (const auto& [view, cancellation] : running_) {
    if (!contains(setup->materialized_views(), view)) cancellation.cancel();
  }
  while (lanes_.size() < std::min(refreshes_at_once, setup->materialized_views().size()))
    lanes_.emplace_back([this] { work(); });
}

std::pair<std::shared_ptr<MaterializedView>, Cancellation> Refresher::await_next() {
  std::unique_lock lock(mutex_);
  while (true) {
    stop_.check();
    std::shared_ptr<MaterializedView> next;
    auto earliest = Cancellation::Clock::now() + 1s;  // A refresh on request may fail, and then wants another.
    for (const std::shared_ptr<Setup> setup = engine_->setup(); const auto& view : setup->materialized_views()) {
      const auto due = view->due(setup->sources());
      if (due < earliest && !running_.contains(view)) std::tie(next, earliest) = std::pair(view, due);
    }
    if (next != nullptr && earliest <= Cancellation::Clock::now()) return *running_.try_emplace(next).first;
    stop_.wait(
        changed_, lock, [&, seen = changes_] { return changes_ != seen; }, earliest);
  }
}

void Refresher::work() try {
  while (true) {
    const auto [view, own] = await_next();
    // After that, its rows would be too old to use.
    const Cancellation limit =
        stop_.with_timeout(std::max<std::chrono::milliseconds>(view->config().max_staleness, 1min));
    try {
      const Cancellation::Link link(own, limit);
      view->refresh(engine_, own);
    } catch (const SqlError&) {
      stop_.check();  // It is in the log, and will be tried again.
    }
    const std::scoped_lock lock(mutex_);
    running_.erase(view);
  }
} catch (const SqlError&) {
  return;  // The refresher is being destroyed.
}

}  // namespace tufa
