#pragma once

namespace tufa {

class Cancellation;

/// Says which cancellation this thread's work answers to, for loops too deep to be handed one.
class PollingScope {
 public:
  explicit PollingScope(const Cancellation& cancellation);
  PollingScope(const PollingScope&) = delete;
  PollingScope& operator=(const PollingScope&) = delete;
  ~PollingScope();

 private:
  const Cancellation* outer_;
};

/// Checks that of the innermost scope, if there is one. It may read the clock, so keep it out of the tightest loops.
void poll_cancellation();

}  // namespace tufa
