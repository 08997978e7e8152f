#include "adapters/read_channel.h"

#include "core/workers.h"

namespace tufa {
namespace {

constexpr size_t full_queue_bytes = size_t{2} << 20;

}  // namespace

size_t ReadChannel::add(ReadRequest request, bool is_held_back) {
  std::vector statements{request.sql};
  reads_.push_back({std::move(request), is_held_back, std::move(statements)});
  return reads_.size() - 1;
}

void ReadChannel::release(size_t number, std::vector<std::string> statements) {
  std::scoped_lock lock(mutex_);
  reads_[number].statements = std::move(statements);
  reads_[number].is_held_back = false;
  changed_.notify_all();
}

void ReadChannel::start(std::shared_ptr<Lease> lease) {
  run_on_worker([self = shared_from_this(), lease = std::move(lease)] { self->work(*lease); });
}

std::optional<Batch> ReadChannel::pull(size_t number) {
  std::unique_lock lock(mutex_);
  Read& read = reads_[number];
  auto has_news = [&] { return !read.queue.empty() || read.is_complete || error_; };
  if (!has_news()) {
    awaited_ = &read;
    changed_.notify_all();
    cancellation_.wait(changed_, lock, has_news);
    awaited_ = nullptr;
  }
  if (read.queue.empty()) {
    if (!read.is_complete) std::rethrow_exception(error_);
    return std::nullopt;
  }
  Batch batch = std::move(read.queue.front());
  read.queue.pop_front();
  read.queued_bytes -= batch.heap_bytes();
  memory_.resize(memory_.bytes() - batch.heap_bytes());
  changed_.notify_all();
  return batch;
}

// Interrupting one read would cost the others their snapshot, so while they are pending its rows are read and dropped.
void ReadChannel::abandon(size_t number) {
  std::scoped_lock lock(mutex_);
  Read& read = reads_[number];
  read.is_abandoned = true;
  read.queue.clear();
  memory_.resize(memory_.bytes() - std::exchange(read.queued_bytes, 0));
  changed_.notify_all();
  if (is_stopped_ || std::ranges::any_of(reads_, &Read::is_pending)) return;
  is_stopped_ = true;
  was_interrupted_ = interrupt_ != nullptr;
  if (was_interrupted_) run_on_worker([self = shared_from_this()] { self->interrupt_until_finished(); });
}

void ReadChannel::report(size_t number, Remarks& remarks) {
  std::scoped_lock lock(mutex_);
  const Read& read = reads_[number];
  for (const std::string& sql : std::span(read.statements).first(read.request.sql.empty() ? 0 : read.sent))
    remarks.statements.push_back(sql);
  (remarks.traffic ? *remarks.traffic : remarks.traffic.emplace()) += read.traffic;
}

// An interrupt that overtakes its statement is lost, hence the repeats.
void ReadChannel::interrupt_until_finished() {
  std::unique_lock lock(mutex_);
  for (std::chrono::milliseconds pause(100); interrupt_ && pause < std::chrono::seconds(10); pause *= 4) {
    std::function<void()> interrupt = interrupt_;
    lock.unlock();
    interrupt();
    lock.lock();
    changed_.wait_for(lock, pause, [&] { return !interrupt_; });
  }
}

void ReadChannel::work(Lease& lease) {
  bool has_begun = false;
  std::exception_ptr error;
  try {
    while (Read* read = choose_next()) {
      const bool needs_snapshot = reads_.size() > 1 || read->statements.size() > 1;
      run(*read, lease, needs_snapshot && !std::exchange(has_begun, true));
    }
    if (has_begun && !was_interrupted_) lease.run(&Connection::end_snapshot);
  } catch (...) {
    error = std::current_exception();
  }
  std::scoped_lock lock(mutex_);
  if (was_interrupted_) lease.spoil();
  error_ = error;
  interrupt_ = nullptr;
  changed_.notify_all();
}

ReadChannel::Read* ReadChannel::choose_next() {
  std::unique_lock lock(mutex_);
  auto can_run = [](const Read& read) { return read.is_pending() && !read.is_held_back; };
  cancellation_.wait(changed_, lock, [&] {
    return std::ranges::any_of(reads_, can_run) || std::ranges::none_of(reads_, &Read::is_pending);
  });
  if (awaited_ != nullptr && awaited_->is_pending()) return awaited_;
  auto next = std::ranges::find_if(reads_, can_run);
  return next == reads_.end() ? nullptr : &*next;
}

void ReadChannel::run(Read& read, Lease& lease, bool begins_snapshot) {
  std::unique_lock lock(mutex_);
  if (const std::string& sql = read.statements[read.sent++]; !sql.empty()) read.request.sql = comment_ + sql;
  lock.unlock();
  StreamPtr stream;
  std::optional<Batch> batch;
  Wire wire;
  Cancellation::Clock::time_point time;
  lease.run([&](Connection& connection) {
    wire = connection.wire();
    time = Cancellation::Clock::now();
    if (begins_snapshot) connection.begin_snapshot();
    lock.lock();
    const bool is_stopped = is_stopped_;
    if (!is_stopped) interrupt_ = connection.interrupter();
    lock.unlock();
    if (is_stopped) return;
    StreamPtr opened = connection.read(read.request);
    batch = opened->next();
    stream = std::move(opened);
  });
  lease.run([&](Connection& connection) {
    auto traffic = [&] {
      const Wire before = std::exchange(wire, connection.wire());
      const auto then = std::exchange(time, Cancellation::Clock::now());
      return Traffic{batch ? batch->rows : 0, wire.bytes - before.bytes, wire.round_trips - before.round_trips,
                     std::chrono::duration_cast<std::chrono::microseconds>(time - then)};
    };
    for (Traffic more = traffic(); deliver(read, std::exchange(batch, std::nullopt), more); more = traffic())
      batch = stream->next();
  });
}

bool ReadChannel::deliver(Read& read, std::optional<Batch> batch, const Traffic& since_last) {
  std::unique_lock lock(mutex_);
  changed_.notify_all();
  read.traffic += since_last;
  if (!batch) {
    read.is_complete = read.sent == read.statements.size();
    interrupt_ = nullptr;
    return false;
  }
  if (!read.is_abandoned) {
    memory_.resize(memory_.bytes() + batch->heap_bytes());
    read.queued_bytes += batch->heap_bytes();
    read.queue.push_back(std::move(*batch));
  }
  // The query may be stuck on a client that does not read, so it cannot be left to notice a timeout.
  cancellation_.wait(changed_, lock, [&] {
    bool must_make_way = awaited_ != nullptr && awaited_ != &read && awaited_->is_pending();
    return read.queued_bytes < full_queue_bytes || must_make_way;
  });
  return !is_stopped_;
}

}  // namespace tufa
