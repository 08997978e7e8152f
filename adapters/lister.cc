#include "adapters/lister.h"

#include "core/error.h"
#include "core/workers.h"

namespace tufa {

void Lister::refresh() {
  constexpr std::chrono::milliseconds patience(3000);
  constexpr std::chrono::milliseconds patience_after_a_failure(250);
  std::scoped_lock lock(mutex_);
  if (is_reading_ || Clock::now() < expires_) return;
  run_on_worker([self = shared_from_this()] { self->read(); });
  is_reading_ = true;
  is_outdated_ = false;
  must_answer_by_ = Clock::now() + (last_.problem ? patience_after_a_failure : patience);
}

void Lister::read() {
  Answer answer;
  try {
    Lease(pool_, {}).run([&](Connection& connection) {
      connection.table_names("");
      std::unique_lock lock(mutex_);
      must_answer_by_ = Clock::now() + std::chrono::minutes(1);
      lock.unlock();
      answer.tables = std::make_shared<const Listing>(connection.list());
    });
  } catch (const std::exception&) {
    answer.problem = current_error().message;
  }
  std::scoped_lock lock(mutex_);
  if (answer.problem) answer.tables = last_.tables;
  if (!answer.problem && !is_outdated_) expires_ = Clock::now() + ttl_;
  last_ = std::move(answer);
  is_reading_ = false;
  changed_.notify_all();
}

Lister::Answer Lister::await(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  while (!cancellation.wait(
      changed_, lock, [&] { return !is_reading_; }, must_answer_by_)) {
    if (Clock::now() >= must_answer_by_)
      return {last_.tables, last_.problem.value_or(fmt::format(R"(source "{}" does not answer)", source_))};
  }
  return last_;
}

void Lister::expire() {
  std::scoped_lock lock(mutex_);
  expires_ = {};
  is_outdated_ = true;
}

}  // namespace tufa
