#include "adapters/spark/client.h"

#include <absl/strings/str_replace.h>
#include <grpcpp/grpcpp.h>

#include <condition_variable>
#include <deque>
#include <fstream>
#include <thread>

#include "adapters/random_id.h"
#include "adapters/spark/arrow_reader.h"
#include "adapters/spark/connect.grpc.pb.h"
#include "core/types/text.h"
#include "core/workers.h"

namespace tufa::spark {
namespace {

namespace wire = ::spark::connect;
using namespace std::chrono_literals;

// A server's own choices could change an answer, cut it short, or read a source twice at once.
constexpr std::array<std::pair<const char*, const char*>, 15> session_settings{{
    {"spark.sql.ansi.enabled", "true"},
    {"spark.sql.decimalOperations.allowPrecisionLoss", "false"},
    {"spark.sql.execution.arrow.compression.codec", "none"},
    {"spark.sql.execution.arrow.useLargeVarTypes", "false"},
    // Below it, each task takes memory for twice a sort's limit, however few rows there are.
    {"spark.sql.execution.topKSortFallbackThreshold", "100000"},
    {"spark.sql.files.ignoreCorruptFiles", "false"},
    {"spark.sql.files.ignoreMissingFiles", "false"},
    {"spark.sql.legacy.charVarcharAsString", "true"},
    {"spark.sql.optimizer.dynamicPartitionPruning.reuseBroadcastOnly", "true"},
    // It breaks some plans that have a union.
    {"spark.sql.optimizer.excludedRules", "org.apache.spark.sql.catalyst.optimizer.RemoveRedundantAliases"},
    {"spark.sql.optimizer.runtime.bloomFilter.enabled", "false"},
    {"spark.sql.parser.escapedStringLiterals", "false"},
    {"spark.sql.session.timeZone", "UTC"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
    {"spark.sql.variable.substitute", "false"},
}};

std::string content_of(const std::filesystem::path& file) {
  std::ifstream stream(file);
  if (!file.empty() && !stream) throw SqlError(sqlstate::cannot_connect, "cannot read {}", file.string());
  return {std::istreambuf_iterator<char>(stream), {}};
}

std::shared_ptr<grpc::Channel> open_channel(const Settings& settings) {
  constexpr int largest_message = 512 << 20;
  constexpr int connect_millis = 5000;
  constexpr int keepalive_millis = 360'000;  // A server hangs up on a client that asks within five minutes.
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(largest_message);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, connect_millis);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_millis);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const ClientTls& tls = settings.tls;
  const auto credentials =
      tls.mode == ClientTls::Mode::off
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({content_of(tls.authority), content_of(tls.key), content_of(tls.certificate)});
  return grpc::CreateCustomChannel("dns:///" + settings.url.hosts[0].to_string(), credentials, arguments);
}

/// Without the stack, and the story of the task that failed.
std::string cause_in(std::string_view message) {
  constexpr std::string_view after_the_executor = "): ";
  message = message.substr(0, message.find('\n'));
  const size_t task_end = message.starts_with("Job aborted") ? message.find(after_the_executor) : std::string::npos;
  return std::string(task_end == std::string::npos ? message : message.substr(task_end + after_the_executor.size()));
}

// Spark drops a driver's SQLSTATE. A statement that is stopped has no fault of its data.
bool is_of_data_by_jdbc(const std::string& cause) {
  auto has = [&](std::string_view part) { return cause.find(part) != std::string::npos; };
  return has("SQLDataException") || has("PSQLException: Bad value") ||
         (has("PSQLException: ERROR") && !has("canceling"));
}

/// Spark's messages have "SQLSTATE: 22012" in them.
SqlState state_of(const grpc::Status& status) {
  constexpr std::string_view marker = "SQLSTATE: ";
  const std::string& message = status.error_message();
  if (status.error_code() == grpc::UNAVAILABLE || message.starts_with("[INVALID_HANDLE.SESSION"))
    return sqlstate::connection_failure;
  if (message.starts_with("Job aborted") && is_of_data_by_jdbc(cause_in(message))) return sqlstate::data_exception;
  const size_t place = message.find(marker);
  const SqlState own =
      place != std::string::npos ? SqlState(message.substr(place + marker.size(), 5)) : sqlstate::source_error;
  if (own.error_class() == "21" || own.error_class() == "22") return own;
  const bool is_stale =
      own == sqlstate::undefined_table || own == sqlstate::undefined_column || own == SqlState("42K09");
  return is_stale ? sqlstate::source_schema_changed : sqlstate::source_error;
}

}  // namespace

