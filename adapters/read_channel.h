#pragma once

#include <deque>
#include <exception>

#include "adapters/brake.h"
#include "core/spill.h"
#include "optimizer/explain.h"

namespace tufa {

/// All that one query reads from one source. A worker runs the reads in turn, on one connection and in one snapshot,
/// each into a short queue: a slow client slows the source and fills no memory. A read runs on into its queue, which
/// can spill, only to make way: for a later read that the query waits for, or for another query while this one pauses.
class ReadChannel : public std::enable_shared_from_this<ReadChannel> {
 public:
  /// `label` and `meter` are the query's.
  ReadChannel(std::shared_ptr<MemoryPool> memory, Cancellation cancellation, std::string label,
              std::shared_ptr<Meter> meter)
      : label_(std::move(label)),
        meter_(std::move(meter)),
        cancellation_(std::move(cancellation)),
        driver_memory_(std::move(memory), "a driver's buffers") {}

  /// Returns the read's number. All are added before the start.
  size_t add(ReadRequest request, bool is_held_back);
  /// Lets a read that was held back run, with these statements in turn.
  void release(size_t number, std::vector<std::string> statements);
  /// The first read fails with SQLSTATE HV021 unless `tables` are still as they were described. A habit,
  /// which must be the only read, is tried on this thread first.
  void start(std::shared_ptr<Lease> lease, std::vector<TablePtr> tables);

  std::optional<Batch> pull(size_t number);
  /// Says that nothing more will be pulled from the read. When that is so of all, the source is told to stop.
  void abandon(size_t number);
  /// Says whether the query is waiting for its client.
  void set_resting(bool rests) {
    rests_since_ = rests ? Cancellation::Clock::now() : Cancellation::Clock::time_point::max();
  }
  /// Adds what the read has sent and fetched so far.
  void report(size_t number, Remarks& remarks);

 private:
  struct Read {
    Read(ReadRequest request, bool is_held_back, const std::shared_ptr<MemoryPool>& memory)
        : request(std::move(request)),
          is_held_back(is_held_back),
          statements{this->request.statement},
          queue(memory, "rows read from a source") {}

    ReadRequest request;
    bool is_held_back;
    std::vector<std::string> statements;
    size_t sent = 0;  // How many of them.
    Traffic traffic;
    BatchStore queue;
    bool is_complete = false;
    bool is_abandoned = false;

    bool is_pending() const { return !is_complete && !is_abandoned; }
    /// Whether a query waits for a place that is lent to it.
    bool holds_wanted_places() const;
    /// For the worker, once a cluster has done with it.
    void end_deliveries(bool has_succeeded);
  };

  void work(Lease& lease);
  void drop_attempt(Lease& lease);
  Read* choose_next(const Lease& lease);
  /// Runs the read's next statement.
  void run(Read& read, Lease& lease, bool begins_snapshot);
  /// Queues a batch, or the end of a statement, and waits for room. Returns whether to read on.
  bool deliver(Read& read, std::optional<Batch> batch, const Traffic& since_last, const Lease& lease);

  const std::string label_;
  const std::shared_ptr<Meter> meter_;
  const Cancellation cancellation_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<TablePtr> unchecked_tables_;
  std::deque<Read> reads_;
  Connection::Attempt attempt_;  // At the only read.
  Read* awaited_ = nullptr;
  Cancellation::Clock::time_point last_pull_ = Cancellation::Clock::now();
  Reservation driver_memory_;
  std::exception_ptr error_;
  const std::shared_ptr<Brake> brake_ = std::make_shared<Brake>();
  std::atomic<Cancellation::Clock::time_point> rests_since_ = Cancellation::Clock::time_point::max();
};

}  // namespace tufa
