#include "adapters/kafka/decoder.h"

#include <charconv>

#include "core/datum.h"
#include "core/geometry/geojson.h"
#include "core/geometry/wkb.h"
#include "core/text_format.h"

namespace tufa::kafka {
namespace {

using Kind = JsonValue::Kind;

constexpr int64_t nanos_per_micro = 1000;

std::string_view bytes_of(const void* bytes, size_t size) { return {static_cast<const char*>(bytes), size}; }

/// Confluent's serializers put a zero and the number of a schema first.
std::string_view json_in(const rd_kafka_message_t& message) {
  constexpr size_t prefix = 5;
  const std::string_view bytes = bytes_of(message.payload, message.len);
  return bytes.size() > prefix && bytes[0] == '\0' && bytes[prefix] == '{' ? bytes.substr(prefix) : bytes;
}

/// What a string holds, if that is how it is written.
std::optional<std::string_view> plain_string(JsonValue value) {
  const std::string_view text = value.text();
  if (!text.starts_with('"') || text.find('\\') != std::string_view::npos) return std::nullopt;
  return text.substr(1, text.size() - 2);
}

TimestampTz since_1970(Int128 micros) { return checked_timestamptz(micros + Int128{unix_epoch_days} * micros_per_day); }

TimestampTz from_ticks(std::string_view number, int64_t nanos_per_tick) {
  int64_t whole = 0;
  if (const auto [end, problem] = std::from_chars(number.begin(), number.end(), whole);
      end == number.end() && problem == std::errc()) {
    return since_1970(nanos_per_tick == 1 ? floor_divide(whole, nanos_per_micro)
                                          : Int128{whole} * (nanos_per_tick / nanos_per_micro));
  }
  const Numeric micros = Numeric::parse(number) * Numeric(nanos_per_tick) * Numeric::parse("0.001");
  return since_1970(micros.to_int64().value_or(INT64_MIN));
}

}  // namespace

Decoder::Decoder(const DeclaredTable& table, const std::vector<std::string>& wanted, bool needs_event_time)
    : table_(table), wanted_count_(wanted.size()) {
  for (const std::string& name : wanted) add_column(name);
  if (!table.event_time.empty() && (needs_event_time || table.skips_malformed))
    event_time_ = add_column(table.event_time);
  for (const TableColumn& column : table.columns) {
    if (table.skips_malformed && !column.is_hidden) add_column(column.name);
  }
  fields_.resize(columns_.size());
}

size_t Decoder::add_column(const std::string& name) {
  const TableColumn& column = *std::ranges::find(table_.columns, name, &TableColumn::name);
  const size_t position = std::ranges::find(columns_, &column) - columns_.begin();
  if (position < columns_.size()) return position;
  columns_.push_back(&column);
  places_.push_back(place_of(column));
  values_.emplace_back(column.type.id);
  return position;
}

std::optional<SqlError> Decoder::add(const rd_kafka_message_t& message) {
  std::optional<size_t> column;
  bytes_ += message.len + message.key_len;
  ++rows_;
  try {
    std::ranges::fill(fields_, std::nullopt);
    if (message.payload != nullptr) find_fields(json_in(message));
    for (column = 0; *column < columns_.size(); ++*column) append(*column, message);
    column = event_time_;
    if (event_time_ && (values_[*column].is_null(rows_ - 1) || !is_finite(TimestampTz{event_time()})))
      throw SqlError(sqlstate::null_value_not_allowed, "an event time cannot be null or infinite");
  } catch (SqlError& error) {
    for (Vector& values : values_) {
      if (values.size() < rows_) values.append_null();
    }
    const bool is_checked_by_all = !column || !columns_[*column]->is_hidden || column == event_time_;
    if (table_.skips_malformed && is_checked_by_all) return fault(std::move(error), message, column);
    throw fault(std::move(error), message, column)
        .with_hint(is_checked_by_all ? R"(With on_malformed = "skip", such messages are counted and left out.)" : "");
  }
  kept_.push_back(rows_ - 1);
  return std::nullopt;
}

// It tells nothing of a column that was not asked for, since its user may not be granted that.
SqlError Decoder::fault(SqlError error, const rd_kafka_message_t& message, std::optional<size_t> column) const {
  const std::string reason = !column ? error.message
                             : *column < wanted_count_
                                 ? fmt::format(R"(column "{}": {})", columns_[*column]->name, error.message)
                                 : "a column that the query does not read has a bad value";
  return {error.state.error_class() == "22" ? error.state : sqlstate::data_exception, "{} is malformed: {}",
          name_of(message), reason};
}

void Decoder::find_fields(std::string_view text) {
  check_text(text);
  if (JsonValue::parse(text, parts_).kind() != Kind::object)
    throw SqlError(sqlstate::data_exception, "it is not a JSON object");
  for (size_t i = 0; i < parts_.size(); i += 2) {
    const std::optional<std::string_view> plain = plain_string(parts_[i]);
    const std::string unescaped = plain ? "" : *parts_[i].as_text();
    const std::string_view key = plain.value_or(unescaped);
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column]->name == key) fields_[column] = parts_[i + 1];
    }
  }
}

