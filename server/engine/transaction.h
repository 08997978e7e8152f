#pragma once

#include "server/engine/portal.h"
#include "server/engine/settings.h"
#include "sql/binder.h"

namespace tufa {

/// Tufa changes no data, so a transaction is only about the session: its settings, temporary views and portals.
/// Outside BEGIN and COMMIT there is an implicit one, which lasts until `finish` or `fail`.
class Transaction {
 public:
  enum class Status : uint8_t { idle, open, failed };  // Of one that BEGIN has begun.

  /// What a rollback puts back.
  struct State {
    std::shared_ptr<const Settings> settings;
    std::shared_ptr<const Settings> lasting_settings;  // The same without SET LOCAL.
    std::shared_ptr<const std::vector<View>> views = std::make_shared<const std::vector<View>>();
  };

  struct NumberedPortal {
    uint64_t number;
    std::shared_ptr<Portal> portal;
  };
  using Portals = std::map<std::string, NumberedPortal, std::less<>>;

  explicit Transaction(const std::shared_ptr<const Settings>& settings) : state_{settings, settings} {}

  Status status() const { return status_; }
  bool has_begun() const { return !marks_.empty(); }
  const State& state() const { return state_; }
  /// Only between transactions.
  void replace_settings(const std::shared_ptr<const Settings>& settings) {
    state_.settings = state_.lasting_settings = settings;
  }
  /// These begin an implicit transaction if there is none.
  State& change();
  TimestampTz start();
  void add_portal(const std::string& name, std::shared_ptr<Portal> portal);
  Portals& portals() { return portals_; }

  /// These are for an explicit one.
  void open();
  void set_savepoint(const std::string& name);
  void release(const std::string& savepoint);
  void roll_back_to(const std::string& savepoint);
  /// And these for either kind.
  void commit();
  void roll_back();

  /// Commits an implicit one.
  void finish();
  /// After an error: rolls an implicit one back, and leaves an explicit one waiting for ROLLBACK.
  void fail();

 private:
  struct Mark {
    std::string savepoint;
    State state;
    uint64_t portals_made;
  };

  void ensure_begun();
  std::vector<Mark>::iterator find(const std::string& savepoint);
  void restore(const Mark& mark);

  Status status_ = Status::idle;
  State state_;
  std::vector<Mark> marks_;  // Where it began, and then its savepoints. None between transactions.
  TimestampTz start_{};
  Portals portals_;
  uint64_t portals_made_ = 0;
};

}  // namespace tufa
