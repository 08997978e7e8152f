#pragma once

#include "adapters/pool.h"

namespace tufa {

/// Keeps one source's listing. It is read in the background, once for all who ask, and a source that is down or hangs
/// holds them up only briefly.
class Lister : public std::enable_shared_from_this<Lister> {
 public:
  struct Answer {
    std::shared_ptr<const Listing> tables;  // The last that was read. Null if none ever was.
    std::optional<std::string> problem;     // Why that is not a fresh one.
  };

  Lister(std::string source, std::shared_ptr<Pool> pool, std::chrono::milliseconds ttl)
      : source_(std::move(source)), pool_(std::move(pool)), ttl_(ttl) {}

  /// Starts reading, unless the listing is fresh or is being read.
  void refresh();
  /// Waits for that read: for seconds if the source shows no life, and otherwise for a minute.
  Answer await(const Cancellation& cancellation);
  void expire();

 private:
  using Clock = Cancellation::Clock;

  void read();

  const std::string source_;
  const std::shared_ptr<Pool> pool_;
  const std::chrono::milliseconds ttl_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Answer last_;
  Clock::time_point expires_;
  bool is_reading_ = false;
  bool is_outdated_ = false;  // It was told to expire while it was being read.
  Clock::time_point must_answer_by_;
};

}  // namespace tufa
