#include "adapters/adapter.h"

#include "adapters/kafka/convention.h"
#include "adapters/kafka/rows.h"
#include "adapters/kafka/subscription.h"

namespace tufa {
namespace kafka {
namespace {

class KafkaConnection final : public Connection {
 public:
  explicit KafkaConnection(const Settings& settings)
      : settings_(settings), client_(settings, size_t{8} << 20, std::chrono::milliseconds(5)) {
    client_.greet();
  }

  std::string server_version() override { return "Kafka"; }

  // This is how its health is checked too, so it asks a broker something.
  std::vector<std::string> table_names(const std::string& /*schema*/) override {
    client_.greet();
    return map_to_vector(settings_.tables, [](const auto& entry) { return entry.first; });
  }

  Listing list() override {
    return map_to_vector(settings_.tables, [](const auto& entry) {
      return listed({.name = entry.first, .columns = entry.second.columns});
    });
  }

  void describe(Table& table) override {
    const DeclaredTable& declared = settings_.tables.at(table.name);
    table.columns = declared.columns;
    if (declared.is_stream) table.streaming = {declared.event_time, "_offset"};
    const std::vector<int32_t> partitions = client_.partitions(declared.topic);
    table.native = std::max<size_t>(partitions.size(), 1);
    const Offsets starts = client_.starts(declared.topic, partitions);
    table.rows = 0;
    for (const auto& [partition, end] : client_.ends(declared.topic, partitions))
      *table.rows += static_cast<double>(end - starts.at(partition));
  }

  StreamPtr read(const ReadRequest& request) override {
    const DeclaredTable& table = settings_.tables.at(request.tables[0]->name);
    if (!is_in_snapshot_) ends_.clear();
    if (!ends_.contains(table.topic))
      ends_.emplace(table.topic, client_.ends(table.topic, client_.partitions(table.topic)));
    return read_rows(client_, table, request, ends_.at(table.topic), wire_);
  }

  void begin_snapshot() override {
    ends_.clear();
    is_in_snapshot_ = true;
  }
  void end_snapshot() override { is_in_snapshot_ = false; }
  Wire wire() const override { return wire_; }
  std::function<void()> interrupter() override { return client_.interrupter(); }

 private:
  const Settings& settings_;
  Client client_;
  Wire wire_;
  bool is_in_snapshot_ = false;
  std::map<std::string, Offsets> ends_;  // By topic.
};

class KafkaAdapter final : public Adapter {
 public:
  explicit KafkaAdapter(const SourceConfig& config)
      : settings_(std::make_shared<Settings>(config)), convention_(config.name) {}

  const SourceConvention& convention() const override { return convention_; }
  std::unique_ptr<Connection> connect() const override { return std::make_unique<KafkaConnection>(*settings_); }

  std::shared_ptr<Subscription> subscribe(const StreamRequest& request) const override {
    const size_t others = (*streams_)++;
    std::shared_ptr<void> ticket(nullptr, [streams = streams_](void*) { --*streams; });
    if (others >= settings_->max_streams) {
      throw SqlError(sqlstate::too_many_connections, "it has {} streams already", settings_->max_streams)
          .with_hint("Cancel one, or raise its max_streams.");
    }
    return kafka::subscribe(settings_, request, std::move(ticket));
  }

 private:
  std::shared_ptr<const Settings> settings_;
  KafkaConvention convention_;
  std::shared_ptr<std::atomic<size_t>> streams_ = std::make_shared<std::atomic<size_t>>();
};

}  // namespace
}  // namespace kafka

AdapterKind kafka_adapter() {
  return {.name = "kafka",
          .description = "Kafka topics of JSON messages, as tables and as streams",
          .url_schemes = {"kafka"},
          .options = kafka::Settings::keys(),
          .make = [](const SourceConfig& config) { return std::make_unique<kafka::KafkaAdapter>(config); },
          .advice =
              "Check that its url names a broker, and that the addresses which the brokers advertise can be reached "
              "from here."};
}

}  // namespace tufa
