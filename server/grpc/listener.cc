#include "server/listener.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <future>

#include "core/error.h"
#include "core/workers.h"
#include "grpc/health/v1/health.pb.h"
#include "server/grpc/credentials.h"
#include "server/grpc/services.h"

namespace tufa {
namespace {

constexpr int max_request_bytes = 64 << 20;

void log_for_grpc(gpr_log_func_args* line) {
  write_log(line->severity == GPR_LOG_SEVERITY_ERROR ? LogLevel::warning : LogLevel::info, "gRPC says",
            {{"text", line->message}});
}

class GrpcListener final : public Listener {
 public:
  GrpcListener(const std::shared_ptr<Engine>& engine, ListenAddress address, const std::optional<TlsConfig>& tls)
      : address_(std::move(address)), queries_(make_query_service(engine)), admin_(make_admin_service(engine)) {
    gpr_set_log_function(log_for_grpc);
    if (tls) tls_ = std::make_shared<ReplaceableCredentials>(*tls);
    grpc::EnableDefaultHealthCheckService(true);
    grpc::health::v1::HealthCheckRequest::descriptor();  // Links in the health service's description, for reflection.
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();

    int port = 0;
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address_.to_string(), tls ? tls_ : grpc::InsecureServerCredentials(), &port);
    // Or else a second gateway could take the same port, and half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                               static_cast<int>(engine->limits().login_timeout.count()));
    if (const auto idle = engine->limits().idle_timeout; idle.count() > 0)
      builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, static_cast<int>(idle.count()));
    builder.SetMaxReceiveMessageSize(max_request_bytes);
    server_ = builder.RegisterService(queries_.get()).RegisterService(admin_.get()).BuildAndStart();
    if (server_ == nullptr) {
      throw SqlError(sqlstate::system_error, "cannot listen on {}", address_.to_string())
          .with_hint("Is the port in use?");
    }
    address_.port = port;
    for (const char* service : {"tufa.v1.QueryService", "tufa.v1.AdminService"}) {
      server_->GetHealthCheckService()->SetServingStatus(service, true);
    }
  }
  GrpcListener(const GrpcListener&) = delete;
  GrpcListener& operator=(const GrpcListener&) = delete;
  ~GrpcListener() override { server_->Shutdown(std::chrono::system_clock::now()); }

  ListenAddress address() const override { return address_; }
  void use_certificates(const TlsConfig& tls) override { tls_->replace(tls); }
  void drain(std::chrono::milliseconds patience) override {
    const std::future<void> stopped =
        std::async(std::launch::async, [&] { server_->Shutdown(std::chrono::system_clock::now() + patience); });
    // gRPC also waits for each idle client to answer its farewell, which one that is not polling never does.
    for (bool was_idle = false; stopped.wait_for(std::chrono::milliseconds(400)) == std::future_status::timeout;) {
      const bool is_idle = wait_for_idle_workers({});
      if (std::exchange(was_idle, is_idle) && is_idle) grpc_server_cancel_all_calls(server_->c_server());
    }
  }

 private:
  ListenAddress address_;
  std::shared_ptr<ReplaceableCredentials> tls_;
  std::unique_ptr<grpc::Service> queries_;
  std::unique_ptr<grpc::Service> admin_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

std::unique_ptr<Listener> listen_for_grpc(const std::shared_ptr<Engine>& engine, const ListenAddress& address,
                                          const std::optional<TlsConfig>& tls) {
  return std::make_unique<GrpcListener>(engine, address, tls);
}

}  // namespace tufa
