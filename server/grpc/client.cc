#include "server/grpc/client.h"

#include <absl/strings/escaping.h>
#include <grpcpp/create_channel.h>

#include "server/engine/settings.h"
#include "server/grpc/encoding.h"
#include "server/grpc/row_batches.h"
#include "tufa/v1/query.grpc.pb.h"

namespace tufa {
namespace {

std::shared_ptr<grpc::Channel> channel_to(const Gateway& gateway) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A web proxy from the environment is no way to a database.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);  // A shell should find a gateway that is back.
  return grpc::CreateCustomChannel(gateway.address,
                                   gateway.uses_tls
                                       ? grpc::SslCredentials({gateway.authority, gateway.key, gateway.certificate})
                                       : grpc::InsecureChannelCredentials(),
                                   arguments);
}

class ServerRows final : public Stream {
 public:
  ServerRows(const GatewayClient& client, std::string sql, Onlooker onlooker)
      : client_(client),
        sql_(std::move(sql)),
        onlooker_(std::move(onlooker)),
        stub_(client.channel()),
        on_stop_(onlooker_.stop, [this] { context_.TryCancel(); }) {
    check_text(sql_);
    v1::ExecuteRequest request;
    request.set_sql(sql_);
    if (onlooker_.progress != nullptr) request.set_progress_milliseconds(Onlooker::progress_interval.count());
    client.introduce(context_);
    reader_ = stub_.Execute(&context_, request);
    read();
    is_stream_ = response_.schema().is_stream();
    columns_ = decode_schema(response_.schema());
    Settings settings({}, "");
    for (const auto& [name, value] : response_.schema().text_settings()) settings.set(name, value);
    style_ = settings.style;
    style_.zone = TimeZone::named(response_.schema().time_zone()).value_or(TimeZone());
  }

  const std::vector<ResultColumn>& columns() const { return columns_; }
  const TextStyle& style() const { return style_; }
  bool is_stream() const { return is_stream_; }

  std::optional<Batch> next() override {
    while (read()) {
      if (response_.has_batch()) return decode_batch(response_.batch(), columns_);
      if (response_.has_notice())
        onlooker_.warn(with_detail(response_.notice().message(), response_.notice().detail()));
      for (const v1::Error& notice : response_.summary().notices()) onlooker_.warn(notice.message());
    }
    return std::nullopt;
  }

 private:
  /// Reads the next message that is no progress. Returns false at a good end.
  bool read() {
    while (reader_->Read(&response_)) {
      if (!response_.has_progress()) return true;
      onlooker_.progress(decode_progress(response_.progress()));
    }
    const grpc::Status status = reader_->Finish();
    if (!status.ok() && onlooker_.stop.stop_requested())
      throw SqlError(sqlstate::query_canceled, "canceling statement due to user request");
    client_.check(status, sql_);
    return false;
  }

  const GatewayClient& client_;
  std::string sql_;
  Onlooker onlooker_;
  v1::QueryService::Stub stub_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::unique_ptr<grpc::ClientReader<v1::ExecuteResponse>> reader_;
  v1::ExecuteResponse response_;
  std::vector<ResultColumn> columns_;
  TextStyle style_;
  bool is_stream_ = false;
};

}  // namespace

GatewayClient::GatewayClient(Gateway gateway) : gateway_(std::move(gateway)), channel_(channel_to(gateway_)) {}

Result GatewayClient::execute(const std::string& sql, Onlooker onlooker) const {
  auto rows = std::make_unique<ServerRows>(*this, sql, std::move(onlooker));
  Result result{.columns = rows->columns(), .style = rows->style(), .is_stream = rows->is_stream()};
  result.rows = std::move(rows);
  return result;
}

void GatewayClient::introduce(grpc::ClientContext& context) const {
  if (!gateway_.user.empty())
    context.AddMetadata("authorization", "Basic " + absl::Base64Escape(gateway_.user + ":" + gateway_.password));
}

void GatewayClient::check(const grpc::Status& status, std::string_view sql) const {
  if (status.ok()) return;
  if (!status.error_details().empty()) throw decode_error(status, sql);
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED)
    throw SqlError(sqlstate::feature_not_supported, "the gateway at {} is too old for that", gateway_.address);
  throw SqlError(sqlstate::connection_failure, "no answer from the gateway at {}", gateway_.address)
      .with_detail(status.error_message());
}

}  // namespace tufa
