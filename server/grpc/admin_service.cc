#include "core/lists.h"
#include "server/grpc/authentication.h"
#include "server/grpc/call.h"
#include "server/grpc/services.h"
#include "tufa/v1/admin.grpc.pb.h"

namespace tufa {
namespace {

constexpr std::chrono::seconds health_timeout(3);

v1::Source describe(Source& source, const Cancellation& cancellation) {
  v1::Source about;
  about.set_name(source.name());
  about.set_adapter(source.config().adapter);
  about.set_convention(source.convention().name());
  for (const std::string& capability : source.convention().capabilities()) about.add_capabilities(capability);
  about.set_connections_in_use(source.pool()->in_use());
  about.set_max_connections(source.config().max_connections);
  try {
    source.check_health(cancellation);
    about.set_health(v1::HEALTH_UP);
  } catch (const SqlError& error) {
    bool is_slow = error.state == sqlstate::query_canceled;
    about.set_health(is_slow ? v1::HEALTH_SLOW : v1::HEALTH_DOWN);
    about.set_health_detail(is_slow ? fmt::format("no answer in {} seconds", health_timeout.count())
                                    : printable(error.message));
  }
  return about;
}

void list_adapters(Engine& engine, const Cancellation& cancellation, v1::ListAdaptersResponse& response) {
  for (const AdapterKind& kind : engine.adapter_kinds()) {
    v1::AdapterKind& about = *response.add_adapters();
    about.set_name(kind.name);
    about.set_description(kind.description);
    for (const std::string& scheme : kind.url_schemes) about.add_url_schemes(scheme);
  }
  auto checks = map_to_vector(engine.sources(), [&](Source& source) {
    return std::async(std::launch::async, describe, std::ref(source), cancellation.with_timeout(health_timeout));
  });
  for (std::future<v1::Source>& check : checks) *response.add_sources() = check.get();
}

void require_admin(Engine& engine, const grpc::CallbackServerContext& context) {
  if (const Login login = authenticate(engine.users(), context); login.account != nullptr && !login.account->is_admin)
    throw SqlError(sqlstate::insufficient_privilege, R"(user "{}" is no admin)", login.user);
}

class AdminService final : public v1::AdminService::CallbackService {
 public:
  explicit AdminService(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  grpc::ServerUnaryReactor* ListAdapters(grpc::CallbackServerContext* context,
                                         const v1::ListAdaptersRequest* /*request*/,
                                         v1::ListAdaptersResponse* response) override {
    return answer_on_worker("", [this, context, response](const Cancellation& cancellation) {
      require_admin(*engine_, *context);
      list_adapters(*engine_, cancellation, *response);
    });
  }

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_admin_service(std::shared_ptr<Engine> engine) {
  return std::make_unique<AdminService>(std::move(engine));
}

}  // namespace tufa
