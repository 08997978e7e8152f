#include "server/grpc/encoding.h"

#include "core/lists.h"
#include "server/engine/session.h"

namespace tufa {
namespace {

constexpr size_t full_message_bytes = size_t{1} << 20;
constexpr int64_t least = std::numeric_limits<int64_t>::min();
constexpr int64_t greatest = std::numeric_limits<int64_t>::max();

struct WireType {
  TypeId id;
  v1::Type type;
};

constexpr auto wire_types = std::to_array<WireType>({
    {TypeId::boolean, v1::TYPE_BOOLEAN},     {TypeId::int2, v1::TYPE_SMALLINT},
    {TypeId::int4, v1::TYPE_INTEGER},        {TypeId::int8, v1::TYPE_BIGINT},
    {TypeId::numeric, v1::TYPE_NUMERIC},     {TypeId::float4, v1::TYPE_REAL},
    {TypeId::float8, v1::TYPE_DOUBLE},       {TypeId::text, v1::TYPE_TEXT},
    {TypeId::varchar, v1::TYPE_VARCHAR},     {TypeId::bpchar, v1::TYPE_CHAR},
    {TypeId::bytea, v1::TYPE_BYTEA},         {TypeId::date, v1::TYPE_DATE},
    {TypeId::timestamp, v1::TYPE_TIMESTAMP}, {TypeId::timestamptz, v1::TYPE_TIMESTAMPTZ},
    {TypeId::interval, v1::TYPE_INTERVAL},   {TypeId::time, v1::TYPE_TIME},
    {TypeId::uuid, v1::TYPE_UUID},           {TypeId::json, v1::TYPE_JSON},
    {TypeId::jsonb, v1::TYPE_JSONB},         {TypeId::anyarray, v1::TYPE_ARRAY},
    {TypeId::record, v1::TYPE_RECORD},
});

bool is_sent_as_text(TypeId type) { return type == TypeId::anyarray || is_array(type) || type == TypeId::record; }

TypeId sent_as(TypeId type) {
  if (type == TypeId::oid) return TypeId::int8;
  return is_sent_as_text(type) || is_catalog_type(type) ? TypeId::text : type;
}

Column as_sent(const Column& column, const TextStyle& style) {
  const TypeId type = column.vector->type();
  if (sent_as(type) == type) return column;
  const Function& cast = *Functions::builtin().find_cast(type, sent_as(type), Coercion::assignment);
  return cast.kernel({{&column, 1}, column.size(), sent_as(type), {style}});
}

template <PointInTime Time>
constexpr int64_t unix_epoch = std::same_as<Time, Date> ? unix_epoch_days : unix_epoch_days* micros_per_day;

template <PointInTime Time>
int64_t since_unix_epoch(Time time) {
  if (!is_finite(time)) return time == infinite_past<Time> ? least : greatest;
  if (ticks(time) >= greatest + unix_epoch<Time>) {
    throw SqlError(sqlstate::datetime_overflow, "timestamp is too late to send over gRPC")
        .with_hint("Cast it to text.");
  }
  return ticks(time) - unix_epoch<Time>;
}

template <class T>
void encode_value(const T& value, bool is_null, v1::ColumnValues& out) {
  if constexpr (std::same_as<T, bool>) {
    out.add_bools(value);
  } else if constexpr (std::integral<T> || std::same_as<T, TimeOfDay> || std::same_as<T, Oid>) {
    out.add_ints(static_cast<int64_t>(value));
  } else if constexpr (std::floating_point<T>) {
    out.add_doubles(value);
  } else if constexpr (PointInTime<T>) {
    out.add_ints(is_null ? 0 : since_unix_epoch(value));
  } else if constexpr (std::same_as<T, Numeric>) {
    out.add_strings(is_null ? "" : value.to_string());
  } else if constexpr (std::same_as<T, Interval>) {
    v1::Interval& interval = *out.add_intervals();
    interval.set_months(value.months);
    interval.set_days(value.days);
    interval.set_microseconds(value.micros);
  } else {
    (std::same_as<T, Bytes> ? out.add_blobs() : out.add_strings())->assign(value);
  }
}

template <class List>
decltype(auto) checked_at(const List& list, int row) {
  if (row >= list.size()) throw SqlError(sqlstate::protocol_violation, "a batch has too few values");
  return list[row];
}

template <class T>
T decode_value(const v1::ColumnValues& in, int row) {
  if constexpr (std::same_as<T, bool>) {
    return checked_at(in.bools(), row);
  } else if constexpr (std::integral<T> || std::same_as<T, TimeOfDay> || std::same_as<T, Oid>) {
    return static_cast<T>(checked_at(in.ints(), row));
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(checked_at(in.doubles(), row));
  } else if constexpr (PointInTime<T>) {
    int64_t count = checked_at(in.ints(), row);
    return count == least      ? infinite_past<T>
           : count == greatest ? infinite_future<T>
                               : static_cast<T>(count + unix_epoch<T>);
  } else if constexpr (std::same_as<T, Numeric>) {
    return Numeric::parse(checked_at(in.strings(), row));
  } else if constexpr (std::same_as<T, Interval>) {
    const v1::Interval& interval = checked_at(in.intervals(), row);
    return {interval.months(), interval.days(), interval.microseconds()};
  } else {
    return T(Text(checked_at(std::same_as<T, Bytes> ? in.blobs() : in.strings(), row)));
  }
}

/// An upper bound on what each row adds to a message.
void add_sizes(const Column& column, std::span<size_t> sizes) {
  constexpr size_t largest_fixed_size = 28;
  with_native_type(column.vector->type(), [&]<class T>(const T&) {
    Reader<T> values(column);
    for (size_t row = 0; row < sizes.size(); ++row) {
      sizes[row] += largest_fixed_size;
      if constexpr (std::same_as<Stored<T>, Text>) sizes[row] += values[row].size();
      if constexpr (std::same_as<T, Numeric>) sizes[row] += 3 * values[row].heap_bytes() + values[row].scale();
    }
  });
}

grpc::StatusCode status_code_of(SqlState state) {
  using enum grpc::StatusCode;
  std::string_view kind = state.error_class();
  if (state == sqlstate::undefined_table) return NOT_FOUND;
  if (state == sqlstate::source_schema_changed) return ABORTED;
  if (state == sqlstate::insufficient_privilege) return PERMISSION_DENIED;
  if (kind == "28") return UNAUTHENTICATED;
  if (kind == "08") return UNAVAILABLE;
  if (kind == "0A") return UNIMPLEMENTED;
  if (kind == "21" || kind == "22" || kind == "42" || kind == "55") return INVALID_ARGUMENT;
  if (kind == "26" || kind == "34" || kind == "3B" || kind == "3D" || kind == "3F") return NOT_FOUND;
  if (kind == "25") return FAILED_PRECONDITION;
  if (kind == "53" || kind == "54") return RESOURCE_EXHAUSTED;
  if (kind == "57") return CANCELLED;
  return kind == "XX" ? INTERNAL : UNKNOWN;
}

/// An error travels in trailers, which clients refuse past 8 kB. Messages can quote input of any length.
std::string shortened(std::string_view text) {
  size_t length = 600;
  if (text.size() <= length) return std::string(text);
  while (is_utf8_continuation(text[length])) --length;
  return std::string(text.substr(0, length)) + "...";
}

}  // namespace

Value decode_parameter(const v1::Parameter& parameter) {
  switch (parameter.value_case()) {
    case v1::Parameter::kBoolValue: return Value::of(parameter.bool_value());
    case v1::Parameter::kIntValue: {
      int64_t number = parameter.int_value();
      return std::in_range<int32_t>(number) ? Value::of(static_cast<int32_t>(number)) : Value::of(number);
    }
    case v1::Parameter::kDoubleValue: return Value::of(parameter.double_value());
    case v1::Parameter::kStringValue:
      check_text(parameter.string_value());
      return Value::of(parameter.string_value(), TypeId::unknown);
    case v1::Parameter::kBytesValue: return Value::of(Bytes(parameter.bytes_value()));
    case v1::Parameter::VALUE_NOT_SET: break;
  }
  return Value::null(TypeId::unknown);
}

v1::Schema encode_schema(std::span<const ResultColumn> columns, const TimeZone& zone) {
  v1::Schema schema;
  schema.set_time_zone(zone.name());
  for (const ResultColumn& column : columns) {
    v1::Column& encoded = *schema.add_columns();
    encoded.set_name(column.name);
    const TypeId id = column.type.id;
    const TypeId kind = is_array(id) ? TypeId::anyarray : is_catalog_type(id) ? sent_as(id) : id;
    encoded.set_type(std::ranges::find(wire_types, kind, &WireType::id)->type);
    encoded.set_type_name(column.type.to_string());
  }
  return schema;
}

std::vector<ResultColumn> decode_schema(const v1::Schema& schema) {
  return map_to_vector(schema.columns(), [](const v1::Column& column) {
    const auto* known = std::ranges::find(wire_types, column.type(), &WireType::type);
    if (known == wire_types.end()) throw not_supported("in this version of the client, type " + column.type_name());
    return ResultColumn{column.name(), is_sent_as_text(known->id) ? TypeId::text : known->id};
  });
}

std::vector<Batch> split_into_messages(Batch batch, const TextStyle& style) {
  for (Column& column : batch.columns) column = as_sent(column, style);
  std::vector<size_t> sizes(batch.rows);
  for (const Column& column : batch.columns) add_sizes(column, sizes);
  std::vector<Batch> parts;
  for (size_t first = 0, end = 0; first < batch.rows; first = end) {
    size_t bytes = sizes[end++];
    while (end < batch.rows && bytes + sizes[end] <= full_message_bytes) bytes += sizes[end++];
    parts.push_back(batch.slice(first, end - first));
  }
  return parts;
}

void encode_batch(const Batch& batch, v1::RowBatch& message) {
  message.set_row_count(batch.rows);
  for (const Column& column : batch.columns) {
    v1::ColumnValues& out = *message.add_columns();
    with_native_type(column.vector->type(), [&]<class T>(const T&) {
      Reader<T> values(column);
      for (size_t row = 0; row < batch.rows; ++row) {
        if (column.vector->has_nulls()) out.add_nulls(column.is_null(row));
        encode_value<T>(values[row], column.is_null(row), out);
      }
    });
  }
}

Batch decode_batch(const v1::RowBatch& message, std::span<const ResultColumn> columns) {
  if (message.row_count() > max_batch_rows) throw SqlError(sqlstate::protocol_violation, "a batch has too many rows");
  std::vector<Vector> vectors;
  for (const ResultColumn& column : columns) {
    const v1::ColumnValues& in = checked_at(message.columns(), static_cast<int>(vectors.size()));
    Vector& out = vectors.emplace_back(column.type.id);
    with_native_type(column.type.id, [&]<class T>(const T&) {
      for (int row = 0; row < static_cast<int>(message.row_count()); ++row) {
        if (row < in.nulls_size() && in.nulls(row)) {
          out.append_null();
        } else {
          out.append(decode_value<T>(in, row));
        }
      }
    });
  }
  return Batch::of(std::move(vectors), message.row_count());
}

v1::Error encode_details(const SqlError& error) {
  v1::Error details;
  details.set_sqlstate(std::string(error.state.code()));
  details.set_message(shortened(error.message));
  details.set_detail(shortened(error.detail));
  details.set_hint(shortened(error.hint));
  return details;
}

grpc::Status encode_error(const SqlError& error, std::string_view sql) {
  v1::Error details = encode_details(error);
  details.set_position(position_in(sql, error));

  v1::ErrorStatus status;
  status.set_code(status_code_of(error.state));
  status.set_message(details.message());
  status.add_details()->PackFrom(details);
  return {status_code_of(error.state), details.message(), status.SerializeAsString()};
}

SqlError decode_error(const grpc::Status& status, std::string_view sql) {
  v1::ErrorStatus envelope;
  v1::Error details;
  if (!envelope.ParseFromString(status.error_details()) || envelope.details().empty() ||
      !envelope.details(0).UnpackTo(&details)) {
    return {sqlstate::connection_failure, "{}", status.error_message()};
  }
  int offset = details.position() > 0 ? static_cast<int>(character_bytes(sql, details.position() - 1)) : -1;
  return SqlError(SqlState(details.sqlstate()), "{}", details.message())
      .with_detail(details.detail())
      .with_hint(details.hint())
      .at(offset);
}

}  // namespace tufa
