#include "adapters/source.h"

#include <absl/cleanup/cleanup.h>

#include "core/error.h"
#include "core/workers.h"

namespace tufa {

using Names = std::vector<std::string>;

Source::Source(SourceConfig config, std::shared_ptr<const Adapter> adapter)
    : config_(std::move(config)),
      adapter_(std::move(adapter)),
      pool_(std::make_shared<Pool>(config_.name, adapter_, config_.max_connections)) {}

template <class T>
T Source::look_up(const std::function<Cached<T>&()>& entry, Look look, const Cancellation& cancellation,
                  std::function<T(Connection&)> load) {
  std::unique_lock lock(mutex_);
  Cached<T> known = entry();
  lock.unlock();
  if (look == Look::cached && known.value && Cancellation::Clock::now() < known.expires) return *known.value;

  auto loaded = std::make_shared<T>();
  try {
    ask(cancellation, [loaded, load = std::move(load)](Connection& connection) { *loaded = load(connection); });
  } catch (const SqlError& error) {
    bool is_down = error.state.error_class() == sqlstate::cannot_connect.error_class();
    if (!is_down || !known.value) throw;
    *loaded = *known.value;
  }
  lock.lock();
  entry() = {*loaded, Cancellation::Clock::now() + config_.catalog_ttl};
  return *loaded;
}

void Source::ask(const Cancellation& cancellation, std::function<void(Connection&)> question) {
  struct Turn {
    std::mutex mutex;
    std::function<void()> interrupt;  // Set while the question is running.
    bool is_given_up = false;

    /// Returns whether the answer is still wanted.
    bool set(std::function<void()> interrupter) {
      std::scoped_lock lock(mutex);
      interrupt = std::move(interrupter);
      return !is_given_up;
    }
  };
  auto turn = std::make_shared<Turn>();
  try {
    await_on_worker(cancellation, [pool = pool_, cancellation, turn, question = std::move(question)] {
      Lease lease(pool, cancellation);
      absl::Cleanup end_turn = [&] {
        if (!turn->set(nullptr)) lease.spoil();
      };
      lease.run([&](Connection& connection) {
        if (turn->set(connection.interrupter())) question(connection);
      });
    });
  } catch (const SqlError&) {
    std::scoped_lock lock(turn->mutex);
    turn->is_given_up = true;
    if (turn->interrupt) run_on_worker(turn->interrupt);
    throw;
  }
}

void Source::check_health(const Cancellation& cancellation) {
  ask(cancellation, [](Connection& connection) { connection.table_names(""); });
}

Names Source::schema_names(Look look, const Cancellation& cancellation) {
  return look_up<Names>(
      [&]() -> auto& { return schema_names_; }, look, cancellation, &Connection::schema_names);
}

Names Source::table_names(const std::string& schema, Look look, const Cancellation& cancellation) {
  auto load = [schema](Connection& connection) { return connection.table_names(schema); };
  return look_up<Names>(
      [&]() -> auto& { return table_names_[schema]; }, look, cancellation, load);
}

TablePtr Source::table(const std::string& schema, const std::string& name, const Cancellation& cancellation) {
  auto load = [blank = Table{config_.name, schema, name, {}, {}, {}, &convention()},
               is_native = config_.compares_text_natively](Connection& connection) {
    auto table = std::make_shared<Table>(blank);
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
      Look::cached, cancellation, load);
}

void Source::expire_catalog() {
  std::scoped_lock lock(mutex_);
  schema_names_.expires = {};
  for (auto& [schema, names] : table_names_) names.expires = {};
  for (auto& [name, table] : tables_) table.expires = {};
}

}  // namespace tufa
