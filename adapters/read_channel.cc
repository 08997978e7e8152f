#include "adapters/read_channel.h"

#include "adapters/loan.h"
#include "conventions/cluster/delivery.h"
#include "core/workers.h"

namespace tufa {
namespace {

constexpr size_t full_queue_bytes = size_t{2} << 20;
constexpr std::chrono::milliseconds pause(200);  // A query that takes no rows for so long has paused.

}  // namespace

bool ReadChannel::Read::holds_wanted_places() const {
  return std::ranges::any_of(request.deliveries,
                             [](const auto& each) { return each->loan && each->loan->is_wanted(); });
}

void ReadChannel::Read::end_deliveries(bool has_succeeded) {
  for (const std::shared_ptr<Delivery>& delivery : std::exchange(request.deliveries, {})) {
    delivery->rows.reset();
    if (delivery->loan != nullptr) Loan::recall(std::move(delivery->loan), has_succeeded);
  }
}

size_t ReadChannel::add(ReadRequest request, bool is_held_back) {
  request.label = label_;
  reads_.emplace_back(std::move(request), is_held_back, driver_memory_.pool());
  return reads_.size() - 1;
}

void ReadChannel::release(size_t number, std::vector<std::string> statements) {
  std::scoped_lock lock(mutex_);
  reads_[number].statements = std::move(statements);
  reads_[number].is_held_back = false;
  changed_.notify_all();
}

void ReadChannel::start(std::shared_ptr<Lease> lease, std::vector<TablePtr> tables) {
  unchecked_tables_ = std::move(tables);
  if (const ReadRequest& request = reads_[0].request; request.habit != 0 && lease->connection() != nullptr)
    attempt_ = lease->connection()->try_habit(request);
  if (attempt_.has_arrived) return work(*lease);
  try {
    run_on_worker([self = shared_from_this(), lease] { self->work(*lease); });
  } catch (...) {
    drop_attempt(*lease);
    throw;
  }
}

void ReadChannel::drop_attempt(Lease& lease) {
  if (std::exchange(attempt_.rows, nullptr) != nullptr) lease.spoil();
}

std::optional<Batch> ReadChannel::pull(size_t number) {
  std::unique_lock lock(mutex_);
  Read& read = reads_[number];
  auto has_news = [&] { return read.queue.size() > 0 || read.is_complete || error_; };
  if (!has_news()) {
    awaited_ = &read;
    changed_.notify_all();
    cancellation_.wait(changed_, lock, has_news);
    awaited_ = nullptr;
  }
  if (read.queue.size() == 0) {
    if (!read.is_complete) std::rethrow_exception(error_);
    return std::nullopt;
  }
  last_pull_ = Cancellation::Clock::now();
  // To wake the worker for each batch would cost more than a cheap operator does.
  if (read.queue.bytes() < full_queue_bytes / 2) changed_.notify_all();
  return read.queue.pop_front();
}

// Interrupting one read would cost the others their snapshot, so while they are pending its rows are read and dropped.
void ReadChannel::abandon(size_t number) {
  std::scoped_lock lock(mutex_);
  Read& read = reads_[number];
  read.is_abandoned = true;
  read.queue.clear();
  changed_.notify_all();
  if (std::ranges::none_of(reads_, &Read::is_pending)) brake_->pull();
}

void ReadChannel::report(size_t number, Remarks& remarks) {
  std::scoped_lock lock(mutex_);
  const Read& read = reads_[number];
  for (const std::string& text : std::span(read.statements).first(read.request.statement.empty() ? 0 : read.sent))
    remarks.statements.push_back(text);
  (remarks.traffic ? *remarks.traffic : remarks.traffic.emplace()) += read.traffic;
}

void ReadChannel::work(Lease& lease) {
  bool has_begun = false;
  std::exception_ptr error;
  Read* read = nullptr;
  try {
    while ((read = choose_next(lease)) != nullptr) {
      const bool needs_snapshot = reads_.size() > 1 || read->statements.size() > 1;
      run(*read, lease, needs_snapshot && !std::exchange(has_begun, true));
      if (read->sent == read->statements.size()) read->end_deliveries(read->is_complete);
    }
    if (has_begun && !lease.is_spoiled()) lease.run(&Connection::end_snapshot);
  } catch (...) {
    error = std::current_exception();
    if (has_begun) lease.spoil();  // Or the next query would read in this one's snapshot.
  }
  if (read != nullptr) read->end_deliveries(false);
  drop_attempt(lease);
  brake_->release();
  std::scoped_lock lock(mutex_);
  driver_memory_.resize(0);
  error_ = error;
  changed_.notify_all();
}

ReadChannel::Read* ReadChannel::choose_next(const Lease& lease) {
  std::unique_lock lock(mutex_);
  auto can_run = [](const Read& read) { return read.is_pending() && !read.is_held_back; };
  auto is_settled = [&] {
    return std::ranges::any_of(reads_, can_run) || std::ranges::none_of(reads_, &Read::is_pending);
  };
  // A read that is held back cannot be run ahead, since the query has yet to say what it is to ask for.
  while (!cancellation_.wait(changed_, lock, is_settled, Cancellation::Clock::now() + pause)) {
    if (Cancellation::Clock::now() - lease.source().wait_timeout / 2 > rests_since_.load() && lease.is_wanted()) {
      throw SqlError(sqlstate::too_many_connections, R"(source "{}" needed the connection of this idle query)",
                     lease.source().name)
          .with_hint("Fetch the rows sooner, or raise its max_connections.");
    }
  }
  if (awaited_ != nullptr && awaited_->is_pending()) return awaited_;
  auto next = std::ranges::find_if(reads_, can_run);
  return next == reads_.end() ? nullptr : &*next;
}

void ReadChannel::run(Read& read, Lease& lease, bool begins_snapshot) {
  std::unique_lock lock(mutex_);
  if (const std::string& text = read.statements[read.sent++]; !text.empty()) read.request.statement = text;
  lock.unlock();
  StreamPtr stream;
  std::optional<Batch> batch;
  Wire wire;
  Cancellation::Clock::time_point time;
  lease.run([&](Connection& connection) {
    wire = connection.wire();
    time = Cancellation::Clock::now();
    if (!brake_->engage(lease, connection)) return lease.spoil();
    if (begins_snapshot) connection.begin_snapshot();
    StreamPtr opened = std::move(attempt_.rows);
    if (opened == nullptr) {
      if (read.request.habit != 0) connection.learn_habit(read.request, unchecked_tables_);
      connection.check_versions(unchecked_tables_);
      opened = connection.read(read.request);
    }
    batch = opened->next();
    stream = std::move(opened);
  });
  unchecked_tables_.clear();
  lease.run([&](Connection& connection) {
    auto traffic = [&] {
      const Wire before = std::exchange(wire, connection.wire());
      for (Meter* meter : {meter_.get(), &lease.meter()}) {
        if (wire.malformed > before.malformed) meter->malformed += wire.malformed - before.malformed;
      }
      const auto then = std::exchange(time, Cancellation::Clock::now());
      return Traffic{batch ? batch->rows : 0, wire.bytes - before.bytes, wire.round_trips - before.round_trips,
                     std::chrono::duration_cast<std::chrono::microseconds>(time - then)};
    };
    for (Traffic more = traffic(); deliver(read, std::exchange(batch, std::nullopt), more, lease); more = traffic())
      batch = stream->next();
    stream.reset();
  });
  brake_->release();
}

bool ReadChannel::deliver(Read& read, std::optional<Batch> batch, const Traffic& since_last, const Lease& lease) {
  for (Meter* meter : {meter_.get(), &lease.meter()}) meter->add(since_last.rows, since_last.bytes);
  std::unique_lock lock(mutex_);
  changed_.notify_all();
  read.traffic += since_last;
  if (!batch) {
    read.is_complete = read.sent == read.statements.size();
    brake_->release();
    return false;
  }
  // A driver holds a row as it came and as it was read, and keeps the room that its widest row has needed.
  constexpr size_t least_driver_bytes = 32 << 10;
  driver_memory_.resize(std::max(driver_memory_.bytes(), least_driver_bytes + 2 * batch->heap_bytes() / batch->rows));
  if (!read.is_abandoned) read.queue.push_back(*batch);
  auto may_read_on = [&] {
    const bool query_waits = awaited_ != nullptr && awaited_ != &read && awaited_->is_pending();
    return read.queue.bytes() < full_queue_bytes || query_waits ||
           (Cancellation::Clock::now() - last_pull_ > pause && (lease.is_wanted() || read.holds_wanted_places()));
  };
  // The query may be stuck on a client that does not read, so it cannot be left to notice a timeout.
  while (!cancellation_.wait(changed_, lock, may_read_on, Cancellation::Clock::now() + pause / 2)) continue;
  cancellation_.check();
  return !brake_->is_pulled();
}

}  // namespace tufa
