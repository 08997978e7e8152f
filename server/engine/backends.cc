#include "server/engine/backends.h"

#include "core/error.h"
#include "core/types/text.h"

namespace tufa {

std::vector<Activity> Backends::activities(const Login& viewer) const {
  std::vector<Activity> seen;
  std::scoped_lock lock(mutex_);
  for (const auto& [process, backend] : open_) {
    std::scoped_lock its_lock(backend->mutex_);
    if (viewer.oversees(backend->login())) seen.push_back(backend->activity_);
  }
  return seen;
}

void Backends::cancel(CancelKey key) const {
  std::scoped_lock lock(mutex_);
  const auto found = open_.find(key.process);
  if (found != open_.end() && found->second->key_.secret == key.secret) found->second->cancel();
}

bool Backends::cancel(int32_t process, const Login& asker) const {
  std::scoped_lock lock(mutex_);
  const auto found = open_.find(process);
  if (found == open_.end() || !asker.oversees(found->second->login())) return false;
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
  constexpr size_t most_characters = 1024;
  std::scoped_lock lock(mutex_);
  activity_.state = "active";
  activity_.query = query.substr(0, character_bytes(query, most_characters));
  if (!is_valid_text(activity_.query)) activity_.query = printable(activity_.query);
  activity_.query_start = current_instant();
  running_ = cancellation;
}

void Backend::rest(std::string_view state) {
  std::scoped_lock lock(mutex_);
  activity_.state = state;
  running_.reset();
}

void Backend::set_application(std::string name) {
  std::scoped_lock lock(mutex_);
  activity_.application = std::move(name);
}

void Backend::cancel() const {
  std::scoped_lock lock(mutex_);
  if (running_) running_->cancel();
}

}  // namespace tufa
