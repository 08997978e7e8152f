#include "adapters/cassandra/types.h"

#include "core/types/text.h"

namespace tufa::cassandra {
namespace {

using enum CqlKind;

struct Scalar {
  CqlKind kind;
  std::string_view java_class;
  TypeId sql_type;
  size_t size_in_vector = 0;
};

constexpr auto scalars = std::to_array<Scalar>({
    {ascii, "AsciiType", TypeId::text},           {bigint, "LongType", TypeId::int8, 8},
    {blob, "BytesType", TypeId::bytea},           {boolean, "BooleanType", TypeId::boolean, 1},
    {counter, "CounterColumnType", TypeId::int8}, {date, "SimpleDateType", TypeId::date},
    {decimal, "DecimalType", TypeId::numeric},    {duration, "DurationType", TypeId::interval},
    {float4, "FloatType", TypeId::float4, 4},     {float8, "DoubleType", TypeId::float8, 8},
    {inet, "InetAddressType", TypeId::text},      {int4, "Int32Type", TypeId::int4, 4},
    {smallint, "ShortType", TypeId::int2},        {text, "UTF8Type", TypeId::text},
    {CqlKind::time, "TimeType", TypeId::time},    {timestamp, "TimestampType", TypeId::timestamptz, 8},
    {timeuuid, "TimeUUIDType", TypeId::uuid, 16}, {tinyint, "ByteType", TypeId::int2},
    {uuid, "UUIDType", TypeId::uuid, 16},         {varint, "IntegerType", TypeId::numeric},
});

const Scalar* find_scalar(CqlKind kind) {
  const auto* found = std::ranges::find(scalars, kind, &Scalar::kind);
  return found != scalars.end() ? found : nullptr;
}

// The types that are newer than the protocol's version come by the names of their classes.
CqlType from_class(std::string_view name) {
  constexpr std::string_view package = "org.apache.cassandra.db.marshal.";
  constexpr std::string_view vector_class = "VectorType(";
  if (!name.starts_with(package)) return {};
  name.remove_prefix(package.size());
  if (name.starts_with(vector_class) && name.rfind(vector_class) == 0) {
    name.remove_prefix(vector_class.size());
    const CqlType element = from_class(trim_space(name.substr(0, name.find(','))));
    return find_scalar(element.kind) != nullptr ? CqlType{vector, {element}} : CqlType();
  }
  const auto* found = std::ranges::find(scalars, name, &Scalar::java_class);
  return {found != scalars.end() ? found->kind : custom};
}

}  // namespace

CqlType CqlType::read(BigEndianReader& in, int depth) {
  constexpr int most_depth = 100;
  if (depth > most_depth) throw SqlError(sqlstate::source_error, "a type is nested too deeply");
  CqlType type{static_cast<CqlKind>(in.read<uint16_t>())};
  if (type.kind == custom) return from_class(read_short_string(in));
  if (type.kind == user_type) {
    read_short_string(in);  // Its keyspace,
    read_short_string(in);  // and its name.
  }
  const size_t parts = type.kind == user_type || type.kind == tuple ? in.read<uint16_t>()
                       : type.kind == map                           ? 2
                       : type.kind == list || type.kind == set      ? 1
                                                                    : 0;
  if (parts == 0 && find_scalar(type.kind) == nullptr) return {};
  while (type.parts.size() < parts) {
    if (type.kind == user_type) type.field_names.emplace_back(read_short_string(in));
    type.parts.push_back(read(in, depth + 1));
  }
  return type;
}

TypeId CqlType::sql_type() const {
  if (const Scalar* scalar = find_scalar(kind)) return scalar->sql_type;
  if (is_sequence()) return array_of(parts[0].parts.empty() ? parts[0].sql_type() : TypeId::jsonb);
  return kind == custom ? TypeId::bytea : TypeId::jsonb;
}

std::optional<size_t> CqlType::size_in_vector() const {
  const size_t size = find_scalar(kind)->size_in_vector;
  return size > 0 ? std::optional(size) : std::nullopt;
}

}  // namespace tufa::cassandra
