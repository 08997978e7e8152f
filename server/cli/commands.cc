#include "server/cli/commands.h"

#include <sys/resource.h>

#include <iostream>

#include "adapters/registry.h"
#include "server/cli/signals.h"
#include "server/daemon.h"
#include "server/engine/translate.h"
#include "server/grpc/admin_client.h"

namespace tufa {
namespace {

// Each client takes one, and the usual soft limit is about a thousand.
void allow_many_files() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace

ExitStatus exit_status_for(const SqlError& error) {
  const std::string_view kind = error.state.error_class();
  if (kind == "08" || kind == "28") return ExitStatus::connection;
  return error.state == sqlstate::config_file_error ? ExitStatus::usage : ExitStatus::failure;
}

void serve(const CommandOptions& options) {
  const HeldSignals signals{SIGHUP, SIGINT, SIGTERM};
  allow_many_files();
  const std::function<Config()> read = [&] { return options.config_to_serve(); };
  Daemon daemon(read(), builtin_adapters(), options.config_file.empty() ? nullptr : read);
  int signal = 0;
  while ((signal = signals.wait()) == SIGHUP) daemon.reload();
  write_log(LogLevel::info, fmt::format("stopping on signal {}", signal));
  if (signal == SIGTERM) daemon.drain();
}

void print_translation(const CommandOptions& options) {
  print_line(translate(std::make_shared<Engine>(options.config(), builtin_adapters()), *options.sql, options.dialect));
}

void print_verifier() { print_line(Verifier::of(ask_for_password()).to_string()); }

// Two tables would make no one document in the other formats.
void admin_adapters(const CommandOptions& options) {
  const AdminClient::Adapters listing = AdminClient(options.gateway()).adapters();
  print_result(std::cout, listing.kinds, options.output);
  if (options.output.format != OutputFormat::table) return;
  std::cout << '\n';
  print_result(std::cout, listing.sources, options.output);
}

void admin_sources(const CommandOptions& options) {
  print_result(std::cout, AdminClient(options.gateway()).adapters().sources, options.output);
}

void admin_tables(const CommandOptions& options) {
  print_result(std::cout, AdminClient(options.gateway()).tables(options.source, print_warning), options.output);
}

void admin_columns(const CommandOptions& options) {
  print_result(std::cout, AdminClient(options.gateway()).columns(options.source, options.table, print_warning),
               options.output);
}

void admin_queries(const CommandOptions& options) {
  const bool is_brief = options.output.format == OutputFormat::table;
  print_result(std::cout, AdminClient(options.gateway()).queries(options.only_running, is_brief), options.output);
}

void admin_cancel(const CommandOptions& options) {
  AdminClient(options.gateway()).cancel(options.query_id);
  print_line(fmt::format("query {} is cancelled", options.query_id));
}

void admin_refresh(const CommandOptions& options) {
  const size_t tables = AdminClient(options.gateway()).refresh(options.source);
  print_line(fmt::format(R"(source "{}" has {})", printable(options.source), counted(tables, "table")));
}

void admin_views(const CommandOptions& options) {
  print_result(std::cout, AdminClient(options.gateway()).views(options.output.format == OutputFormat::table),
               options.output);
}

void admin_refresh_view(const CommandOptions& options) {
  const size_t rows = AdminClient(options.gateway()).refresh_view(options.table);
  print_line(fmt::format(R"(view "{}" has {})", printable(options.table), counted(rows, "row")));
}

void admin_reload(const CommandOptions& options) {
  const std::vector<std::string> changes = AdminClient(options.gateway()).reload();
  if (changes.empty()) print_line("nothing has changed");
  for (const std::string& change : changes) print_line(printable(change));
}

}  // namespace tufa
