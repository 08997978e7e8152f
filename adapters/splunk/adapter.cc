#include "adapters/adapter.h"

#include "adapters/host_list.h"
#include "adapters/splunk/convention.h"
#include "adapters/splunk/rows.h"

namespace tufa {
namespace splunk {
namespace {

class SplunkConnection final : public Connection {
 public:
  SplunkConnection(Client client, const Settings& settings) : client_(std::move(client)), settings_(settings) {}

  std::string server_version() override { return "Splunk " + client_.version(); }

  // This is how its health is checked too, so it asks the server something.
  std::vector<std::string> table_names(const std::string& /*schema*/) override {
    client_.greet();
    return map_to_vector(settings_.tables, [](const auto& entry) { return entry.first; });
  }

  void describe(Table& table) override {
    constexpr double guessed_events = 1e6;
    const DeclaredTable& declared = settings_.tables.at(table.name);
    table.columns = declared.columns;
    table.native = &declared;
    table.rows = declared.rows.value_or(0);
    for (size_t i = 0; !declared.rows && i < declared.indexes.size(); ++i)
      *table.rows += client_.count_events(declared.indexes[i]).value_or(guessed_events);
  }

  StreamPtr read(const ReadRequest& request) override { return read_rows(client_, settings_, request); }
  Wire wire() const override { return client_.http().wire(); }
  std::function<void()> interrupter() override { return client_.http().interrupter(); }

 private:
  Client client_;
  const Settings& settings_;
};

class SplunkAdapter final : public Adapter {
 public:
  explicit SplunkAdapter(const SourceConfig& config)
      : config_(config), settings_(config), hosts_(settings_.url.hosts), convention_(config.name) {}

  const SourceConvention& convention() const override { return convention_; }

  std::unique_ptr<Connection> connect() const override {
    const std::string secret = config_.password().value_or(settings_.url.password);
    return hosts_.connect([&](const Host& host) {
      return std::make_unique<SplunkConnection>(
          Client(HttpClient(host, settings_.tls, "", ""), settings_.url.user, secret), settings_);
    });
  }

 private:
  SourceConfig config_;
  Settings settings_;
  HostList hosts_;
  SplunkConvention convention_;
};

}  // namespace
}  // namespace splunk

AdapterKind splunk_adapter() {
  return {.name = "splunk",
          .description = "Splunk, through its export API",
          .url_schemes = {"splunk"},
          .options = splunk::Settings::keys(),
          .make = [](const SourceConfig& config) { return std::make_unique<splunk::SplunkAdapter>(config); },
          .advice =
              "Check that its url names the management port, usually 8089, and that tls_ca has its certificate's "
              "authority."};
}

}  // namespace tufa
