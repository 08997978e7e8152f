#include "server/engine/config.h"

#include <arpa/inet.h>

#include <charconv>
#include <fstream>

#include "server/engine/config_entry.h"

namespace tufa {
namespace config_file {

std::string expand_variables(std::string_view text) {
  std::string expanded;
  for (size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
    size_t end = text.find('}', start);
    if (end == std::string_view::npos) throw bad("a ${{ has no }}");
    std::string name(text.substr(start + 2, end - start - 2));
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) throw bad("the environment variable {} is not set", name);
    expanded.append(text.substr(0, start)).append(value);
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

void check_name(const std::string& name, std::string_view owner) {
  constexpr size_t max_name_bytes = 63;  // The parser cuts longer names.
  if (name.empty() || name.size() > max_name_bytes || !is_valid_text(name))
    throw bad("a {}'s name must be text of 1 to {} bytes", owner, max_name_bytes);
}

SelectStatement read_select(const Entry& entry, const std::string& sql) {
  return entry.check([&] {
    const std::vector<Statement> statements = parse(sql);
    if (statements.size() != 1 || !std::holds_alternative<SelectStatement>(statements[0]))
      throw bad("must be one SELECT statement");
    return std::get<SelectStatement>(statements[0]);
  });
}

}  // namespace config_file

namespace {

using namespace config_file;

const AdapterKind& adapter_for_url(std::string_view url, std::span<const AdapterKind> kinds) {
  std::vector<std::string> schemes;
  for (const AdapterKind& kind : kinds) {
    if (contains(kind.url_schemes, url.substr(0, url.find(':')))) return kind;
    append_all(schemes, kind.url_schemes);
  }
  throw bad("the URL starts with no known scheme").with_hint(fmt::format("The schemes are {}.", join(schemes, ", ")));
}

/// Settles which adapter the source has, and has that adapter check the URL.
void check_url(SourceConfig& source, std::span<const AdapterKind> kinds) {
  if (source.url.find('\0') != std::string::npos) throw bad("the URL holds a zero byte");
  if (source.adapter.empty()) source.adapter = adapter_for_url(source.url, kinds).name;
  adapter_named(source.adapter, kinds).make(source);
}

void check_source_name(const std::string& name, std::span<const SourceConfig> others) {
  check_name(name, "source");
  if (name == "pg_catalog" || name == temporary_schema || name == "information_schema")
    throw bad("the name {} is reserved", name);
  if (contains(map_to_vector(others, &SourceConfig::name), name))
    throw bad(R"(there are two sources named "{}")", name);
}

/// Gives its adapter, which has checked the options.
std::unique_ptr<Adapter> read_source(const Entry& table, SourceConfig& source, std::span<const AdapterKind> kinds) {
  std::vector<std::string> keys{"adapter",          "url",           "max_connections", "catalog_ttl",
                                "text_comparison",  "password_file", "max_waiting",     "wait_timeout",
                                "share_login_with", "jdbc_url"};
  if (std::optional<Entry> adapter = table.find("adapter")) {
    source.adapter = adapter->text();
    adapter->check([&] { adapter_named(source.adapter, kinds); });
  }
  std::optional<Entry> url = table.find("url");
  if (!url) {
    for (const AdapterKind& kind : kinds) append_all(keys, kind.options);
    table.allow_only(keys);  // It may only be misspelt.
    table.fail(bad("has no url"));
  }
  source.url = url->text();
  url->check([&] { check_url(source, kinds); });

  const AdapterKind& kind = adapter_named(source.adapter, kinds);
  append_all(keys, kind.options);
  table.allow_only(keys);
  constexpr int most_connections = 10'000;
  for (const Entry& entry : table.children()) {
    if (entry.name() == "max_connections") source.max_connections = entry.integer(1, most_connections);
    if (entry.name() == "max_waiting") source.max_waiting = entry.integer(0, INT32_MAX);
    if (entry.name() == "catalog_ttl") source.catalog_ttl = entry.time();
    if (entry.name() == "wait_timeout") source.wait_timeout = entry.time();
    if (entry.name() == "password_file") {
      source.password_file = entry.text();
      entry.check([&] { source.password(); });
    }
    if (entry.name() == "text_comparison") source.compares_text_natively = entry.choice({"bytes", "native"}) == 1;
    if (entry.name() == "share_login_with") source.share_login_with = entry.as_option().texts();
    if (entry.name() == "jdbc_url") source.jdbc_url = entry.text();
    if (contains(kind.options, entry.name())) source.options.children.push_back(entry.as_option());
  }
  try {
    return kind.make(source);
  } catch (const SqlError& error) {
    if (error.message.starts_with(table.file())) throw;  // An option has named its own place.
    table.fail(error);
  }
}

std::vector<SourceConfig> read_sources(const Entry& all, const std::filesystem::path& folder,
                                       std::span<const AdapterKind> kinds) {
  std::vector<SourceConfig> sources;
  std::map<std::string, std::unique_ptr<Adapter>> adapters;
  for (const Entry& table : all.children()) {
    table.check([&] { check_source_name(table.name(), sources); });
    sources.push_back({.name = table.name(), .base_directory = folder});
    adapters[table.name()] = read_source(table, sources.back(), kinds);
  }
  for (const SourceConfig& source : sources) {
    for (const std::string& name : source.share_login_with) {
      const Entry sharing = *all.find(source.name)->find("share_login_with");
      if (!adapters.contains(name) || !contains(adapters[name]->convention().capabilities(), "engine"))
        sharing.fail(bad(R"("{}" is not a source that is a Spark engine)", name));
      if (adapters[source.name]->jdbc_endpoint() == nullptr)
        sharing.fail(bad("the adapter {} has no JDBC endpoint", source.adapter));
    }
  }
  return sources;
}

View read_view(const Entry& entry) {
  entry.check([&] { check_name(entry.name(), "view"); });
  return {.name = entry.name(), .select = read_select(entry, entry.text())};
}

toml::table parse_file(const std::filesystem::path& file) {
  try {
    return toml::parse(read_whole_file(file));
  } catch (const toml::parse_error& error) {
    throw bad("{}:{}: {}", file.string(), error.source().begin.line, error.description());
  }
}

}  // namespace

std::string read_whole_file(const std::filesystem::path& file) {
  std::error_code ignored;
  std::ifstream stream(file, std::ios::binary);
  if (!stream || std::filesystem::is_directory(file, ignored))
    throw bad("cannot read {}: {}", file.string(), std::generic_category().message(stream ? EISDIR : errno));
  return {std::istreambuf_iterator<char>(stream), {}};
}

bool ListenAddress::is_loopback() const {
  constexpr uint32_t loopback_network = 127;
  in_addr address{};
  return host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == loopback_network);
}

ListenAddress ListenAddress::parse(std::string_view text, bool may_be_public) {
  std::string_view host = text.substr(0, text.rfind(':'));
  std::string_view port = text.substr(std::min(host.size() + 1, text.size()));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  ListenAddress address{std::string(host == "localhost" ? "127.0.0.1" : host)};
  auto [end, failure] = std::from_chars(port.begin(), port.end(), address.port);
  in6_addr number{};
  const bool is_numeric =
      inet_pton(AF_INET, address.host.c_str(), &number) == 1 || inet_pton(AF_INET6, address.host.c_str(), &number) == 1;
  if (failure != std::errc() || end != port.end() || (may_be_public && !is_numeric))
    throw bad(R"("{}" is not an address such as 127.0.0.1:5433)", text);
  if (!may_be_public && !address.is_loopback()) {
    throw bad(R"("{}" is not a loopback address)", host)
        .with_hint("Add [users] to the config file, or let anyone in with allow_anonymous = true under [server].");
  }
  return address;
}

std::string ListenAddress::to_string() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Config Config::read(const std::filesystem::path& file, std::span<const AdapterKind> kinds) {
  const std::string file_name = file.string();
  const toml::table document = parse_file(file);
  Entry root(document, "", "", file_name);
  root.allow_only({"lattices", "log", "materialized_views", "server", "sources", "users", "views"});

  Config config;
  if (std::optional<Entry> log = root.find("log")) config.log = read_log(*log);
  if (std::optional<Entry> sources = root.find("sources"))
    config.sources = read_sources(*sources, file.parent_path(), kinds);
  if (std::optional<Entry> views = root.find("views")) config.views = map_to_vector(views->children(), read_view);
  if (std::optional<Entry> views = root.find("materialized_views")) {
    for (const Entry& table : views->children()) read_materialized_view(table, config);
  }
  if (std::optional<Entry> lattices = root.find("lattices")) {
    for (const Entry& table : lattices->children()) read_lattice(table, config);
  }
  if (std::optional<Entry> users = root.find("users")) {
    for (const Entry& table : users->children()) config.users.push_back(read_user(table, config));
  }
  if (std::optional<Entry> server = root.find("server")) read_server(*server, config);
  for (const User& user : config.users) {
    if (!user.password && (!config.tls || config.tls->client_authority.empty()))
      root.find("users")->find(user.name)->fail(bad("needs a password, or else server.tls.client_ca"));
  }
  return config;
}

std::string Config::views_schema() const {
  std::string name = "public";
  while (std::ranges::count(sources, name, &SourceConfig::name) > 0) name += '_';
  return name;
}

std::vector<View> Config::plain_views() const {
  std::vector<View> plain = views;
  std::erase_if(plain, [&](const View& view) {
    return std::ranges::count(materialized_views, view.name, &MaterializedConfig::name) > 0;
  });
  return plain;
}

void Config::add_source(std::string_view name_and_url, std::span<const AdapterKind> kinds) {
  size_t equals = name_and_url.find_first_of("=:");
  if (equals == std::string_view::npos || name_and_url[equals] != '=') throw bad("--source takes NAME=URL");
  SourceConfig source{.name = std::string(name_and_url.substr(0, equals))};
  try {
    check_source_name(source.name, sources);
    source.url = expand_variables(name_and_url.substr(equals + 1));
    check_url(source, kinds);
  } catch (SqlError& error) {
    error.message = fmt::format("--source {}: {}", source.name, error.message);
    throw;
  }
  sources.push_back(std::move(source));
}

const AdapterKind& adapter_named(std::string_view name, std::span<const AdapterKind> kinds) {
  auto found = std::ranges::find(kinds, name, &AdapterKind::name);
  if (found != kinds.end()) return *found;
  throw bad(R"(there is no adapter "{}")", name)
      .with_hint(fmt::format("The adapters are {}.", join(kinds, ", ", &AdapterKind::name)));
}

}  // namespace tufa
