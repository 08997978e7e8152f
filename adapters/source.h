#pragma once

#include "adapters/lister.h"

namespace tufa {

/// A configured source at run time: its pool, and what is known of its catalog. All threads share it.
class Source {
 public:
  Source(SourceConfig config, std::shared_ptr<const Adapter> adapter);

  const std::string& name() const { return config_.name; }
  const SourceConfig& config() const { return config_; }
  const SourceConvention& convention() const { return adapter_->convention(); }
  const std::shared_ptr<Pool>& pool() const { return pool_; }
  Lister& lister() const { return *lister_; }
  const Adapter& adapter() const { return *adapter_; }

  /// Returns its server's version, or throws if it does not answer.
  std::string check_health(const Cancellation& cancellation);

  /// Either way, the last known catalog stands while the source is down.
  enum class Look : uint8_t { cached, fresh };
  /// Each of these three brings `good_until`, if it is given, forward to when its answer expires.
  using Expiry = Cancellation::Clock::time_point;
  std::vector<std::string> schema_names(Look look, const Cancellation& cancellation, Expiry* good_until = nullptr);
  /// An empty `schema` is the source's own.
  std::vector<std::string> table_names(const std::string& schema, Look look, const Cancellation& cancellation,
                                       Expiry* good_until = nullptr);
  TablePtr table(const std::string& schema, const std::string& name, const Cancellation& cancellation,
                 Expiry* good_until = nullptr);
  /// See Connection.
  std::string materialized_query(TablePtr table, const Cancellation& cancellation);
  /// Counts the times that answers have been dropped before they expired.
  uint64_t catalog_changes() const { return catalog_changes_; }
  /// Throws SQLSTATE HV021 if one of them has changed. While the source is down, none is taken to have.
  void check_versions(std::vector<TablePtr> tables, const Cancellation& cancellation);
  /// Makes the next look at anything a fresh one.
  void expire_catalog();
  /// The same, but it throws if the source is down. Returns how many tables its own schema has now.
  size_t refresh_catalog(const Cancellation& cancellation);

 private:
  template <class T>
  struct Cached {
    std::optional<T> value;
    Expiry expires;
  };

  /// Runs on a worker, and so must own all that it uses. Cancelling stops it in the source too.
  void ask(const Cancellation& cancellation, std::function<void(Connection&)> question);
  template <class T>
  T look_up(const std::function<Cached<T>&()>& entry, Look look, const Cancellation& cancellation, Expiry* good_until,
            std::function<T(Connection&)> load);

  const SourceConfig config_;
  const std::shared_ptr<const Adapter> adapter_;
  const std::shared_ptr<Pool> pool_;
  const std::shared_ptr<Lister> lister_;

  std::atomic<uint64_t> catalog_changes_ = 0;
  std::mutex mutex_;
  Cached<std::vector<std::string>> schema_names_;
  std::map<std::string, Cached<std::vector<std::string>>> table_names_;
  std::map<std::pair<std::string, std::string>, Cached<TablePtr>> tables_;
};

/// Each once, by the names of their sources.
using TablesBySource = std::map<std::string, std::vector<TablePtr>>;

}  // namespace tufa