void Decoder::append(size_t column, const rd_kafka_message_t& message) {
  Vector& out = values_[column];
  switch (places_[column]) {
    case Place::field: return fields_[column] ? append_field(*fields_[column], out) : out.append_null();
    case Place::partition: return out.append(message.partition);
    case Place::offset: return out.append(message.offset);
    case Place::timestamp: {
      const int64_t millis = rd_kafka_message_timestamp(&message, nullptr);
      return millis < 0 ? out.append_null() : out.append(since_1970(Int128{millis} * 1000));
    }
    case Place::key:
      if (message.key == nullptr) return out.append_null();
      if (out.type() == TypeId::text) check_text(bytes_of(message.key, message.key_len));
      return out.append(bytes_of(message.key, message.key_len));
    case Place::value:
      return message.payload != nullptr ? out.append(JsonValue(json_in(message)).canonical()) : out.append_null();
  }
}

// As (message ->> 'name')::type would, in UTC. It goes further only where that would fail.
void Decoder::append_field(JsonValue value, Vector& out) const {
  static const Environment utc;
  const TypeId type = out.type();
  const Kind kind = value.kind();
  if (kind == Kind::null) return out.append_null();
  if (kind == Kind::number && (type == TypeId::timestamp || type == TypeId::timestamptz))
    return out.append(from_ticks(value.text(), table_.nanos_per_tick));
  if (kind == Kind::object && type == TypeId::geometry)
    return out.append(geometry::pack(geometry::read_geojson(value.text(), geometry::longitude_and_latitude)));
  if (kind == Kind::array && is_array(type)) {
    Vector items(element_of(type));
    const std::vector<Datum> datums = map_to_vector(value.elements(), [&](JsonValue each) {
      append_field(each, items);
      return Datum::at(items, items.size() - 1);
    });
    return out.append(ArrayValue::of(items.type(), datums).pack());
  }
  if (kind != Kind::string || type == TypeId::json || type == TypeId::jsonb) return parse_into(out, value.text(), utc);
  const std::optional<std::string_view> plain = plain_string(value);
  plain ? parse_into(out, *plain, utc) : parse_into(out, *value.as_text(), utc);
}

bool Decoder::is_full() const {
  constexpr size_t most_bytes = size_t{1} << 20;
  return rows_ == max_batch_rows || bytes_ >= most_bytes;
}

std::optional<Batch> Decoder::take() {
  if (rows_ == 0) return std::nullopt;
  std::vector<Vector> vectors = std::exchange(
      values_, map_to_vector(columns_, [&](const TableColumn* column) { return Vector(column->type.id, rows_); }));
  vectors.erase(vectors.begin() + static_cast<ptrdiff_t>(wanted_count_), vectors.end());
  const Batch all = Batch::of(std::move(vectors), std::exchange(rows_, 0));
  bytes_ = 0;
  const Selection kept(std::exchange(kept_, {}));
  if (kept.empty()) return std::nullopt;
  return kept.size() == all.rows ? all : all.select(kept);
}

std::string name_of(const rd_kafka_message_t& message) {
  return fmt::format(R"(the message at offset {} of partition {} of topic "{}")", message.offset, message.partition,
                     rd_kafka_topic_name(message.rkt));
}

}  // namespace tufa::kafka
