#include "adapters/postgres/habits.h"

#include <poll.h>

#include <deque>

#include "adapters/postgres/rows.h"
#include "core/types/text.h"

namespace tufa::postgres {
namespace {

std::string_view instant_in(const PGresult* result) {
  return {PQgetvalue(result, 0, 0), static_cast<size_t>(PQgetlength(result, 0, 0))};
}

/// A witness and its statement, in one pipeline.
class HabitRows final : public ResultRows {
 public:
  HabitRows(const Client& client, const ReadRequest& request, Habits::Habit& habit, Connection& connection)
      : ResultRows(client, request), habit_(habit), connection_(connection) {
    const Arguments arguments(request);
    PGconn* handle = client.handle();
    is_running_ =
        PQenterPipelineMode(handle) != 0 &&
        PQsendQueryPrepared(handle, habit.witness.c_str(), 0, nullptr, nullptr, nullptr, binary_results) != 0 &&
        PQsendQueryPrepared(handle, habit.statement.c_str(), arguments.count, arguments.values.data(), nullptr, nullptr,
                            binary_results) != 0 &&
        PQpipelineSync(handle) != 0;
    if (!is_running_) stage_ = Stage::broken;
  }

  /// Returns whether all has come in that time, and nothing more needs to be asked.
  bool await_briefly() {
    using Clock = std::chrono::steady_clock;
    constexpr size_t most_held_bytes = 256 << 10;
    const Clock::time_point until = Clock::now() + std::chrono::milliseconds(10);
    for (size_t bytes = 0; stage_ < Stage::done;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
      pollfd socket{PQsocket(client_.handle()), POLLIN, 0};
      if (left <= 0 || poll(&socket, 1, static_cast<int>(left)) <= 0 || PQconsumeInput(client_.handle()) == 0)
        return false;
      while (stage_ < Stage::done && PQisBusy(client_.handle()) == 0) {
        bytes += take();
        if (bytes > most_held_bytes) return false;
      }
    }
    return stage_ == Stage::done && is_vouched_for() && PQresultStatus(held_.back().get()) == PGRES_TUPLES_OK;
  }

 private:
  enum class Stage : uint8_t { witness, statement, sync, done, broken };

  /// Takes what libpq has next, and returns the memory that it now holds for that.
  size_t take() {
    Result result(PQgetResult(client_.handle()));
    if (stage_ == Stage::sync) {
      is_running_ = false;
      const bool is_sync = PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC;
      stage_ = is_sync && PQexitPipelineMode(client_.handle()) != 0 ? Stage::done : Stage::broken;
    } else if (result == nullptr) {
      if (stage_ == Stage::witness) PQsetSingleRowMode(client_.handle());
      stage_ = stage_ == Stage::witness ? Stage::statement : Stage::sync;
    } else if (stage_ == Stage::witness) {
      // libpq may still be in the single-row mode of the statement before, and then gives the row and its end apart.
      if (testimony_ == nullptr || PQresultStatus(result.get()) != PGRES_TUPLES_OK) testimony_ = std::move(result);
    } else {
      return PQresultMemorySize(held_.emplace_back(std::move(result)).get());
    }
    return 0;
  }

  bool is_vouched_for() const {
    return PQntuples(testimony_.get()) == 1 && instant_in(testimony_.get()) == habit_.instant;
  }

  // Mostly the tables have only been vacuumed or analysed.
  void hear_witness() {
    ++client_.wire().round_trips;
    while (stage_ == Stage::witness) take();
    if (PQntuples(testimony_.get()) != 1) {
      is_running_ = false;  // An error ends the pipeline.
      throw client_.error(testimony_.get());
    }
    if (is_vouched_for()) return;
    for (; stage_ < Stage::done; held_.clear()) take();
    if (stage_ == Stage::broken) throw client_.error();
    habit_.instant = instant_in(testimony_.get());
    connection_.check_versions(habit_.tables);
    send();
    is_sent_again_ = true;
  }

  Result next_result() override {
    if (!std::exchange(has_heard_witness_, true)) hear_witness();
    if (is_sent_again_) return ResultRows::next_result();
    while (held_.empty() && stage_ < Stage::done) take();
    if (held_.empty() && stage_ == Stage::broken) throw client_.error();
    if (held_.empty()) return nullptr;
    Result first = std::move(held_.front());
    held_.pop_front();
    return first;
  }

  Habits::Habit& habit_;
  Connection& connection_;
  Stage stage_ = Stage::witness;
  Result testimony_;
  std::deque<Result> held_;
  bool has_heard_witness_ = false;
  bool is_sent_again_ = false;
};

}  // namespace

// Behind a pooler, the next statement may go to a server that has not prepared them.
void Habits::learn(const Client& client, const ReadRequest& request, const std::vector<TablePtr>& tables) {
  constexpr size_t most_habits = 64;
  constexpr size_t longest_sql = 4 << 10;
  if (client.is_pooled() || request.statement.size() > longest_sql || known_.contains(request.habit)) return;
  if (known_.size() == most_habits) {
    const Habit oldest = std::move(known_.extract(known_.begin()).mapped());
    client.execute(fmt::format("DEALLOCATE {}; DEALLOCATE {}", oldest.statement, oldest.witness).c_str());
  }
  Habit habit{fmt::format("habit_{}", request.habit), fmt::format("witness_{}", request.habit), tables};
  auto name_of = [](const TablePtr& table) {
    return fmt::format("SELECT FROM {}.{}", enquote(table->schema, '"'), enquote(table->name, '"'));
  };
  client.prepare(habit.witness, fmt::format("/* tufa */ WITH named AS ({}) SELECT 'now'::pg_catalog.timestamptz",
                                            join(tables, " UNION ALL ", name_of)));
  client.prepare(habit.statement, "/* tufa */ " + request.statement, Arguments(request).types);
  ++client.wire().round_trips;
  const Result testimony(
      PQexecPrepared(client.handle(), habit.witness.c_str(), 0, nullptr, nullptr, nullptr, binary_results));
  if (PQresultStatus(testimony.get()) != PGRES_TUPLES_OK) throw client.error(testimony.get());
  habit.instant = instant_in(testimony.get());
  known_.emplace(request.habit, std::move(habit));
}

Connection::Attempt Habits::attempt(const Client& client, const ReadRequest& request, Connection& connection) {
  constexpr size_t most_argument_bytes = 4 << 10;  // Sending more could block.
  const auto habit = known_.find(request.habit);
  size_t bytes = 0;
  for (const Value& value : request.arguments) bytes += value.repeated(1).vector->heap_bytes();
  if (habit == known_.end() || bytes > most_argument_bytes) return {};
  auto rows = std::make_unique<HabitRows>(client, request, habit->second, connection);
  const bool has_arrived = rows->await_briefly();
  return {std::move(rows), has_arrived};
}

}  // namespace tufa::postgres
