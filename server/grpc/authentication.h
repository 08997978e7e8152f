#pragma once

#include <grpcpp/server_context.h>

#include "server/access/users.h"

namespace tufa {

/// By the call's "authorization: Basic ..." header, or else by its client's certificate. Throws SQLSTATE 28P01 or
/// 28000. It can take milliseconds.
Login authenticate(Users& users, const grpc::CallbackServerContext& context);

}  // namespace tufa
