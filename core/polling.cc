#include "core/polling.h"

#include <utility>

#include "core/cancellation.h"

namespace tufa {
namespace {

thread_local const Cancellation* current = nullptr;

}  // namespace

PollingScope::PollingScope(const Cancellation& cancellation) : outer_(std::exchange(current, &cancellation)) {}

PollingScope::~PollingScope() { current = outer_; }

void poll_cancellation() {
  if (current != nullptr) current->check();
}

}  // namespace tufa
