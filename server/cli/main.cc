#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#ifdef TUFA_CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#endif

#include "core/workers.h"
#include "server/cli/commands.h"

namespace tufa {
namespace {

/// A command's options, and what comes of it.
struct Command : CommandOptions {
  ExitStatus status = ExitStatus::success;
};

void add_source_options(CLI::App& command, CommandOptions& options) {
  command.add_option("--config", options.config_file, "A TOML file that names the sources")->type_name("FILE");
  command.add_option("--source", options.sources, "A source, such as shop=mysql://reader@db1/shop; may be repeated")
      ->type_name("NAME=URL")
      ->allow_extra_args(false);
}

void add_login_options(CLI::App& command, CommandOptions& options) {
  command.add_option("--user", options.user, "Who to log in as. The password is TUFA_PASSWORD, or is asked for")
      ->type_name("NAME");
  command.add_flag("--tls", options.uses_tls, "Use TLS, and trust the system's authorities");
  command.add_option("--tls-ca", options.tls_authority, "Use TLS, and trust only this authority")->type_name("FILE");
  CLI::Option* key = command.add_option("--tls-key", options.tls_key, "The key of that certificate")->type_name("FILE");
  command.add_option("--tls-cert", options.tls_certificate, "Use TLS, and show this certificate")
      ->type_name("FILE")
      ->needs(key);
}

void add_output_options(CLI::App& command, CommandOptions& options) {
  command
      .add_option_function<std::string>(
          "--format", [&](const std::string& name) { options.output.format = *output_format_named(name); },
          "How to print the rows; the default is table")
      ->check(CLI::IsMember(output_format_names));
  command
      .add_flag("--escape-formulas", options.output.escapes_formulas,
                "In CSV, put ' before text that a spreadsheet would take for a formula")
      ->needs("--format");
}

CLI::Option* add_sql_argument(CLI::App& command, CommandOptions& options) {
  auto take = [&](const std::string& sql) {
    options.sql = sql == "-" ? std::string(std::istreambuf_iterator<char>(std::cin), {}) : sql;
  };
  return command.add_option_function<std::string>("sql", take, "The query, or - to read it from standard input");
}

void add_serve(CLI::App& app, Command& options) {
  CLI::App& command = *app.add_subcommand("serve", "Run the gateway");
  add_source_options(command, options);
  command.add_option("--grpc", options.grpc, "Where to listen for gRPC")->type_name("ADDR");
  command.add_option("--postgres", options.postgres, "Where to listen for Postgres clients")->type_name("ADDR");
  command.add_option("--http", options.http, "Where to answer for metrics and probes")->type_name("ADDR");
  command.footer(fmt::format(
      "With neither a config file nor an address, it listens on {} for gRPC and on {} for Postgres clients.",
      default_grpc_address, default_postgres_address));
  command.require_option(1, 0)->callback([&] { serve(options); });
}

void add_query(CLI::App& app, Command& options) {
  CLI::App& command = *app.add_subcommand("query", "Run SQL, on a gateway or in this process");
  add_source_options(command, options);
  command.add_option("--server", options.server, "The gRPC address of a running gateway")
      ->type_name("ADDR")
      ->excludes("--config", "--source");
  add_login_options(command, options);
  add_output_options(command, options);
  command.add_flag("--timing", options.shows_time, "Print each statement's time on standard error");
  CLI::Option* sql = add_sql_argument(command, options);
  command.add_option("--file", options.script_file, "Run the statements in this file, up to the first that fails")
      ->type_name("FILE")
      ->excludes(sql);
  command.footer("With no SQL and no file, it runs the statements on standard input, or on a terminal is a shell.");
  command.callback([&] { options.status = query(options); });
}

void add_check(CLI::App& app, Command& options) {
  CLI::App& command = *app.add_subcommand("check", "Check a config, try its sources, and say what to mend");
  add_source_options(command, options);
  command.add_flag("--offline", options.is_offline, "Connect to no source");
  command.callback([&] {
    if (options.config_file.empty() && options.sources.empty()) throw CLI::RequiredError("--config or --source");
    options.status = check(options);
  });
}

void add_translate(CLI::App& app, Command& options) {
  CLI::App& command = *app.add_subcommand("translate", "Print a query, optimised, in the dialect of a kind of source");
  add_source_options(command, options);
  command.add_option("--dialect", options.dialect, "mariadb, mysql, postgres, spark or sqlite")
      ->type_name("NAME")
      ->required();
  add_sql_argument(command, options)->required();
  command.callback([&] { print_translation(options); });
}

void add_admin(CLI::App& app, Command& options) {
  CLI::App& command = *app.add_subcommand("admin", "Watch and steer a running gateway")->require_subcommand(1);
  command
      .add_option("--server", options.server, fmt::format("Its gRPC address; the default is {}", default_grpc_address))
      ->type_name("ADDR");
  add_login_options(command, options);
  add_output_options(command, options);
  auto add = [&](const char* name, const char* description, void (*act)(const CommandOptions&)) {
    return command.add_subcommand(name, description)->fallthrough()->callback([&options, act] { act(options); });
  };
  add("adapters", "List the adapters, and the sources", admin_adapters);
  add("sources", "List the sources, with their versions, pools and health", admin_sources);
  add("tables", "List the tables", admin_tables)->add_option("source", options.source, "Only this source's");
  CLI::App* columns = add("columns", "List the columns", admin_columns);
  columns->add_option("source", options.source, "Only this source's");
  columns->add_option("table", options.table, "Only this table's");
  add("queries", "List the running queries, and the last that have ended", admin_queries)
      ->add_flag("--running", options.only_running, "Only those that have not ended");
  add("cancel", "Cancel a query", admin_cancel)
      ->add_option("id", options.query_id, "As `queries` shows it")
      ->check(CLI::PositiveNumber)
      ->required();
  add("refresh", "Read a source's catalog again", admin_refresh)
      ->add_option("source", options.source, "Its name")
      ->required();
  add("views", "List the materialized views and the lattices", admin_views);
  add("refresh-view", "Refresh a materialized view or a lattice", admin_refresh_view)
      ->add_option("view", options.table, "Its name")
      ->required();
  add("reload", "Read the config file again", admin_reload);
}

void add_password(CLI::App& app, Command& /*options*/) {
  app.add_subcommand("password", "Read a password, and print its verifier for a user in the config file")
      ->callback(print_verifier);
}

ExitStatus run(int argc, char** argv) {
  Command options;
  try {
    CLI::App app("Tufa: one SQL query over MySQL, Postgres, files and other sources.", "tufa");
    app.set_version_flag("--version", "tufa " TUFA_VERSION);
    app.require_subcommand(1);
    for (auto add_command : {add_serve, add_check, add_query, add_translate, add_admin, add_password})
      add_command(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? ExitStatus::success : ExitStatus::usage;
    }
    return options.status;
  } catch (const std::exception&) {
    std::cout.flush();
    print_error(std::cerr, current_error(), options.sql.value_or(""));
    return exit_status_for(current_error());
  }
}

}  // namespace
}  // namespace tufa

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A temporary file that grows too large then fails only its query.
  std::ios::sync_with_stdio(false);
  const auto status = static_cast<int>(tufa::run(argc, argv));
  std::cout.flush();
  // Workers may still be telling sources to stop. One that is stuck must not see static objects destroyed.
  tufa::wait_for_idle_workers(std::chrono::seconds(3));
#ifdef TUFA_CHECKS_LEAKS
  __lsan_do_leak_check();
#endif
  std::_Exit(status);
}
