#include "server/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "core/error.h"
#include "grpc/health/v1/health.pb.h"
#include "server/grpc/services.h"

namespace tufa {
namespace {

constexpr int max_request_bytes = 64 << 20;

class GrpcListener final : public Listener {
 public:
  GrpcListener(const std::shared_ptr<Engine>& engine, ListenAddress address)
      : address_(std::move(address)), queries_(make_query_service(engine)), admin_(make_admin_service(engine)) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::health::v1::HealthCheckRequest::descriptor();  // Links in the health service's description, for reflection.
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();

    int port = 0;
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address_.to_string(), grpc::InsecureServerCredentials(), &port);
    // Or else a second gateway could take the same port, and half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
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

 private:
  ListenAddress address_;
  std::unique_ptr<grpc::Service> queries_;
  std::unique_ptr<grpc::Service> admin_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

std::unique_ptr<Listener> listen_for_grpc(const std::shared_ptr<Engine>& engine, const ListenAddress& address) {
  return std::make_unique<GrpcListener>(engine, address);
}

}  // namespace tufa
