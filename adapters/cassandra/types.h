#pragma once

#include <vector>

#include "core/big_endian.h"
#include "core/type.h"

namespace tufa::cassandra {

/// By the protocol's numbers.
enum class CqlKind : uint16_t {
  custom = 0,
  ascii,
  bigint,
  blob,
  boolean,
  counter,
  decimal,
  float8,
  float4,
  int4,
  timestamp = 11,
  uuid,
  text,
  varint,
  timeuuid,
  inet,
  date,
  time,
  smallint,
  tinyint,
  duration,
  list = 32,
  map,
  set,
  user_type = 48,
  tuple,
  vector = 0xffff,  // It comes as a custom type.
};

struct CqlType {
  /// From the description of a result.
  static CqlType read(BigEndianReader& in, int depth = 0);

  bool is_sequence() const { return kind == CqlKind::list || kind == CqlKind::set || kind == CqlKind::vector; }
  TypeId sql_type() const;
  /// Nothing where a vector gives each element's length.
  std::optional<size_t> size_in_vector() const;

  CqlKind kind = CqlKind::custom;
  std::vector<CqlType> parts;
  std::vector<std::string> field_names;  // Of a user type.
};

/// One that has its length in two bytes.
inline std::string_view read_short_string(BigEndianReader& in) { return in.take(in.read<uint16_t>()); }
/// Those that have their length in four. Nothing for NULL.
inline std::optional<std::string_view> read_bytes(BigEndianReader& in) {
  const auto length = in.read<int32_t>();
  return length < 0 ? std::nullopt : std::optional(in.take(length));
}

}  // namespace tufa::cassandra
