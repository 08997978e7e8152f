#include "server/engine/config.h"

#include <arpa/inet.h>
#include <toml++/toml.h>

#include <charconv>
#include <fstream>

#include "core/error.h"
#include "core/lists.h"
#include "core/names.h"
#include "server/engine/quantities.h"

namespace tufa {
namespace {

template <class... Args>
SqlError bad(fmt::format_string<Args...> format, Args&&... args) {
  return {sqlstate::config_file_error, format, std::forward<Args>(args)...};
}

/// Replaces each ${NAME} with that environment variable.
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

void check_name(const std::string& name, std::string_view owner) {
  constexpr size_t max_name_bytes = 63;  // The parser cuts longer names.
  if (name.empty() || name.size() > max_name_bytes || !is_valid_text(name))
    throw bad("a {}'s name must be text of 1 to {} bytes", owner, max_name_bytes);
}

void check_source_name(const std::string& name, std::span<const SourceConfig> others) {
  check_name(name, "source");
  if (name == "pg_catalog" || name == temporary_schema || name == "information_schema")
    throw bad("the name {} is reserved", name);
  if (contains(map_to_vector(others, &SourceConfig::name), name))
    throw bad(R"(there are two sources named "{}")", name);
}

/// A value in the file, which knows where it stands.
class Entry {
 public:
  Entry(const toml::node& node, std::string name, std::string path, const std::string& file)
      : node_(&node), name_(std::move(name)), path_(std::move(path)), file_(&file) {}

  const std::string& name() const { return name_; }

  /// Runs `step`, and puts this entry's place in front of what it throws.
  template <class Step>
  auto check(Step step) const {
    try {
      return step();
    } catch (SqlError& error) {
      fail(std::move(error));
    }
  }

  /// In the order of the file.
  std::vector<Entry> children() const {
    if (!node_->is_table()) fail(bad("must be a table, as in [{}]", path_));
    std::vector<Entry> entries;
    for (auto&& [key, node] : *node_->as_table()) {
      std::string name(key.str());
      entries.emplace_back(node, name, path_.empty() ? name : path_ + "." + name, *file_);
    }
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::pair(entry.line(), entry.node_->source().begin.column); });
    return entries;
  }

  void allow_only(const std::vector<std::string>& keys) const {
    for (const Entry& child : children()) {
      if (contains(keys, child.name_)) continue;
      std::string hint = suggest(child.name_, keys);
      child.fail(
          bad("unknown key").with_hint(hint.empty() ? fmt::format("The keys here are {}.", join(keys, ", ")) : hint));
    }
  }

  std::optional<Entry> find(std::string_view key) const {
    std::vector<Entry> entries = children();
    auto found = std::ranges::find(entries, key, &Entry::name);
    return found == entries.end() ? std::nullopt : std::optional(*found);
  }

  std::string text() const {
    if (!node_->is_string()) fail(bad("must be a string in quotes"));
    return check([&] { return expand_variables(node_->as_string()->get()); });
  }

  int64_t integer(int64_t least, int64_t most) const {
    std::optional<int64_t> number = node_->value_exact<int64_t>();
    if (!number || *number < least || *number > most) fail(bad("must be a whole number from {} to {}", least, most));
    return *number;
  }

  template <class T>
  T or_fail(std::optional<T> value, std::string_view expected) const {
    if (!value) fail(bad("must be {}", expected));
    return *value;
  }

  [[noreturn]] void fail(SqlError error) const {
    error.message = fmt::format("{}:{}: {}: {}", *file_, line(), path_, error.message);
    throw SqlError(std::move(error));
  }

 private:
  uint32_t line() const { return node_->source().begin.line; }

  const toml::node* node_;
  std::string name_;
  std::string path_;
  const std::string* file_;
};