/// One call to the server, which any thread can end.
class Client::Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  grpc::ClientContext* context() { return &context_; }

  void note_resolved() {
    const std::scoped_lock lock(mutex_);
    is_resolved_ = true;
    resolved_.notify_all();
  }

  // Ending a call interrupts its thread in Spark. An embedded metastore that is being asked at that moment loses a
  // connection for good, and hangs once it has none. So Spark gets a while to resolve the statement's names first.
  void stop() {
    run_on_worker([self = shared_from_this()] {
      std::unique_lock lock(self->mutex_);
      self->resolved_.wait_for(lock, 5s, [&] { return self->is_resolved_; });
      self->context_.TryCancel();
    });
  }

 private:
  grpc::ClientContext context_;
  std::mutex mutex_;
  std::condition_variable resolved_;
  bool is_resolved_ = false;
};

struct Client::Line {
  template <class Request>
  Request request() const {
    Request made;
    made.set_session(session);
    made.mutable_user()->set_id(user);
    return made;
  }

  std::shared_ptr<Exchange> exchange(std::chrono::seconds timeout) const {
    auto made = std::make_shared<Exchange>();
    if (timeout > 0s) made->context()->set_deadline(std::chrono::system_clock::now() + timeout);
    if (!token.empty()) made->context()->AddMetadata("authorization", "Bearer " + token);
    return made;
  }

  /// The same, for a call that the interrupter can end.
  std::shared_ptr<Exchange> interruptible(std::chrono::seconds timeout) {
    const std::scoped_lock lock(mutex);
    if (is_interrupted) throw SqlError(sqlstate::query_canceled, "the read was interrupted");
    std::shared_ptr<Exchange> made = exchange(timeout);
    running = made;
    return made;
  }

  // If this fails, the server ends the session once it has been idle for an hour.
  bool end_session(bool frees_its_name) const {
    auto ending = request<wire::EndRequest>();
    ending.set_frees_its_name(frees_its_name);
    wire::Acknowledgement ignored;
    const grpc::Status status = stub->ReleaseSession(exchange(5s)->context(), ending, &ignored);
    return status.error_code() != grpc::UNAVAILABLE;
  }

  // An operation that is interrupted while it prepares a stage still submits that, just after its jobs were cancelled.
  // Spark has no call to cancel them again, but does so when an operation fails that has the same names.
  void cancel_stragglers() const {
    for (const std::chrono::milliseconds pause : {1000ms, 2000ms}) {
      // First, since the name of one that outlives its session is never free again.
      std::this_thread::sleep_for(pause);
      if (!end_session(true)) return;
      auto failing = request<wire::RunRequest>();
      failing.set_operation(interrupted_operation);
      failing.mutable_work()->mutable_query()->mutable_sql()->set_text("tufa cancels this operation again");
      const std::shared_ptr<Exchange> call = exchange(5s);
      const auto responses = stub->ExecutePlan(call->context(), failing);
      for (wire::RunResponse ignored; responses->Read(&ignored);) continue;
      responses->Finish();
    }
    end_session(false);
  }

  SqlError error(const grpc::Status& status) const {
    constexpr size_t longest = 1000;
    std::string message = status.error_message();
    for (const std::string& secret : secrets) absl::StrReplaceAll({{secret, "***"}}, &message);
    message = cause_in(message);
    message.resize(character_bytes(message, longest));
    return {state_of(status), "{}", printable(message.empty() ? "the server gave no reason" : message)};
  }

  std::unique_ptr<wire::SparkConnectService::Stub> stub;
  std::string user;
  std::string token;
  std::string session;
  std::string interrupted_operation;
  std::vector<std::string> secrets;

  std::mutex mutex;
  std::weak_ptr<Exchange> running;
  bool is_interrupted = false;
};

class Client::Call final : public Stream {
 public:
  Call(Client& client, const wire::RunRequest& request, std::span<const ColumnInfo> columns)
      : client_(client),
        columns_(columns),
        operation_(request.operation()),
        exchange_(client.line_->interruptible(0s)),
        responses_(client.line_->stub->ExecutePlan(exchange_->context(), request)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() override {  // NOLINT(bugprone-exception-escape): exchange_ owns what shared_from_this() asks for.
    if (responses_ == nullptr) return;
    exchange_->stop();
    for (wire::RunResponse ignored; receive(ignored);) continue;
    finish();
  }

  std::optional<Batch> next() override {
    for (wire::RunResponse response; waiting_.empty() && responses_ != nullptr;) {
      if (receive(response)) {
        take(response.rows());
      } else if (const grpc::Status status = finish(); !status.ok()) {
        throw client_.line_->error(status);
      }
    }
    if (waiting_.empty()) return std::nullopt;
    Batch batch = std::move(waiting_.front());
    waiting_.pop_front();
    return batch;
  }

 private:
  bool receive(wire::RunResponse& response) {
    const bool has_come = responses_->Read(&response);
    if (!has_come || response.has_schema() || response.has_rows()) exchange_->note_resolved();
    return has_come;
  }

  void take(const wire::RunResponse::Rows& rows) {
    if (rows.arrow().empty()) return;
    client_.wire_.bytes += rows.arrow().size();
    int64_t missing = rows.count();
    for (Batch& batch : read_arrow(rows.arrow(), columns_))
      missing -= static_cast<int64_t>(waiting_.emplace_back(std::move(batch)).rows);
    if (missing != 0) throw SqlError(sqlstate::source_error, "a batch has not as many rows as it claims");
  }

  grpc::Status finish() {
    grpc::Status status = std::exchange(responses_, nullptr)->Finish();
    if (status.error_code() != grpc::CANCELLED) return status;
    Line& line = *client_.line_;
    line.interrupted_operation = operation_;
    auto request = line.request<wire::StopRequest>();
    request.set_scope(wire::StopRequest::ALL);
    wire::Acknowledgement ignored;
    line.stub->Interrupt(line.exchange(2s)->context(), request, &ignored);
    return status;
  }

  Client& client_;
  std::span<const ColumnInfo> columns_;
  std::string operation_;
  std::shared_ptr<Exchange> exchange_;
  std::unique_ptr<grpc::ClientReader<wire::RunResponse>> responses_;  // Null once it has ended.
  std::deque<Batch> waiting_;
};

Client::Client(const Settings& settings, std::string token) : settings_(settings), line_(std::make_shared<Line>()) {
  if (!std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; }))
    throw SqlError(sqlstate::invalid_password, "its token has a character other than printable ASCII");
  line_->stub = wire::SparkConnectService::NewStub(open_channel(settings));
  line_->user = settings.url.user.empty() ? "tufa" : settings.url.user;
  line_->token = std::move(token);
  try {
    begin_session();
  } catch (SqlError& error) {
    if (error.state != sqlstate::invalid_password) error.state = sqlstate::cannot_connect;
    throw;
  }
}

