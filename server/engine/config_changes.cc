#include "server/engine/config.h"

// What differs between two readings of the config file.

namespace tufa {
namespace {

// To apply the rest would leave a state that no file describes, such as a public listener that has lost its users.
void check_needs_no_restart(const Config& before, const Config& after) {
  auto keep = [](std::string_view key, const auto& was, const auto& is) {
    if (was == is) return;
    throw SqlError(sqlstate::config_file_error, "server.{} cannot change without a restart", key)
        .with_hint("Restart the gateway, or put that key back and reload.");
  };
  keep("grpc", before.grpc, after.grpc);
  keep("postgres", before.postgres, after.postgres);
  keep("http", before.http, after.http);
  keep("memory_limit", before.memory_limit, after.memory_limit);
  keep("spill_directory", before.spill_directory, after.spill_directory);
  keep("spill_limit", before.spill_limit, after.spill_limit);
  keep("max_clients", before.limits.max_clients, after.limits.max_clients);
  keep("login_timeout", before.limits.login_timeout, after.limits.login_timeout);
  keep("idle_timeout", before.limits.idle_timeout, after.limits.idle_timeout);
  keep("tls", before.tls.has_value(), after.tls.has_value());
  if (!before.tls) return;
  keep("tls.client_ca", before.tls->client_authority.empty(), after.tls->client_authority.empty());
  keep("tls.require_client_certificate", before.tls->requires_client_certificate,
       after.tls->requires_client_certificate);
}

template <class Named, class Same = std::equal_to<>>
void compare(std::vector<std::string>& changes, std::string_view kind, const std::vector<Named>& before,
             const std::vector<Named>& after, Same is_same = {}) {
  auto note = [&](const Named& one, std::string_view what) {
    changes.push_back(fmt::format(R"({} "{}" is {})", kind, one.name, what));
  };
  for (const Named& now : after) {
    const auto earlier = std::ranges::find(before, now.name, &Named::name);
    if (earlier == before.end() || !is_same(*earlier, now)) note(now, earlier == before.end() ? "added" : "changed");
  }
  for (const Named& earlier : before) {
    if (std::ranges::count(after, earlier.name, &Named::name) == 0) note(earlier, "removed");
  }
}

}  // namespace

std::vector<std::string> changes_between(const Config& before, const Config& after) {
  check_needs_no_restart(before, after);
  std::vector<std::string> changes;
  compare(changes, "source", before.sources, after.sources);
  if (changes.empty() && before.sources != after.sources) changes.emplace_back("the order of the sources is changed");
  compare(changes, "view", before.plain_views(), after.plain_views(),
          [](const View& a, const View& b) { return text_of(a.select) == text_of(b.select); });
  compare(changes, "materialized view", before.materialized_views, after.materialized_views);
  compare(changes, "user", before.users, after.users);
  auto note = [&](std::string_view key, bool is_same) {
    if (!is_same) changes.push_back(fmt::format("{} is changed", key));
  };
  note("server.tls", before.tls == after.tls);
  note("server.allow_anonymous", before.allows_anonymous == after.allows_anonymous);
  note("server.shutdown_timeout", before.limits.shutdown_timeout == after.limits.shutdown_timeout);
  note("log", before.log == after.log);
  return changes;
}

}  // namespace tufa
