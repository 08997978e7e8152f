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

constexpr int usage_error = 2;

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

void add_sql_argument(CLI::App& command, CommandOptions& options) {
  auto take = [&](const std::string& sql) {
    options.sql = sql == "-" ? std::string(std::istreambuf_iterator<char>(std::cin), {}) : sql;
  };
  command.add_option_function<std::string>("sql", take, "The query, or - to read it from standard input")->required();
}

void add_serve(CLI::App& app, CommandOptions& options) {
  CLI::App& command = *app.add_subcommand("serve", "Run the gateway");
  add_source_options(command, options);
  command.add_option("--grpc", options.grpc, "Where to listen for gRPC")->type_name("ADDR");
  command.add_option("--postgres", options.postgres, "Where to listen for Postgres clients")->type_name("ADDR");
  command.footer(fmt::format(
      "With neither a config file nor an address, it listens on {} for gRPC and on {} for Postgres clients.",
      default_grpc_address, default_postgres_address));
  command.require_option(1, 0)->callback([&] { serve(options); });
}

void add_query(CLI::App& app, CommandOptions& options) {
  CLI::App& command = *app.add_subcommand("query", "Run one query, on a gateway or in this process");
  add_source_options(command, options);
  command.add_option("--server", options.server, "The gRPC address of a running gateway")
      ->type_name("ADDR")
      ->excludes("--config", "--source");
  add_login_options(command, options);
  static const std::map<std::string, OutputFormat> formats{
      {"table", OutputFormat::table}, {"csv", OutputFormat::csv}, {"json", OutputFormat::json}};
  command
      .add_option_function<std::string>(
          "--format", [&](const std::string& name) { options.format = formats.at(name); },
          "How to print the rows; the default is table")
      ->check(CLI::IsMember(formats));
  add_sql_argument(command, options);
  command.callback([&] { query(options); });
}

void add_translate(CLI::App& app, CommandOptions& options) {
  CLI::App& command = *app.add_subcommand("translate", "Print a query, optimised, in the dialect of a kind of source");
  add_source_options(command, options);
  command.add_option("--dialect", options.dialect, "mariadb, mysql, postgres or sqlite")->type_name("NAME")->required();
  add_sql_argument(command, options);
  command.callback([&] { print_translation(options); });
}

void add_admin(CLI::App& app, CommandOptions& options) {
  CLI::App& command = *app.add_subcommand("admin", "Look at a running gateway")->require_subcommand(1);
  command
      .add_option("--server", options.server, fmt::format("Its gRPC address; the default is {}", default_grpc_address))
      ->type_name("ADDR");
  add_login_options(command, options);
  command.add_subcommand("adapters", "List the adapters, and the sources with their health")
      ->fallthrough()
      ->callback([&] { admin_adapters(options); });
}

void add_password(CLI::App& app, CommandOptions& /*options*/) {
  app.add_subcommand("password", "Read a password, and print its verifier for a user in the config file")
      ->callback(print_verifier);
}

int run(int argc, char** argv) {
  CommandOptions options;
  try {
    CLI::App app("Tufa: one SQL query over MySQL, Postgres and SQLite.", "tufa");
    app.set_version_flag("--version", "tufa " TUFA_VERSION);
    app.require_subcommand(1);
    for (auto add_command : {add_serve, add_query, add_translate, add_admin, add_password}) add_command(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? EXIT_SUCCESS : usage_error;
    }
    return EXIT_SUCCESS;
  } catch (const std::exception&) {
    std::cout.flush();
    print_error(std::cerr, current_error(), options.sql);
    return EXIT_FAILURE;
  }
}

}  // namespace
}  // namespace tufa

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A temporary file that grows too large then fails only its query.
  std::ios::sync_with_stdio(false);
  int status = tufa::run(argc, argv);
  std::cout.flush();
  // Workers may still be telling sources to stop. One that is stuck must not see static objects destroyed.
  tufa::wait_for_idle_workers(std::chrono::seconds(3));
#ifdef TUFA_CHECKS_LEAKS
  __lsan_do_leak_check();
#endif
  std::_Exit(status);
}
