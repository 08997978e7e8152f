#include "adapters/read_channel.h"

#include "core/workers.h"

namespace tufa {
namespace {

constexpr size_t full_queue_bytes = size_t{2} << 20;

}  // namespace

size_t ReadChannel::add(ReadRequest request) {
  reads_.push_back({.request = std::move(request)});
  return reads_.size() - 1;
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
  const bool needs_snapshot = reads_.size() > 1;
  bool has_begun = false;
  std::exception_ptr error;
  try {
    while (Read* read = choose_next()) run(*read, lease, needs_snapshot && !std::exchange(has_begun, true));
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
  std::scoped_lock lock(mutex_);
  if (awaited_ != nullptr && awaited_->is_pending()) return awaited_;
  auto next = std::ranges::find_if(reads_, &Read::is_pending);
  return next == reads_.end() ? nullptr : &*next;
}

void ReadChannel::run(Read& read, Lease& lease, bool begins_snapshot) {
  StreamPtr stream;
  std::optional<Batch> batch;
  lease.run([&](Connection& connection) {
    if (begins_snapshot) connection.begin_snapshot();
    std::unique_lock lock(mutex_);
    if (is_stopped_) return;
    interrupt_ = connection.interrupter();
    lock.unlock();
    StreamPtr opened = connection.read(read.request);
    batch = opened->next();
    stream = std::move(opened);
  });
  lease.run([&](Connection& /*connection*/) {
    while (deliver(read, std::exchange(batch, std::nullopt))) batch = stream->next();
  });
}

bool ReadChannel::deliver(Read& read, std::optional<Batch> batch) {
  std::unique_lock lock(mutex_);
  changed_.notify_all();
  if (!batch) {
    read.is_complete = true;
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
