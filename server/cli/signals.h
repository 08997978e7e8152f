#pragma once

#include <csignal>
#include <initializer_list>

namespace tufa {

/// Holds signals back for `wait`. It must be made before any thread, since threads inherit that.
class HeldSignals {
 public:
  HeldSignals(std::initializer_list<int> numbers) {
    sigemptyset(&signals_);
    for (int number : numbers) sigaddset(&signals_, number);
    hold();
  }

  int wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
    return signal;
  }

  /// These two are for the calling thread only.
  void hold() const { pthread_sigmask(SIG_BLOCK, &signals_, nullptr); }
  void let_through() const { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

 private:
  sigset_t signals_{};
};

}  // namespace tufa
