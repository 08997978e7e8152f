#include "adapters/kafka/settings.h"

namespace tufa::kafka {
namespace {

const std::vector<TableColumn>& own_columns() {
  static const std::vector<TableColumn> all{
      {.name = "_partition", .type = TypeId::int4, .nullable = false, .native = Place::partition},
      {.name = "_offset", .type = TypeId::int8, .nullable = false, .native = Place::offset},
      {.name = "_timestamp", .type = TypeId::timestamptz, .native = Place::timestamp, .is_hidden = true},
      {.name = "_key", .type = TypeId::text, .native = Place::key, .is_hidden = true},
      {.name = "_value", .type = TypeId::jsonb, .native = Place::value, .is_hidden = true},
  };
  return all;
}

TableColumn read_column(const Option& option) {
  const Type type = option.sql_type();
  const TypeId element = element_of(type.id);
  if (element == TypeId::unknown || element == TypeId::bpchar || element >= TypeId::record || type.has_modifier())
    option.fail(fmt::format("a field cannot be of type {}", type.to_string()), "No type here may have a size.");
  const auto own = std::ranges::find(own_columns(), option.name, &TableColumn::name);
  if (own == own_columns().end()) return {.name = option.name, .type = type, .native = Place::field};
  if (type != own->type && (place_of(*own) != Place::key || type.id != TypeId::bytea))
    option.fail(fmt::format("must be {}", own->type.to_string()));
  return {.name = own->name, .type = type, .nullable = own->nullable, .native = own->native};
}

void read_time(const Option& option, DeclaredTable& table) {
  if (const Option* unit = option.find("time_unit"))
    table.nanos_per_tick = std::array{1'000'000'000, 1'000'000, 1000, 1}.at(unit->choice({"s", "ms", "us", "ns"}));
  const Option* event_time = option.find("event_time");
  for (const char* key : {"lateness", "idle_timeout", "on_late"}) {
    if (event_time == nullptr && option.find(key) != nullptr)
      option.find(key)->fail("means nothing without an event_time");
  }
  if (event_time == nullptr) return;
  table.event_time = event_time->text();
  const auto column = std::ranges::find(table.columns, table.event_time, &TableColumn::name);
  if (column == table.columns.end() || (column->type.id != TypeId::timestamp && column->type.id != TypeId::timestamptz))
    event_time->fail("must name a column of type timestamptz or timestamp",
                     "_timestamp is the time that Kafka has for a message.");
  if (const Option* lateness = option.find("lateness")) table.lateness = lateness->time();
  if (const Option* timeout = option.find("idle_timeout")) table.idle_timeout = timeout->time();
}

DeclaredTable read_table(const Option& option) {
  option.allow_only(
      {"topic", "columns", "stream", "event_time", "lateness", "idle_timeout", "on_late", "on_malformed", "time_unit"});
  const Option* columns = option.find("columns");
  if (columns == nullptr || columns->entries().empty())
    option.fail("has no columns", R"(Declare them, as in columns = { at = "timestamptz", amount = "numeric" }.)");
  const Option* topic = option.find("topic");
  DeclaredTable table{topic != nullptr ? topic->text() : option.name, map_to_vector(columns->entries(), read_column)};
  auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || contains(std::string_view("._-"), c); };
  if (table.topic.empty() || !std::ranges::all_of(table.topic, is_allowed))
    (topic != nullptr ? *topic : option).fail("is no topic's name", "That has only letters, digits, points, _ and -.");
  for (const TableColumn& own : own_columns()) {
    if (columns->find(own.name) == nullptr) table.columns.push_back(own);
  }
  if (const Option* stream = option.find("stream")) table.is_stream = stream->flag();
  auto skips = [&](std::string_view key) {
    return option.find(key) != nullptr && option.find(key)->choice({"stop", "skip"}) == 1;
  };
  table.skips_late = skips("on_late");
  table.skips_malformed = skips("on_malformed");
  read_time(option, table);
  return table;
}

std::vector<std::string> url_keys() {
  return concatenated(ClientTls::keys, {"sasl_mechanism", "max_streams", "outage_timeout"});
}

}  // namespace

std::vector<std::string> Settings::keys() { return concatenated(url_keys(), {"tables"}); }

Settings::Settings(const SourceConfig& config) : config(config) {
  constexpr uint16_t usual_port = 9092;
  url = Url::parse(config.url, usual_port, "kafka://user:password@host:port,host:port");
  if (!url.path.empty()) url.fail("has a path");
  const Option options = all_options(config.options, url.options, url_keys());
  tls = ClientTls::from(options, config.base_directory);
  if (const Option* option = options.find("sasl_mechanism")) {
    const std::vector<std::string> mechanisms{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    sasl_mechanism = mechanisms[option->choice(mechanisms)];
  }
  if (const Option* option = options.find("max_streams")) max_streams = option->integer(0, 10'000);
  if (const Option* option = options.find("outage_timeout")) outage_timeout = option->time();
  if (const Option* option = options.find("tables")) {
    for (const Option& table : option->entries()) tables.emplace(table.name, read_table(table));
  }
}

}  // namespace tufa::kafka
