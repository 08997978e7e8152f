#include "server/grpc/admin_client.h"

#include <google/protobuf/util/time_util.h>
#include <grpcpp/channel.h>

#include "core/lists.h"
#include "core/types/text.h"
#include "tufa/v1/admin.grpc.pb.h"

namespace tufa {
namespace {

using enum TypeId;
using Stub = v1::AdminService::Stub;

class Call {
 public:
  explicit Call(const GatewayClient& client, std::chrono::minutes patience = std::chrono::minutes(2))
      : client_(client), stub_(client.channel()) {
    client.introduce(context_);
    context_.set_deadline(std::chrono::system_clock::now() + patience);
  }

  template <class Request, class Response>
  Response ask(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
               const Request& request = {}) {
    Response response;
    client_.check((stub_.*method)(&context_, request, &response));
    return response;
  }

  template <class Request, class Response>
  std::vector<Response> list(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                                           const Request&),
                             const Request& request) {
    const auto reader = (stub_.*method)(&context_, request);
    std::vector<Response> all;
    for (Response next; reader->Read(&next);) all.push_back(next);
    client_.check(reader->Finish());
    return all;
  }

 private:
  const GatewayClient& client_;
  Stub stub_;
  grpc::ClientContext context_;
};

/// "up" for HEALTH_UP.
std::string last_word(const std::string& name) { return to_lower(name.substr(name.rfind('_') + 1)); }

std::optional<std::string> unless_empty(const std::string& value) {
  return value.empty() ? std::nullopt : std::optional(value);
}

std::string as_seconds(uint64_t micros) {
  return fmt::format("{:.3f}", static_cast<double>(micros) / micros_per_second);
}

std::vector<v1::SourceTable> list_tables(const GatewayClient& client, const std::string& source,
                                         const std::string& table, const Warn& warn) {
  check_text(source + table);
  v1::ListTablesRequest request;
  request.set_source(source);
  request.set_table(table);
  std::vector<v1::SourceTable> tables;
  for (const v1::ListTablesResponse& response : Call(client).list(&Stub::ListTables, request))
    response.has_table() ? tables.push_back(response.table()) : warn(response.warning().message());
  return tables;
}

std::string on_one_short_line(std::string_view sql) {
  constexpr size_t most_characters = 60;
  std::string line;
  for (char c : trim_space(sql)) {
    if (!is_space(c) || !line.ends_with(' ')) line += is_space(c) ? ' ' : c;
  }
  const size_t kept = character_bytes(line, most_characters);
  return kept < line.size() ? line.substr(0, kept) + "..." : line;
}

}  // namespace

AdminClient::Adapters AdminClient::adapters() const {
  const v1::ListAdaptersResponse response = Call(client_).ask(&Stub::ListAdapters);
  auto kind_row = [](const v1::AdapterKind& kind) {
    return TextRow{kind.name(), join(kind.url_schemes(), ", "), kind.description()};
  };
  auto source_row = [](const v1::Source& source) {
    return TextRow{source.name(),
                   source.adapter(),
                   source.convention(),
                   unless_empty(source.server_version()),
                   join(source.capabilities(), ", "),
                   fmt::format("{} of {}", source.connections_in_use(), source.max_connections()),
                   std::to_string(source.waiting()),
                   last_word(v1::Health_Name(source.health())) +
                       (source.health_detail().empty() ? "" : ": " + source.health_detail())};
  };
  return {result_from_text(text_columns({"adapter", "url schemes", "description"}),
                           map_to_vector(response.adapters(), kind_row)),
          result_from_text({{"source", text},
                            {"adapter", text},
                            {"convention", text},
                            {"version", text},
                            {"capabilities", text},
                            {"connections", text},
                            {"waiting", int4},
                            {"health", text}},
                           map_to_vector(response.sources(), source_row))};
}

Result AdminClient::tables(const std::string& source, const Warn& warn) const {
  auto row_of = [](const v1::SourceTable& table) {
    return TextRow{table.source(), table.name(), table.is_view() ? "view" : "table",
                   unless_empty(table.estimated_rows() < 0 ? "" : std::to_string(table.estimated_rows())),
                   unless_empty(table.comment())};
  };
  return result_from_text(
      {{"source", text}, {"name", text}, {"kind", text}, {"estimated_rows", int8}, {"comment", text}},
      map_to_vector(list_tables(client_, source, "", warn), row_of));
}

