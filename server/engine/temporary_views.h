#pragma once

#include "server/engine/session_view.h"

// Each returns the session's temporary views as the statement leaves them.

namespace tufa {

/// Binds the view's query first, so that a fault in it shows now.
std::vector<View> create_view(const CreateViewStatement& statement, const SessionView& session,
                              const Cancellation& cancellation);
std::vector<View> drop_views(const DropViewStatement& statement, const SessionView& session);

}  // namespace tufa