Client::~Client() {
  try {
    if (line_->interrupted_operation.empty()) {
      line_->end_session(false);
    } else {
      run_on_worker([line = line_] { line->cancel_stragglers(); });
    }
  } catch (const std::exception&) {
    return;  // The server ends the session in time.
  }
}

void Client::begin_session() {
  line_->session = random_id();
  auto request = line_->request<wire::SetRequest>();
  auto set = [&](const std::string& key, const std::string& value) {
    wire::SetRequest::Setting& setting = *request.mutable_operation()->mutable_set()->add_settings();
    setting.set_key(key);
    setting.set_value(value);
  };
  for (const auto& [key, value] : session_settings) set(key, value);
  if (!settings_.catalog.empty()) set("spark.sql.defaultCatalog", settings_.catalog);
  wire::SetResponse response;
  ++wire_.round_trips;
  const std::shared_ptr<Exchange> exchange = line_->interruptible(60s);
  exchange->note_resolved();  // It has no names.
  if (const grpc::Status status = line_->stub->Config(exchange->context(), request, &response); !status.ok()) {
    SqlError error = line_->error(status);
    if (status.error_code() == grpc::UNAUTHENTICATED) error.state = sqlstate::invalid_password;
    throw SqlError(std::move(error));
  }
  incarnation_ = response.incarnation();
  is_session_used_ = false;
}

void Client::renew_session() {
  if (!is_session_used_) return;
  ++wire_.round_trips;
  line_->end_session(false);
  begin_session();
}

StreamPtr Client::run(Work&& work, std::span<const ColumnInfo> columns) {
  auto request = line_->request<wire::RunRequest>();
  *request.mutable_work() = std::move(work);
  request.set_operation(random_id());
  request.set_client_name("tufa");
  request.set_incarnation(incarnation_);
  if (!label_.empty()) request.add_tags(label_);
  is_session_used_ = true;
  ++wire_.round_trips;
  return std::make_unique<Call>(*this, request, columns);
}

StreamPtr Client::run(const std::string& sql, std::span<const ColumnInfo> columns) {
  Work work;
  work.mutable_query()->mutable_sql()->set_text(sql);
  return run(std::move(work), columns);
}

void Client::perform(Work&& work) {
  for (const StreamPtr rows = run(std::move(work), {}); rows->next();) continue;
}

TextRows Client::query(const std::string& sql, std::span<const TypeId> types) {
  const auto columns = map_to_vector(types, [](TypeId type) { return ColumnInfo{"of a description", type}; });
  TextRows rows;
  for (const StreamPtr stream = run(sql, columns); const std::optional<Batch> batch = stream->next();) {
    for (size_t row = 0; row < batch->rows; ++row) {
      rows.push_back(map_to_vector(batch->columns, [&](const Column& column) {
        return column.is_null(row) ? "" : Value(column.vector->type(), column, row).to_string();
      }));
    }
  }
  return rows;
}

void Client::conceal(const std::string& secret) {
  if (!secret.empty() && !contains(line_->secrets, secret)) line_->secrets.push_back(secret);
}

std::function<void()> Client::interrupter() const {
  return [weak = std::weak_ptr(line_)] {
    const std::shared_ptr<Line> line = weak.lock();
    if (line == nullptr) return;
    const std::scoped_lock lock(line->mutex);
    line->is_interrupted = true;
    if (const std::shared_ptr<Exchange> running = line->running.lock()) running->stop();
  };
}

}  // namespace tufa::spark
