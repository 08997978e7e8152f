#include "server/grpc/client.h"

#include <absl/strings/escaping.h>
#include <grpcpp/create_channel.h>

#include "core/lists.h"
#include "server/grpc/encoding.h"
#include "server/grpc/row_batches.h"
#include "tufa/v1/admin.grpc.pb.h"
#include "tufa/v1/query.grpc.pb.h"

namespace tufa {
namespace {

std::shared_ptr<grpc::Channel> channel_to(const Gateway& gateway) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A web proxy from the environment is no way to a database.
  return grpc::CreateCustomChannel(gateway.address,
                                   gateway.uses_tls
                                       ? grpc::SslCredentials({gateway.authority, gateway.key, gateway.certificate})
                                       : grpc::InsecureChannelCredentials(),
                                   arguments);
}

void introduce(const Gateway& gateway, grpc::ClientContext& context) {
  if (!gateway.user.empty())
    context.AddMetadata("authorization", "Basic " + absl::Base64Escape(gateway.user + ":" + gateway.password));
}

SqlError error_from(const std::string& address, const grpc::Status& status, std::string_view sql) {
  SqlError error = decode_error(status, sql);
  if (!status.error_details().empty()) return error;
  return SqlError(error.state, "no answer from the gateway at {}", address).with_detail(error.message);
}

class ServerRows final : public Stream {
 public:
  ServerRows(const Gateway& gateway, std::string sql, Warn warn)
      : address_(gateway.address), sql_(std::move(sql)), warn_(std::move(warn)) {
    check_text(sql_);
    v1::ExecuteRequest request;
    request.set_sql(sql_);
    introduce(gateway, context_);
    stub_ = v1::QueryService::NewStub(channel_to(gateway));
    reader_ = stub_->Execute(&context_, request);
    if (!reader_->Read(&response_)) finish();
    columns_ = decode_schema(response_.schema());
    zone_ = TimeZone::named(response_.schema().time_zone()).value_or(TimeZone());
  }

  const std::vector<ResultColumn>& columns() const { return columns_; }
  const TimeZone& zone() const { return zone_; }

  std::optional<Batch> next() override {
    while (reader_->Read(&response_)) {
      if (response_.has_batch()) return decode_batch(response_.batch(), columns_);
      for (const v1::Error& notice : response_.summary().notices()) warn_(notice.message());
    }
    finish();
    return std::nullopt;
  }

 private:
  void finish() {
    if (grpc::Status status = reader_->Finish(); !status.ok()) throw error_from(address_, status, sql_);
  }

  std::string address_;
  std::string sql_;
  Warn warn_;
  std::unique_ptr<v1::QueryService::Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::ExecuteResponse>> reader_;
  v1::ExecuteResponse response_;
  std::vector<ResultColumn> columns_;
  TimeZone zone_;
};

}  // namespace

Result execute_on_server(const Gateway& gateway, const std::string& sql, Warn warn) {
  auto rows = std::make_unique<ServerRows>(gateway, sql, std::move(warn));
  Result result{.columns = rows->columns(), .style = {rows->zone()}};
  result.rows = std::move(rows);
  return result;
}

AdapterListing list_adapters_on_server(const Gateway& gateway) {
  grpc::ClientContext context;
  introduce(gateway, context);
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(30));
  v1::ListAdaptersResponse response;
  grpc::Status status = v1::AdminService::NewStub(channel_to(gateway))->ListAdapters(&context, {}, &response);
  if (!status.ok()) throw error_from(gateway.address, status, "");

  auto adapters = map_to_vector(response.adapters(), [](const v1::AdapterKind& kind) {
    return std::vector{kind.name(), join(kind.url_schemes(), ", "), kind.description()};
  });
  auto sources = map_to_vector(response.sources(), [](const v1::Source& source) {
    std::string health = to_lower(v1::Health_Name(source.health()));
    health.erase(0, health.find('_') + 1);
    if (!source.health_detail().empty()) health += ": " + source.health_detail();
    return std::vector{source.name(),
                       source.adapter(),
                       source.convention(),
                       join(source.capabilities(), ", "),
                       fmt::format("{} of {}", source.connections_in_use(), source.max_connections()),
                       health};
  });
  return {text_result("", {"adapter", "url schemes", "description"}, adapters),
          text_result("", {"source", "adapter", "convention", "capabilities", "connections", "health"}, sources)};
}

}  // namespace tufa
