#include <google/protobuf/util/time_util.h>

#include <cmath>

#include "core/lists.h"
#include "server/grpc/call.h"
#include "server/grpc/services.h"
#include "server/monitor/source_status.h"
#include "tufa/v1/admin.grpc.pb.h"

namespace tufa {
namespace {

struct AdminCall {
  Engine& engine;
  const Setup& setup;
  Rights rights;
  const Cancellation& cancellation;
};

v1::Source encode(const SourceStatus& status) {
  constexpr std::array healths{v1::HEALTH_UP, v1::HEALTH_DOWN, v1::HEALTH_SLOW};
  const Source& source = *status.source;
  v1::Source about;
  about.set_name(source.name());
  about.set_adapter(source.config().adapter);
  about.set_convention(source.convention().name());
  for (const std::string& capability : source.convention().capabilities()) about.add_capabilities(capability);
  about.set_health(healths.at(static_cast<size_t>(status.health)));
  about.set_health_detail(status.problem);
  about.set_server_version(status.server_version);
  about.set_connections_in_use(status.usage.in_use);
  about.set_connections_idle(status.usage.idle);
  about.set_max_connections(source.config().max_connections);
  about.set_waiting(status.usage.waiting);
  about.set_rows_read(source.pool()->meter().rows);
  about.set_bytes_read(source.pool()->meter().bytes);
  return about;
}

v1::ListTablesResponse encode(const std::string& source, const ListedTable& table) {
  v1::ListTablesResponse response;
  v1::SourceTable& about = *response.mutable_table();
  about.set_source(source);
  about.set_name(as_valid_text(table.name));
  about.set_is_view(table.is_view);
  about.set_estimated_rows(std::llround(table.rows.value_or(-1)));
  about.set_comment(as_valid_text(table.comment));
  for (const ListedColumn& column : table.columns) {
    v1::SourceColumn& added = *about.add_columns();
    added.set_name(as_valid_text(column.name));
    added.set_type_name(column.type.to_string());
    added.set_nullable(column.nullable);
    added.set_comment(as_valid_text(column.comment));
  }
  return response;
}

v1::Query encode(const QueryInfo& info) {
  v1::Query query;
  *query.mutable_progress() = encode_progress(info.progress);
  query.set_state(static_cast<v1::QueryState>(v1::QUERY_STATE_PLANNING + static_cast<int>(info.state)));
  *query.mutable_started() =
      google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(ticks(info.began) - unix_epoch_days * micros_per_day);
  query.set_pid(info.session);
  query.set_user(info.user);
  query.set_client(info.client);
  query.set_application(info.application);
  query.set_sql(info.sql);
  query.set_sqlstate(info.sqlstate);
  query.set_error(info.error);
  return query;
}

v1::MaterializedView encode(const ViewStatus& status) {
  v1::MaterializedView about;
  about.set_name(status.view.config().name);
  about.set_kind(std::string(status.kind));
  about.set_state(std::string(status.freshness));
  about.set_age_microseconds(status.age ? status.age->count() : 0);
  about.set_max_staleness_microseconds(std::chrono::microseconds(status.view.config().max_staleness).count());
  about.set_rows(status.rows);
  about.set_bytes(status.bytes);
  about.set_uses(status.view.uses());
  about.set_is_refreshing(status.state.is_refreshing);
  about.set_error(status.state.error);
  for (const std::string& tile : status.tiles) about.add_tiles(tile);
  return about;
}

void list_adapters(const AdminCall& call, v1::ListAdaptersResponse& response) {
  call.rights.require_admin();
  for (const AdapterKind& kind : call.engine.adapter_kinds()) {
    v1::AdapterKind& about = *response.add_adapters();
    about.set_name(kind.name);
    about.set_description(kind.description);
    for (const std::string& scheme : kind.url_schemes) about.add_url_schemes(scheme);
  }
  for (const SourceStatus& status : try_sources(call.setup, call.cancellation))
    *response.add_sources() = encode(status);
}

void list_tables(const AdminCall& call, const v1::ListTablesRequest& request,
                 StreamingCall<v1::ListTablesResponse>& out) {
  call.rights.require_admin();
  const std::vector<std::string> sources =
      request.source().empty() ? call.setup.source_names() : std::vector{request.source()};
  for (const std::string& source : sources) call.setup.source(source).lister().refresh();  // So all work at once.
  bool has_found = false;
  for (const std::string& source : sources) {
    const auto [tables, problem] = call.setup.source(source).lister().await(call.cancellation);
    if (problem) {
      SqlError error(sqlstate::cannot_connect, "{}", printable(*problem));
      if (!request.source().empty()) throw SqlError(std::move(error));
      v1::ListTablesResponse response;
      *response.mutable_warning() = encode_details(error);
      out.write(response);
    }
    for (const ListedTable& table : tables != nullptr ? std::span(*tables) : std::span<const ListedTable>()) {
      if (!request.table().empty() && table.name != request.table()) continue;
      out.write(encode(source, table));
      has_found = true;
    }
  }
  if (!has_found && !request.table().empty())
    throw SqlError(sqlstate::undefined_table, R"(there is no table "{}")", request.table());
}

void list_queries(const AdminCall& call, const v1::ListQueriesRequest& request, StreamingCall<v1::Query>& out) {
  for (const QueryInfo& info : call.engine.history().queries(call.rights)) {
    if (!request.only_running() || !has_ended(info.state)) out.write(encode(info));
  }
}

class AdminService final : public v1::AdminService::CallbackService {
 public:
  using Context = grpc::CallbackServerContext;

