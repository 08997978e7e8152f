#pragma once

#include <thread>

#include "server/engine/backends.h"

namespace tufa {

using ProgressHandler = std::function<void(const QueryProgress&)>;

/// For as long as it lives, a thread of its own tells how the session's query is getting on. It gives up if `tell`
/// throws.
class ProgressWatch {
 public:
  ProgressWatch(const Backend& backend, std::chrono::milliseconds interval, ProgressHandler tell)
      : thread_([this, &backend, interval, tell = std::move(tell)] {
          try {
            for (;;) {
              stop_.sleep_for(interval);
              if (const std::optional<QueryProgress> progress = backend.progress()) tell(*progress);
            }
          } catch (const std::exception&) {
            return;
          }
        }) {}
  ProgressWatch(const ProgressWatch&) = delete;
  ProgressWatch& operator=(const ProgressWatch&) = delete;
  ~ProgressWatch() { stop_.cancel(); }

 private:
  Cancellation stop_;
  std::jthread thread_;
};

}  // namespace tufa