void read_server(const Entry& server, Config& config) {
  server.allow_only({"grpc", "postgres", "memory_limit"});
  for (const Entry& entry : server.children()) {
    std::string text = entry.text();
    if (entry.name() == "memory_limit") {
      config.memory_limit = entry.or_fail(parse_bytes(text), R"(a size such as "2GB")");
      if (config.memory_limit < size_t{1} << 20) entry.fail(bad("must be at least 1MB"));
    } else {
      (entry.name() == "grpc" ? config.grpc : config.postgres) =
          entry.check([&] { return ListenAddress::parse(text); });
    }
  }
}

SourceConfig read_source(const Entry& table, SourceConfig source, std::span<const AdapterKind> kinds) {
  std::vector<std::string> keys{"adapter", "url", "max_connections", "catalog_ttl", "text_comparison"};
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

  const std::vector<std::string>& options = adapter_named(source.adapter, kinds).options;
  append_all(keys, options);
  table.allow_only(keys);
  constexpr int most_connections = 10'000;
  for (const Entry& entry : table.children()) {
    if (entry.name() == "max_connections") source.max_connections = entry.integer(1, most_connections);
    if (entry.name() == "catalog_ttl")
      source.catalog_ttl = entry.or_fail(parse_duration(entry.text()), R"(a time such as "1min")");
    if (entry.name() == "text_comparison") {
      const bool is_native = entry.text() == "native";
      source.compares_text_natively = entry.or_fail(
          is_native || entry.text() == "bytes" ? std::optional(is_native) : std::nullopt, R"("bytes" or "native")");
    }
    if (contains(options, entry.name())) source.options[entry.name()] = entry.text();
  }
  return source;
}

// Its names are looked up only when it is used, so that a source which is down does not keep Tufa from starting.
View read_view(const Entry& entry) {
  const std::string sql = entry.text();
  return entry.check([&] {
    check_name(entry.name(), "view");
    const std::vector<Statement> statements = parse(sql);
    if (statements.size() != 1 || !std::holds_alternative<SelectStatement>(statements[0]))
      throw bad("must be one SELECT statement");
    return View{.name = entry.name(), .select = std::get<SelectStatement>(statements[0])};
  });
}

toml::table parse_file(const std::filesystem::path& file) {
  std::error_code ignored;
  std::ifstream stream(file, std::ios::binary);
  if (!stream || std::filesystem::is_directory(file, ignored)) {
    throw bad("cannot read {}: {}", file.string(), std::generic_category().message(stream ? EISDIR : errno));
  }
  try {
    return toml::parse(std::string(std::istreambuf_iterator<char>(stream), {}));
  } catch (const toml::parse_error& error) {
    throw bad("{}:{}: {}", file.string(), error.source().begin.line, error.description());
  }
}

bool is_loopback(const std::string& host) {
  constexpr uint32_t loopback_network = 127;
  in_addr address{};
  return host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == loopback_network);
}

}  // namespace

ListenAddress ListenAddress::parse(std::string_view text) {
  std::string_view host = text.substr(0, text.rfind(':'));
  std::string_view port = text.substr(std::min(host.size() + 1, text.size()));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  ListenAddress address{std::string(host == "localhost" ? "127.0.0.1" : host)};
  auto [end, failure] = std::from_chars(port.begin(), port.end(), address.port);
  if (failure != std::errc() || end != port.end()) throw bad(R"("{}" is not an address such as 127.0.0.1:5433)", text);
  if (!is_loopback(address.host)) {
    throw bad(R"("{}" is not a loopback address)", host)
        .with_hint(
            "Tufa asks for no password, so it listens only on 127.0.0.1 or ::1. Reach it through a tunnel or a proxy.");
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
  root.allow_only({"server", "sources", "views"});

  Config config;
  if (std::optional<Entry> server = root.find("server")) read_server(*server, config);
  if (std::optional<Entry> sources = root.find("sources")) {
    for (const Entry& table : sources->children()) {
      table.check([&] { check_source_name(table.name(), config.sources); });
      config.sources.push_back(read_source(table, {.name = table.name(), .base_directory = file.parent_path()}, kinds));
    }
  }
  if (std::optional<Entry> views = root.find("views")) config.views = map_to_vector(views->children(), read_view);
  return config;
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
