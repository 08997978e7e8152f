#include <unistd.h>

#include "server/engine/config_entry.h"

// [server], [server.tls] and [log].

namespace tufa::config_file {
namespace {

ListenAddress read_address(const Entry& entry, bool may_be_public) {
  const std::string text = entry.text();
  return entry.check([&] { return ListenAddress::parse(text, may_be_public); });
}

TlsConfig read_tls(const Entry& table) {
  table.allow_only({"certificate", "key", "client_ca", "require_client_certificate"});
  TlsConfig tls;
  for (const Entry& entry : table.children()) {
    if (entry.name() == "certificate") tls.certificate = entry.file_content();
    if (entry.name() == "key") tls.key = entry.file_content();
    if (entry.name() == "client_ca") tls.client_authority = entry.file_content();
    if (entry.name() == "require_client_certificate") tls.requires_client_certificate = entry.flag();
  }
  if (tls.certificate.empty() || tls.key.empty()) table.fail(bad("needs a certificate and a key"));
  if (tls.requires_client_certificate && tls.client_authority.empty())
    table.fail(bad("needs a client_ca to check certificates by"));
  return tls;
}

void read_resources(const Entry& entry, Config& config) {
  if (entry.name() == "memory_limit") {
    config.memory_limit = entry.size();
    if (config.memory_limit < size_t{1} << 20) entry.fail(bad("must be at least 1MB"));
  }
  if (entry.name() == "spill_limit") config.spill_limit = entry.size();
  if (entry.name() == "spill_directory") {
    config.spill_directory = entry.path();
    if (access((config.spill_directory / ".").c_str(), W_OK) != 0)
      entry.fail(bad("is no folder that Tufa may write to"));
  }
  if (entry.name() == "max_clients") config.limits.max_clients = entry.integer(1, INT32_MAX);
  if (entry.name() == "login_timeout") {
    config.limits.login_timeout = entry.time();
    if (config.limits.login_timeout.count() == 0) entry.fail(bad("must be more than zero"));
  }
  if (entry.name() == "idle_timeout") config.limits.idle_timeout = entry.time();
  if (entry.name() == "shutdown_timeout") config.limits.shutdown_timeout = entry.time();
}

}  // namespace

void read_server(const Entry& server, Config& config) {
  server.allow_only({"grpc", "postgres", "http", "tls", "allow_anonymous", "memory_limit", "spill_directory",
                     "spill_limit", "max_clients", "login_timeout", "idle_timeout", "shutdown_timeout"});
  if (const std::optional<Entry> entry = server.find("allow_anonymous")) {
    config.allows_anonymous = entry->flag();
    if (config.allows_anonymous && !config.users.empty()) entry->fail(bad("cannot go with [users]"));
  }
  for (const Entry& entry : server.children()) {
    read_resources(entry, config);
    if (entry.name() == "tls") config.tls = read_tls(entry);
    if (entry.name() == "grpc") config.grpc = read_address(entry, config.may_be_public());
    if (entry.name() == "postgres") config.postgres = read_address(entry, config.may_be_public());
    if (entry.name() == "http") config.http = read_address(entry, true);  // It gives no rows.
  }
}

LogConfig read_log(const Entry& table) {
  table.allow_only({"format", "level", "audit", "slow_query"});
  LogConfig log;
  for (const Entry& entry : table.children()) {
    if (entry.name() == "format") log.is_json = entry.choice({"text", "json"}) == 1;
    if (entry.name() == "level") log.level = static_cast<LogLevel>(entry.choice({"info", "warning", "error"}));
    if (entry.name() == "audit") log.audits = entry.flag();
    if (entry.name() == "slow_query") log.slow_query = entry.time();
  }
  return log;
}

}  // namespace tufa::config_file
