#pragma once

#include <chrono>
#include <functional>

#include "core/cancellation.h"

// The process's threads for work that blocks. A task never waits for a thread: if none is idle, one is started, so a
// source that hangs holds up nothing else. Idle threads end after a while.

namespace tufa {

/// The task must not throw, and must own all that it uses.
void run_on_worker(std::function<void()> task);

/// Runs `task` on a worker and waits for it, passing on what it throws. If `cancellation` fires first, this throws
/// and the task goes on alone, so it too must own all that it uses.
void await_on_worker(const Cancellation& cancellation, std::function<void()> task);

/// Calls `step` again and again on each of so many threads, of which this is number 0, until it returns false there.
/// Once a step throws no more are begun, and that is passed on when all have ended.
void work_in_lanes(size_t lanes, const std::function<bool(size_t lane)>& step);

/// Waits until no task is running. Returns false if some still are after `timeout`.
bool wait_for_idle_workers(std::chrono::milliseconds timeout);

}  // namespace tufa
