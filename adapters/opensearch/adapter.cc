#include "adapters/adapter.h"

#include <set>

#include "adapters/host_list.h"
#include "adapters/opensearch/catalog.h"
#include "adapters/opensearch/convention.h"
#include "adapters/opensearch/rows.h"
#include "adapters/opensearch/search.h"

namespace tufa {
namespace opensearch {
namespace {

std::vector<std::string> url_keys() { return concatenated(ClientTls::keys, {"arrays", "page_size", "paging"}); }

struct Settings {
  explicit Settings(const SourceConfig& config)
      : url(Url::parse(config.url, usual_port, "opensearch://user:password@host:port,host:port")) {
    // Fields such as @tags are common, and what follows would be taken for the host.
    if ((url.user + url.password).find("arrays=") != std::string::npos) url.fail("has an @ in its options");
    const Option options = all_options(config.options, url.options, url_keys());
    tls = ClientTls::from(options, config.base_directory);
    for (const std::filesystem::path& part : std::filesystem::path(url.path).relative_path())
      prefix += part.empty() ? "" : "/" + percent_encoded(part.string());
    if (const Option* option = options.find("arrays")) arrays = option->texts();
    if (const Option* option = options.find("page_size")) page_size = option->integer(1, page_size);
    if (const Option* option = options.find("paging")) scrolls = option->choice({"auto", "scroll"}) == 1;
    if (const Option* option = options.find("tables"))
      std::ranges::for_each(option->entries(), [&](const Option& each) { declare(each); });
  }

  void declare(const Option& table) {
    table.allow_only({"index", "arrays"});
    TableSettings own = of(table.name);
    if (const Option* index = table.find("index")) own.index = percent_encoded(join(index->texts(), ","));
    if (own.index.empty()) table.fail("names no index");
    if (const Option* more = table.find("arrays")) append_all(own.arrays, more->texts());
    declared[table.name] = own;
  }

  TableSettings of(const std::string& table) const {
    return declared.contains(table) ? declared.at(table) : TableSettings{percent_encoded(table), arrays};
  }

  static constexpr uint16_t usual_port = 9200;

  Url url;
  std::string prefix;
  ClientTls tls;
  std::vector<std::string> arrays;
  int64_t page_size = 10'000;
  bool scrolls = false;
  std::map<std::string, TableSettings> declared;
};

class OpenSearchConnection final : public Connection {
 public:
  OpenSearchConnection(HttpClient http, const Settings& settings)
      : client_(std::move(http), settings.prefix, !settings.scrolls), settings_(settings) {}

  std::string server_version() override { return client_.version(); }

  // A user who may read only some indexes may not be let to list any.
  std::vector<std::string> table_names(const std::string& /*schema*/) override {
    std::set<std::string> names;
    for (const auto& [name, table] : settings_.declared) names.insert(name);
    try {
      for (const std::string& name : list_indexes(client_)) names.insert(name);
    } catch (const Forbidden&) {
      if (names.empty()) throw;
    }
    return {names.begin(), names.end()};
  }

  void describe(Table& table) override {
    describe_columns(client_, settings_.of(table.name), table);
    measure_table(client_, table);
  }

  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    return map_to_vector(tables, [&](const TablePtr& table) { return version_of(client_, settings_.of(table->name)); });
  }

  Listing list() override {
    return map_to_vector(table_names(""), [&](const std::string& name) {
      Table table{.name = name};
      try {
        describe_columns(client_, settings_.of(name), table);
      } catch (const SqlError& error) {
        if (error.state.error_class() != sqlstate::source_error.error_class()) throw;  // It is forbidden, or gone.
      }
      return listed(table);
    });
  }

  StreamPtr read(const ReadRequest& request) override {
    client_.set_label(request.label);
    const bool groups = std::any_cast<const Search&>(request.native).group_keys.has_value();
    return groups ? read_groups(client_, request) : read_documents(client_, request);
  }

  Wire wire() const override { return client_.http().wire(); }
  void begin_snapshot() override { client_.begin_snapshot(); }
  void end_snapshot() override { client_.end_snapshot(); }
  std::function<void()> interrupter() override { return client_.http().interrupter(); }

 private:
  Client client_;
  const Settings& settings_;
};

class OpenSearchAdapter final : public Adapter {
 public:
  explicit OpenSearchAdapter(const SourceConfig& config)
      : config_(config),
        settings_(config),
        hosts_(settings_.url.hosts),
        convention_(config.name, settings_.page_size) {}

  const SourceConvention& convention() const override { return convention_; }

  std::unique_ptr<Connection> connect() const override {
    const std::string password = config_.password().value_or(settings_.url.password);
    return hosts_.connect([&](const Host& host) {
      return std::make_unique<OpenSearchConnection>(HttpClient(host, settings_.tls, settings_.url.user, password),
                                                    settings_);
    });
  }

 private:
  SourceConfig config_;
  Settings settings_;
  HostList hosts_;
  OpenSearchConvention convention_;
};

}  // namespace
}  // namespace opensearch

AdapterKind opensearch_adapter() {
  return {.name = "opensearch",
          .description = "OpenSearch and Elasticsearch, through the search API",
          .url_schemes = {"opensearch", "elasticsearch"},
          .options = concatenated(opensearch::url_keys(), {"tables"}),
          .make = [](const SourceConfig& config) { return std::make_unique<opensearch::OpenSearchAdapter>(config); },
          .advice = R"(Check the hosts and ports in its url. For a server with HTTPS, set tls = "verify".)"};
}

}  // namespace tufa
