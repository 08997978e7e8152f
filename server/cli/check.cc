#include <future>

#include "adapters/registry.h"
#include "core/lists.h"
#include "core/names.h"
#include "core/workers.h"
#include "server/cli/commands.h"
#include "server/engine/session.h"
#include "server/listener.h"

// `tufa check`.

namespace tufa {
namespace {

constexpr std::chrono::seconds patience(20);

Cancellation in_time() { return Cancellation().with_timeout(patience); }

class Report {
 public:
  static void good(const std::string& fact) { print("ok", fact, ""); }
  static void doubtful(const std::string& fact, std::string_view advice = "") { print("warning", fact, advice); }
  void bad(ExitStatus status, const std::string& fact, std::string_view advice) {
    status_ = std::max(status_, status);
    print("FAILED", fact, advice);
  }
  ExitStatus status() const { return status_; }

 private:
  static void print(std::string_view verdict, const std::string& fact, std::string_view advice) {
    print_line(fmt::format("{:8} {}", verdict, printable(fact)));
    if (!advice.empty()) print_line(fmt::format("{:8} {}", "", printable(advice)));
  }

  ExitStatus status_ = ExitStatus::success;
};

struct Visit {
  std::string version;
  std::vector<std::string> tables;
  std::vector<std::string> forbidden;
};

// Not through the pool, which hides from clients that it was the password.
Visit visit(const std::shared_ptr<Source>& source) {
  auto found = std::make_shared<Visit>();
  await_on_worker(in_time(), [source, found] {
    const std::unique_ptr<Connection> connection = source->adapter().connect();
    *found = {connection->server_version(), connection->table_names(""), connection->forbidden_tables()};
  });
  return *found;
}

std::string some_of(std::span<const std::string> names) {
  constexpr size_t most = 5;
  return join(names.first(std::min(most, names.size())), ", ") +
         (names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

/// Returns whether it is up.
bool report_source(Report& report, const Source& source, std::future<Visit>& outcome) {
  const std::string subject = fmt::format(R"(source "{}")", source.name());
  Visit found;
  try {
    found = outcome.get();
  } catch (const SqlError& error) {
    const bool is_late = error.state == sqlstate::query_canceled;
    report.bad(ExitStatus::connection,
               subject + ": " + (is_late ? fmt::format("no answer in {} seconds", patience.count()) : error.message),
               error.state == sqlstate::invalid_password
                   ? "Check the user in its url, and the password there or in its password_file. In a URL, write "
                     "special characters as %XX."
                   : adapter_named(source.config().adapter, builtin_adapters()).advice);
    return false;
  }
  Report::good(fmt::format("{}: {}, {}", subject, found.version, counted(found.tables.size(), "table")));
  if (found.tables.empty())
    Report::doubtful(subject + " shows no tables", "Check the database and the schema, and grant its user SELECT.");
  if (!found.forbidden.empty()) {
    Report::doubtful(fmt::format("{} may not read {}", subject, some_of(found.forbidden)),
                     "If that is not meant, grant its user USAGE on the schema and SELECT on the tables.");
  }
  return true;
}

// A slip in the name of a table that is held back leaves it open, so that is a failure.
void check_grant(Report& report, const User& user, const Grants::Entry& grant, Source& source) {
  const std::string subject = fmt::format("users.{}.grants.{}.{}{}", user.name, grant.source,
                                          grant.schema.empty() ? "" : grant.schema + ".", grant.table);
  auto require = [&](std::string_view kind, const std::string& name, const std::vector<std::string>& names) {
    if (contains(names, name)) return true;
    const std::string near = suggest(name, names);
    report.bad(ExitStatus::usage, fmt::format(R"({}: there is no {} "{}")", subject, kind, name),
               near.empty() ? "Write the name exactly as the source does." : near);
    return false;
  };
  try {
    if (!grant.schema.empty() && !require("schema", grant.schema, source.schema_names(Source::Look::cached, in_time())))
      return;
    if (grant.table == Grants::all_tables) return;
    if (!require("table", grant.table, source.table_names(grant.schema, Source::Look::cached, in_time())) ||
        !grant.columns)
      return;
    const auto columns = map_to_vector(source.table(grant.schema, grant.table, in_time())->columns, &TableColumn::name);
    for (const std::string& column : *grant.columns) require("column", column, columns);
  } catch (const SqlError& error) {
    report.bad(exit_status_for(error), fmt::format("{}: {}", subject, error.message), error.hint);
  }
}

void check_view(Report& report, const std::shared_ptr<Engine>& engine, const View& view) {
  const std::string subject = fmt::format(R"(view "{}")", view.name);
  try {
    Session session(engine);
    const std::string sql =
        fmt::format("TABLE {}.{}", enquote(engine->setup()->views_schema(), '"'), enquote(view.name, '"'));
    const size_t columns = session.describe({parse(sql).at(0)}, in_time())->columns.size();
    Report::good(fmt::format("{}: {}", subject, counted(columns, "column")));
  } catch (const SqlError& error) {
    report.bad(ExitStatus::usage, fmt::format("{}: {}", subject, error.message),
               error.hint.empty() ? "Mend its SELECT under [views]." : error.hint);
  }
}

void check_materialized(Report& report, const std::shared_ptr<Engine>& engine, const MaterializedConfig& view) {
  const std::string subject = fmt::format(R"({} "{}")", view.kind(), view.name);
  try {
    check_can_fill(engine, view, in_time());
    Report::good(subject);
  } catch (const SqlError& error) {
    report.bad(ExitStatus::usage, fmt::format("{}: {}", subject, error.message), error.hint);
  }
  if (view.refresh_interval >= view.max_staleness)
    Report::doubtful(subject + " is too old to use for a part of each round",
                     "Make its refresh less than its max_staleness.");
}

void check_listeners(const Config& config) {
  const std::array addresses{config.grpc, config.postgres, config.http};
  for (const std::optional<ListenAddress>& address : addresses) {
    if (address && address->port != 0 && std::ranges::count(addresses, address) > 1)
      throw SqlError(sqlstate::config_file_error, "two listeners have the address {}", address->to_string());
  }
  if (config.tls) check_tls(*config.tls);
  for (const std::optional<ListenAddress>& address : {config.grpc, config.postgres}) {
    if (!address || address->is_loopback()) continue;
    if (!config.tls)
      Report::doubtful(address->to_string() + " is open to the network with no TLS", "Add [server.tls].");
    if (config.users.empty()) Report::doubtful(address->to_string() + " lets anyone in, as an admin", "Add [users].");
  }
}

}  // namespace

ExitStatus check(const CommandOptions& options) {
  const Config config = options.config();
  const auto engine = std::make_shared<Engine>(config, builtin_adapters());
  const std::shared_ptr<Setup> setup = engine->setup();
  check_listeners(config);
  Report::good(fmt::format("{}: {}, {}, {}", options.config_file.empty() ? "the flags" : options.config_file,
                           counted(config.sources.size(), "source"), counted(config.views.size(), "view"),
                           counted(config.users.size(), "user")));
  if (!options.config_file.empty() && !config.grpc && !config.postgres)
    Report::doubtful("it names no listener", "To serve it, add grpc or postgres under [server].");
  if (options.is_offline) return ExitStatus::success;

  Report report;
  auto visits =
      map_to_vector(setup->sources(), [](const auto& source) { return std::async(std::launch::async, visit, source); });
  std::vector<std::string> up;
  for (size_t i = 0; i < visits.size(); ++i) {
    if (const Source& source = *setup->sources()[i]; report_source(report, source, visits[i]))
      up.push_back(source.name());
  }
  for (const User& user : config.users) {
    for (const Grants::Entry& grant : user.grants.entries()) {
      if (contains(up, grant.source)) check_grant(report, user, grant, setup->source(grant.source));
    }
  }
  if (up.size() == visits.size()) {
    for (const View& view : config.plain_views()) check_view(report, engine, view);
    for (const MaterializedConfig& view : config.materialized_views) check_materialized(report, engine, view);
  } else if (!config.views.empty() || !config.materialized_views.empty()) {
    Report::doubtful("the views are not checked while a source is down");
  }
  return report.status();
}

}  // namespace tufa
