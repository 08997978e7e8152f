#pragma once

#include "server/pgwire/messages.h"

namespace tufa::pgwire {

/// Sends the rows of COPY ... TO STDOUT, and returns how many there were.
size_t send_copy(MessageWriter& out, const Result& result);

}  // namespace tufa::pgwire
