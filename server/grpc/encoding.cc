#include "server/grpc/encoding.h"

#include "core/lists.h"
#include "server/engine/session.h"
#include "server/grpc/row_batches.h"

namespace tufa {
namespace {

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
  if (kind == "25" || kind == "F0") return FAILED_PRECONDITION;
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
    const TypeId kind = is_array(id)                                    ? TypeId::anyarray
                        : is_catalog_type(id) || id == TypeId::geometry ? sent_as(id)
                                                                        : id;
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

v1::Progress encode_progress(const QueryProgress& progress) {
  v1::Progress encoded;
  encoded.set_query_id(progress.id);
  encoded.set_elapsed_microseconds(progress.elapsed.count());
  encoded.set_rows(progress.rows);
  encoded.set_source_rows(progress.source_rows);
  encoded.set_source_bytes(progress.source_bytes);
  return encoded;
}

QueryProgress decode_progress(const v1::Progress& progress) {
  return {progress.query_id(), std::chrono::microseconds(progress.elapsed_microseconds()), progress.rows(),
          progress.source_rows(), progress.source_bytes()};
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
