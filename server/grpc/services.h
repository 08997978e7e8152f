#pragma once

#include <grpcpp/impl/service_type.h>

#include "server/engine/engine.h"

// gRPC's threads only take calls in. Each call is then answered on a worker.

namespace tufa {

std::unique_ptr<grpc::Service> make_query_service(std::shared_ptr<Engine> engine);
std::unique_ptr<grpc::Service> make_admin_service(std::shared_ptr<Engine> engine);

}  // namespace tufa
