#include <absl/cleanup/cleanup.h>

#include "core/lists.h"
#include "server/allocation_ceiling.h"
#include "server/grpc/call.h"
#include "server/grpc/row_batches.h"
#include "server/grpc/services.h"
#include "server/progress_watch.h"
#include "tufa/v1/query.grpc.pb.h"

namespace tufa {
namespace {

struct PreparedCall {
  Session& session;
  std::vector<Value> parameters;
  Statement statement;
};

/// Each call has a session of its own.
template <class Request, class Work>
grpc::Status in_a_session(const std::shared_ptr<Engine>& engine, const grpc::CallbackServerContext& context,
                          const Request& request, const Cancellation& cancellation, Work work) {
  Session session(engine, authenticate(*engine, context));
  try {
    const AllocationCeiling ceiling(*engine->memory());
    std::vector<Value> parameters = map_to_vector(request.parameters(), decode_parameter);
    for (const auto& [name, value] : request.settings()) session.set_initial(name, value);
    work(PreparedCall{session, std::move(parameters), session.prepare(request.sql(), cancellation)});
    return {};
  } catch (const std::exception&) {
    return encode_error(session.report_error(request.sql()), request.sql());
  }
}

void execute(const PreparedCall& prepared, std::chrono::milliseconds progress_interval,
             const Cancellation& cancellation, StreamingCall<v1::ExecuteResponse>& call) {
  const auto start = Cancellation::Clock::now();
  std::optional<ProgressWatch> watch;
  if (progress_interval.count() > 0) {
    watch.emplace(prepared.session.backend(), std::max(progress_interval, std::chrono::milliseconds(100)),
                  [&](const QueryProgress& progress) {
                    v1::ExecuteResponse news;
                    *news.mutable_progress() = encode_progress(progress);
                    call.write(news);
                  });
  }
  Result result = prepared.session.execute(prepared.statement, prepared.parameters, cancellation);
  v1::ExecuteResponse response;
  *response.mutable_schema() = encode_schema(result.columns, result.style.zone);
  for (const char* name : {"IntervalStyle", "bytea_output", "extra_float_digits"})
    (*response.mutable_schema()->mutable_text_settings())[name] = prepared.session.settings().show(name).value;
  response.mutable_schema()->set_is_stream(result.is_stream);
  call.write(response);

  prepared.session.on_lull = [&] {
    for (const Notice& notice : prepared.session.take_notices()) {
      *response.mutable_notice() = encode_details(notice.about);
      call.write(response);
    }
  };
  const absl::Cleanup forget = [&] { prepared.session.on_lull = nullptr; };
  size_t rows = 0;
  while (std::optional<Batch> batch = result.next()) {
    for (const Batch& part : split_into_messages(*batch, result.style)) call.write(encode_batch(part));
    rows += batch->rows;
  }
  watch.reset();
  v1::Summary& summary = *response.mutable_summary();
  summary.set_row_count(rows);
  summary.set_query_id(result.query_id);
  const Traffic traffic = result.traffic();
  summary.set_source_rows(traffic.rows);
  summary.set_source_bytes(traffic.bytes);
  summary.set_source_round_trips(traffic.round_trips);
  summary.set_source_microseconds(traffic.time.count());
  for (const ViewUse& use : result.views) {
    v1::ViewUse& view = *summary.add_views();
    view.set_name(use.name);
    view.set_age_microseconds(use.age.count());
  }
  for (const Notice& notice : prepared.session.take_notices()) *summary.add_notices() = encode_details(notice.about);
  summary.set_elapsed_microseconds((Cancellation::Clock::now() - start) / std::chrono::microseconds(1));
  call.write(response);
}

void explain(PreparedCall prepared, const Cancellation& cancellation, v1::ExplainResponse& response) {
  if (const auto* refused = std::get_if<RefusedStatement>(&prepared.statement)) throw SqlError(refused->reason);
  if (const auto* select = std::get_if<SelectStatement>(&prepared.statement))
    prepared.statement = ExplainStatement{*select};
  const auto* statement = std::get_if<ExplainStatement>(&prepared.statement);
  if (statement == nullptr) throw SqlError(sqlstate::syntax_error, "only a SELECT can be explained");
  Session::Explanation plan = prepared.session.explain(*statement, prepared.parameters, cancellation);
  response.set_plan(join(plan.lines, "\n"));
  *response.mutable_schema() = encode_schema(plan.columns, prepared.session.settings().style.zone);
}

class QueryService final : public v1::QueryService::CallbackService {
 public:
  explicit QueryService(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  grpc::ServerWriteReactor<v1::ExecuteResponse>* Execute(grpc::CallbackServerContext* context,
                                                         const v1::ExecuteRequest* request) override {
    auto* call = new StreamingCall<v1::ExecuteResponse>(*context, engine_->limits().idle_timeout);
    call->start(*engine_, *context, [this, context, request, call](const Cancellation& cancellation) {
      return in_a_session(engine_, *context, *request, cancellation, [&](const PreparedCall& prepared) {
        execute(prepared, std::chrono::milliseconds(request->progress_milliseconds()), cancellation, *call);
      });
    });
    return call;
  }

  grpc::ServerUnaryReactor* Explain(grpc::CallbackServerContext* context, const v1::ExplainRequest* request,
                                    v1::ExplainResponse* response) override {
    return answer_on_worker(*engine_, *context, [this, context, request, response](const Cancellation& cancellation) {
      return in_a_session(engine_, *context, *request, cancellation,
                          [&](PreparedCall prepared) { explain(std::move(prepared), cancellation, *response); });
    });
  }

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_query_service(std::shared_ptr<Engine> engine) {
  return std::make_unique<QueryService>(std::move(engine));
}

}  // namespace tufa
