#pragma once

#include "server/cli/options.h"

// What each subcommand does. They throw what the user should be told, unless they have told it and return a status.

namespace tufa {

enum class ExitStatus : uint8_t { success = 0, failure = 1, usage = 2, connection = 3, interrupted = 130 };
ExitStatus exit_status_for(const SqlError& error);

/// Returns after SIGINT, or after SIGTERM once its clients have finished. SIGHUP reloads.
void serve(const CommandOptions& options);
ExitStatus query(const CommandOptions& options);
ExitStatus check(const CommandOptions& options);
void print_translation(const CommandOptions& options);
void print_verifier();

void admin_adapters(const CommandOptions& options);
void admin_sources(const CommandOptions& options);
void admin_tables(const CommandOptions& options);
void admin_columns(const CommandOptions& options);
void admin_queries(const CommandOptions& options);
void admin_cancel(const CommandOptions& options);
void admin_refresh(const CommandOptions& options);
void admin_views(const CommandOptions& options);
void admin_refresh_view(const CommandOptions& options);
void admin_reload(const CommandOptions& options);

}  // namespace tufa
