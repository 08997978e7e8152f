#pragma once

#include <map>
#include <random>
#include <vector>

#include "server/monitor/query_history.h"

namespace tufa {

/// Lets one connection cancel another's query.
struct CancelKey {
  int32_t process = 0;
  int32_t secret = 0;
};

/// A row of pg_stat_activity.
struct Activity {
  int32_t process = 0;
  Login login;
  std::string application;
  std::string_view state = "idle";  // A literal.
  std::string query;
  TimestampTz began{};
  std::optional<TimestampTz> query_start;
};

class Backend;

/// The sessions that are open, whichever protocol carries them. All threads share it.
class Backends {
 public:
  explicit Backends(size_t limit) : limit_(limit) {}

  /// Of those that `viewer` oversees.
  std::vector<Activity> activities(const Rights& viewer) const;
  size_t count() const;
  /// These two do nothing if there is no such session, or it is idle.
  void cancel(CancelKey key) const;
  /// Returns whether there is one that `asker` oversees.
  bool cancel(int32_t process, const Rights& asker) const;

 private:
  friend class Backend;

  const size_t limit_;
  mutable std::mutex mutex_;
  std::map<int32_t, Backend*> open_;
  int32_t last_process_ = 0;
  std::random_device random_;
};

/// One session, as others see it.
class Backend {
 public:
  /// Throws SQLSTATE 53300 if there are too many.
  Backend(Backends& all, Login login);
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  ~Backend();

  CancelKey key() const { return key_; }
  const Login& login() const { return activity_.login; }

  /// Says what the session is doing, and what a request to cancel that should fire.
  void begin(std::string_view query, const Cancellation& cancellation);
  void rest(std::string_view state);
  void set_application(std::string name);

  /// Enters a query in the history, and follows it.
  std::shared_ptr<TrackedQuery> track(QueryHistory& history, StatementText sql, const Cancellation& cancellation);
  /// Says which query the current statement runs, or reads from. `begin` and `rest` forget it.
  void follow(const std::shared_ptr<TrackedQuery>& query);
  const std::shared_ptr<TrackedQuery>& followed() const { return followed_; }
  /// That query's. It may be called on any thread.
  std::optional<QueryProgress> progress() const;

 private:
  friend class Backends;

  void cancel() const;

  Backends& all_;
  CancelKey key_;
  mutable std::mutex mutex_;
  Activity activity_;
  std::optional<Cancellation> running_;
  std::shared_ptr<TrackedQuery> followed_;
};

}  // namespace tufa
