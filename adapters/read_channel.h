#pragma once

#include <deque>
#include <exception>

#include "adapters/pool.h"
#include "core/memory.h"
#include "optimizer/explain.h"

namespace tufa {

/// All that one query reads from one source. A worker runs the reads in turn, on one connection and in one snapshot,
/// each into a short queue: a slow client slows the source and fills no memory. Only when the query waits for a later
/// read does the current one run on into its queue, to make way.
class ReadChannel : public std::enable_shared_from_this<ReadChannel> {
 public:
  /// Each statement starts with `comment`.
  ReadChannel(std::shared_ptr<MemoryPool> memory, Cancellation cancellation, std::string comment)
      : comment_(std::move(comment)),
        cancellation_(std::move(cancellation)),
        memory_(std::move(memory), "rows read from a source") {}

  /// Returns the read's number. All are added before the start.
  size_t add(ReadRequest request, bool is_held_back);
  /// Lets a read that was held back run, with these statements in turn.
  void release(size_t number, std::vector<std::string> statements);
  void start(std::shared_ptr<Lease> lease);

  std::optional<Batch> pull(size_t number);
  /// Says that nothing more will be pulled from the read. When that is so of all, the source is told to stop.
  void abandon(size_t number);
  /// Adds what the read has sent and fetched so far.
  void report(size_t number, Remarks& remarks);

 private:
  struct Read {
    ReadRequest request;
    bool is_held_back = false;
    std::vector<std::string> statements;
    size_t sent = 0;  // How many of them.
    Traffic traffic;
    std::deque<Batch> queue;
    size_t queued_bytes = 0;
    bool is_complete = false;
    bool is_abandoned = false;

    bool is_pending() const { return !is_complete && !is_abandoned; }
  };

  void work(Lease& lease);
  Read* choose_next();
  /// Runs the read's next statement.
  void run(Read& read, Lease& lease, bool begins_snapshot);
  /// Queues a batch, or the end of a statement, and waits for room. Returns whether to read on.
  bool deliver(Read& read, std::optional<Batch> batch, const Traffic& since_last);
  void interrupt_until_finished();

  const std::string comment_;
  const Cancellation cancellation_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Read> reads_;
  Read* awaited_ = nullptr;
  Reservation memory_;
  std::exception_ptr error_;
  std::function<void()> interrupt_;  // Set while a read is running.
  bool is_stopped_ = false;
  std::atomic<bool> was_interrupted_ = false;
};

}  // namespace tufa
