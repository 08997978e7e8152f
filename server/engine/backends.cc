#include "server/engine/backends.h"

#include "core/error.h"

namespace tufa {
namespace {

// Names that are taken on trust keep apart here, so that a tool which cancels all that it sees hits only its own.
bool oversees(const Rights& rights, const Backend& backend) {
  return rights.account != nullptr ? rights.oversees(backend.login().user) : rights.user == backend.login().user;
}

}  // namespace

std::vector<Activity> Backends::activities(const Rights& viewer) const {
  std::vector<Activity> seen;
  std::scoped_lock lock(mutex_);
  for (const auto& [process, backend] : open_) {
    std::scoped_lock its_lock(backend->mutex_);
    if (oversees(viewer, *backend)) seen.push_back(backend->activity_);
  }
  return seen;
}

size_t Backends::count() const {
  std::scoped_lock lock(mutex_);
  return open_.size();
}

void Backends::cancel(CancelKey key) const {
  std::scoped_lock lock(mutex_);
  const auto found = open_.find(key.process);
  if (found != open_.end() && found->second->key_.secret == key.secret) found->second->cancel();
}

bool Backends::cancel(int32_t process, const Rights& asker) const {
  std::scoped_lock lock(mutex_);
  const auto found = open_.find(process);
  if (found == open_.end() || !oversees(asker, *found->second)) return false;
  found->second->cancel();
  return true;
}

Backend::Backend(Backends& all, Login login)
    : all_(all), activity_{.login = std::move(login), .began = current_instant()} {
  std::scoped_lock lock(all.mutex_);
  if (all.open_.size() >= all.limit_) {
    throw SqlError(sqlstate::too_many_connections, "too many clients already")
        .with_hint(fmt::format("max_clients is {}.", all.limit_));
  }
  do {
    all.last_process_ = all.last_process_ % INT32_MAX + 1;
  } while (!all.open_.emplace(all.last_process_, this).second);
  key_ = {all.last_process_, static_cast<int32_t>(all.random_())};
  activity_.process = key_.process;
}

Backend::~Backend() {
  std::scoped_lock lock(all_.mutex_);
  all_.open_.erase(key_.process);
}

void Backend::begin(std::string_view query, const Cancellation& cancellation) {
  follow(nullptr);
  std::scoped_lock lock(mutex_);
  activity_.state = "active";
  assign_abridged(activity_.query, query);
  activity_.query_start = current_instant();
  running_ = cancellation;
}

void Backend::rest(std::string_view state) {
  follow(nullptr);
  std::scoped_lock lock(mutex_);
  activity_.state = state;
  running_.reset();
}

void Backend::set_application(std::string name) {
  std::scoped_lock lock(mutex_);
  activity_.application = std::move(name);
}

std::shared_ptr<TrackedQuery> Backend::track(QueryHistory& history, StatementText sql,
                                             const Cancellation& cancellation) {
  follow(std::make_shared<TrackedQuery>(history, TrackedQuery::Origin{login(), key_.process, activity_.application},
                                        std::move(sql), cancellation));
  return followed_;
}

void Backend::follow(const std::shared_ptr<TrackedQuery>& query) {
  if (followed_ == query) return;
  std::shared_ptr<TrackedQuery> other = query;  // The last one may end with this, which is for outside the lock.
  std::scoped_lock lock(mutex_);
  followed_.swap(other);
}

std::optional<QueryProgress> Backend::progress() const {
  std::scoped_lock lock(mutex_);
  return followed_ != nullptr ? std::optional(followed_->progress()) : std::nullopt;
}

void Backend::cancel() const {
  std::scoped_lock lock(mutex_);
  if (running_) running_->cancel();
}

}  // namespace tufa