  explicit AdminService(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  grpc::ServerUnaryReactor* ListAdapters(Context* context, const v1::ListAdaptersRequest* /*request*/,
                                         v1::ListAdaptersResponse* response) override {
    return reply(*context, [=](const AdminCall& call) { list_adapters(call, *response); });
  }

  grpc::ServerWriteReactor<v1::ListTablesResponse>* ListTables(Context* context,
                                                               const v1::ListTablesRequest* request) override {
    return stream(*context, *request, list_tables);
  }

  grpc::ServerWriteReactor<v1::Query>* ListQueries(Context* context, const v1::ListQueriesRequest* request) override {
    return stream(*context, *request, list_queries);
  }

  grpc::ServerUnaryReactor* CancelQuery(Context* context, const v1::CancelQueryRequest* request,
                                        v1::CancelQueryResponse* /*response*/) override {
    return reply(*context, [id = request->query_id()](const AdminCall& call) {
      if (!call.engine.history().cancel(id, call.rights))
        throw SqlError(sqlstate::undefined_object, "query {} is not running", id);
    });
  }

  grpc::ServerUnaryReactor* RefreshSource(Context* context, const v1::RefreshSourceRequest* request,
                                          v1::RefreshSourceResponse* response) override {
    return reply(*context, [=](const AdminCall& call) {
      call.rights.require_admin();
      response->set_table_count(call.setup.source(request->source()).refresh_catalog(call.cancellation));
    });
  }

  grpc::ServerUnaryReactor* ListViews(Context* context, const v1::ListViewsRequest* /*request*/,
                                      v1::ListViewsResponse* response) override {
    return reply(*context, [=](const AdminCall& call) {
      call.rights.require_admin();
      for (const auto& view : call.setup.materialized_views())
        *response->add_views() = encode(ViewStatus(*view, call.setup.sources()));
    });
  }

  grpc::ServerUnaryReactor* RefreshView(Context* context, const v1::RefreshViewRequest* request,
                                        v1::MaterializedView* response) override {
    return reply(*context, [=, this](const AdminCall& call) {
      call.rights.require_admin();
      MaterializedView& view = call.setup.materialized_view({request->name(), true});
      view.refresh(engine_, call.cancellation);
      *response = encode(ViewStatus(view, call.setup.sources()));
    });
  }

  grpc::ServerUnaryReactor* Reload(Context* context, const v1::ReloadRequest* /*request*/,
                                   v1::ReloadResponse* response) override {
    return reply(*context, [=](const AdminCall& call) {
      call.rights.require_admin();
      for (const std::string& change : call.engine.reload(call.rights.user)) response->add_changes(change);
    });
  }

 private:
  using Work = std::function<void(const AdminCall&)>;

  // It has no session, so that it works while there are too many clients.
  Answer after_login(const Context& context, Work work) const {
    return [this, &context, work = std::move(work)](const Cancellation& cancellation) {
      const Login login = authenticate(*engine_, context);
      const std::shared_ptr<Setup> setup = engine_->setup();
      work({*engine_, *setup, setup->users().rights_of(login), cancellation});
      return grpc::Status();
    };
  }

  grpc::ServerUnaryReactor* reply(const Context& context, Work work) const {
    return answer_on_worker(*engine_, context, after_login(context, std::move(work)));
  }

  template <class Request, class Response>
  StreamingCall<Response>* stream(Context& context, const Request& request,
                                  void (*work)(const AdminCall&, const Request&, StreamingCall<Response>&)) const {
    auto* out = new StreamingCall<Response>(context, engine_->limits().idle_timeout);
    out->start(*engine_, context,
               after_login(context, [&request, work, out](const AdminCall& call) { work(call, request, *out); }));
    return out;
  }

  std::shared_ptr<Engine> engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_admin_service(std::shared_ptr<Engine> engine) {
  return std::make_unique<AdminService>(std::move(engine));
}

}  // namespace tufa