Result AdminClient::columns(const std::string& source, const std::string& table, const Warn& warn) const {
  std::vector<TextRow> rows;
  for (const v1::SourceTable& found : list_tables(client_, source, table, warn)) {
    for (const v1::SourceColumn& column : found.columns()) {
      rows.push_back({found.source(), found.name(), column.name(), column.type_name(), column.nullable() ? "t" : "f",
                      unless_empty(column.comment())});
    }
  }
  return result_from_text({{"source", text},
                           {"table_name", text},
                           {"name", text},
                           {"type", text},
                           {"nullable", boolean},
                           {"comment", text}},
                          std::move(rows));
}

Result AdminClient::queries(bool only_running, bool is_brief) const {
  v1::ListQueriesRequest request;
  request.set_only_running(only_running);
  std::vector<ResultColumn> columns{{"id", int8},   {"state", text},       {"user_name", text}, {"seconds", numeric},
                                    {"rows", int8}, {"source_rows", int8}, {"sqlstate", text},  {"sql", text}};
  if (!is_brief) {
    columns.insert(columns.end(), {{"error", text},
                                   {"started", timestamptz},
                                   {"source_bytes", int8},
                                   {"pid", int4},
                                   {"client", text},
                                   {"application", text}});
  }
  auto row_of = [&](const v1::Query& query) {
    const v1::Progress& progress = query.progress();
    TextRow row{std::to_string(progress.query_id()),
                last_word(v1::QueryState_Name(query.state())),
                query.user(),
                as_seconds(progress.elapsed_microseconds()),
                std::to_string(progress.rows()),
                std::to_string(progress.source_rows()),
                unless_empty(query.sqlstate()),
                is_brief ? on_one_short_line(query.sql()) : query.sql(),
                unless_empty(query.error()),
                google::protobuf::util::TimeUtil::ToString(query.started()),
                std::to_string(progress.source_bytes()),
                std::to_string(query.pid()),
                query.client(),
                query.application()};
    row.resize(columns.size());
    return row;
  };
  return result_from_text(columns, map_to_vector(Call(client_).list(&Stub::ListQueries, request), row_of));
}

void AdminClient::cancel(uint64_t query_id) const {
  v1::CancelQueryRequest request;
  request.set_query_id(query_id);
  Call(client_).ask(&Stub::CancelQuery, request);
}

size_t AdminClient::refresh(const std::string& source) const {
  check_text(source);
  v1::RefreshSourceRequest request;
  request.set_source(source);
  return Call(client_).ask(&Stub::RefreshSource, request).table_count();
}

Result AdminClient::views(bool is_brief) const {
  auto row_of = [&](const v1::MaterializedView& view) {
    return TextRow{
        view.name(),
        view.kind(),
        view.state(),
        unless_empty(view.state() == "empty" ? "" : as_seconds(view.age_microseconds())),
        std::to_string(view.rows()),
        std::to_string(view.bytes()),
        std::to_string(view.uses()),
        unless_empty(is_brief && view.tiles_size() > 0 ? std::to_string(view.tiles_size()) : join(view.tiles(), "; ")),
        unless_empty(view.error())};
  };
  return result_from_text({{"name", text},
                           {"kind", text},
                           {"state", text},
                           {"age_seconds", numeric},
                           {"rows", int8},
                           {"bytes", int8},
                           {"uses", int8},
                           {"tiles", text},
                           {"error", text}},
                          map_to_vector(Call(client_).ask(&Stub::ListViews).views(), row_of));
}

size_t AdminClient::refresh_view(const std::string& name) const {
  check_text(name);
  v1::RefreshViewRequest request;
  request.set_name(name);
  return Call(client_, std::chrono::days(1)).ask(&Stub::RefreshView, request).rows();
}

std::vector<std::string> AdminClient::reload() const {
  const v1::ReloadResponse response = Call(client_).ask(&Stub::Reload);
  return {response.changes().begin(), response.changes().end()};
}

}  // namespace tufa
