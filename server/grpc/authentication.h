#pragma once

#include <grpcpp/server_context.h>

#include "server/engine/engine.h"

namespace tufa {

/// By the call's "authorization: Basic ..." header, or else by its client's certificate. Throws SQLSTATE 28P01 or
/// 28000. It can take milliseconds.
Login authenticate(const Engine& engine, const grpc::CallbackServerContext& context);
/// As "127.0.0.1:40000".
std::string client_of(const grpc::CallbackServerContext& context);

}  // namespace tufa
