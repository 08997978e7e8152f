#include "adapters/source.h"

#include <absl/cleanup/cleanup.h>

#include "adapters/brake.h"
#include "core/error.h"
#include "core/workers.h"

namespace tufa {
namespace {

using Names = std::vector<std::string>;

bool is_down(const SqlError& error) { return error.state.error_class() == sqlstate::cannot_connect.error_class(); }

}  // namespace

Source::Source(SourceConfig config, std::shared_ptr<const Adapter> adapter)
    : config_(std::move(config)),
      adapter_(std::move(adapter)),
      pool_(std::make_shared<Pool>(config_, adapter_)),
      lister_(std::make_shared<Lister>(config_.name, pool_, config_.catalog_ttl)) {}

template <class T>
T Source::look_up(const std::function<Cached<T>&()>& entry, Look look, const Cancellation& cancellation,
                  Expiry* good_until, std::function<T(Connection&)> load) {
  auto answer = [&](const Cached<T>& found) {
    if (good_until != nullptr) *good_until = std::min(*good_until, found.expires);
    return *found.value;
  };
  std::unique_lock lock(mutex_);
  Cached<T> known = entry();  // NOLINT(performance-unnecessary-copy-initialization): it is read after the unlock.
  lock.unlock();
  if (look == Look::cached && known.value && Cancellation::Clock::now() < known.expires) return answer(known);

  auto loaded = std::make_shared<T>();
  try {
    ask(cancellation, [loaded, load = std::move(load)](Connection& connection) { *loaded = load(connection); });
  } catch (const SqlError& error) {
    if (!is_down(error) || !known.value) throw;
    *loaded = *known.value;
  }
  const bool has_other_names = std::same_as<T, Names> && known.value != *loaded;
  if (has_other_names) lister_->expire();
  lock.lock();
  if (has_other_names && known.value) ++catalog_changes_;
  return answer(entry() = {*loaded, Cancellation::Clock::now() + config_.catalog_ttl});
}

void Source::ask(const Cancellation& cancellation, std::function<void(Connection&)> question) {
  auto brake = std::make_shared<Brake>();
  const absl::Cleanup stop = [&] { brake->pull(); };
  await_on_worker(cancellation, [pool = pool_, cancellation, brake, question = std::move(question)] {
    Lease lease(pool, cancellation);
    const absl::Cleanup release = [&] { brake->release(); };
    lease.run([&](Connection& connection) {
      if (brake->engage(lease, connection)) question(connection);
    });
  });
}

std::string Source::check_health(const Cancellation& cancellation) {
  auto version = std::make_shared<std::string>();
  ask(cancellation, [version](Connection& connection) {
    connection.table_names("");
    *version = connection.server_version();
  });
  return *version;
}

Names Source::schema_names(Look look, const Cancellation& cancellation, Expiry* good_until) {
  return look_up<Names>(
      [&]() -> auto& { return schema_names_; }, look, cancellation, good_until, &Connection::schema_names);
}

Names Source::table_names(const std::string& schema, Look look, const Cancellation& cancellation, Expiry* good_until) {
  auto load = [schema](Connection& connection) { return connection.table_names(schema); };
  return look_up<Names>(
      [&]() -> auto& { return table_names_[schema]; }, look, cancellation, good_until, load);
}

TablePtr Source::table(const std::string& schema, const std::string& name, const Cancellation& cancellation,
                       Expiry* good_until) {
  auto load = [blank = Table{config_.name, schema, name, {}, {}, {}, &convention()},
               is_native = config_.compares_text_natively](Connection& connection) {
    auto table = std::make_shared<Table>(blank);
    table->version =
        connection.versions(std::array<TablePtr, 1>{table}).at(0);  // First, so that no change slips between.
    connection.describe(*table);
    table->compares_text_natively = is_native;
    for (const Index& index : table->indexes) {
      if (index.is_unique && index.columns.size() == 1) table->columns[index.columns[0]].distinct_values = table->rows;
    }
    return table;
  };
  return look_up<TablePtr>(
      [&]() -> auto& {
        return tables_[{schema, name}];
      },
      Look::cached, cancellation, good_until, load);
}

std::string Source::materialized_query(TablePtr table, const Cancellation& cancellation) {
  auto query = std::make_shared<std::string>();
  ask(cancellation,
      [query, table = std::move(table)](Connection& connection) { *query = connection.materialized_query(*table); });
  return *query;
}

void Source::check_versions(std::vector<TablePtr> tables, const Cancellation& cancellation) try {
  ask(cancellation, [tables = std::move(tables)](Connection& connection) { connection.check_versions(tables); });
} catch (const SqlError& error) {
  if (!is_down(error)) throw;
}

void Source::expire_catalog() {
  lister_->expire();
  std::scoped_lock lock(mutex_);
  ++catalog_changes_;
  schema_names_.expires = {};
  for (auto& [schema, names] : table_names_) names.expires = {};
  for (auto& [name, table] : tables_) table.expires = {};
}

size_t Source::refresh_catalog(const Cancellation& cancellation) {
  expire_catalog();
  check_health(cancellation);
  return table_names("", Look::cached, cancellation).size();
}

}  // namespace tufa
