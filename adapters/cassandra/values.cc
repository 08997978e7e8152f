#include "adapters/cassandra/values.h"

#include <arpa/inet.h>

#include "core/datum.h"
#include "core/lists.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"

namespace tufa::cassandra {
namespace {

using enum CqlKind;
using Cell = std::optional<std::string_view>;

/// From two's complement.
Numeric read_varint(std::string_view bytes, int32_t scale) {
  constexpr size_t step = 7;
  constexpr int32_t usual_scales = 1000;
  auto add_bytes = [](int64_t number, std::string_view more) {
    for (const char byte : more) number = number * 256 + static_cast<uint8_t>(byte);
    return number;
  };
  const int64_t first = add_bytes(!bytes.empty() && static_cast<int8_t>(bytes[0]) < 0 ? -1 : 0, bytes.substr(0, step));
  if (bytes.size() <= step && scale >= 0 && scale <= usual_scales) return Numeric(first, scale);
  Numeric whole(first);
  for (size_t done = step; done < bytes.size(); done += step) {
    const std::string_view more = bytes.substr(done, step);
    whole = whole * Numeric(int64_t{1} << (8 * more.size())) + Numeric(add_bytes(0, more));
  }
  return Numeric::parse(fmt::format("{}e{}", whole.to_string(), -int64_t{scale}));
}

/// The ones that its first byte starts with count the bytes that follow.
uint64_t read_unsigned_vint(BigEndianReader& in) {
  const auto first = in.read<uint8_t>();
  const int more = std::countl_one(first);
  uint64_t number = first & (0xffU >> more);
  for (int i = 0; i < more; ++i) number = number << 8 | in.read<uint8_t>();
  return number;
}

int64_t read_signed_vint(BigEndianReader& in) {
  const uint64_t zigzag = read_unsigned_vint(in);
  return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
}

/// A half goes to the even one, as when PostgreSQL reads a time.
int64_t to_micros(int64_t nanos) {
  constexpr int64_t nanos_per_micro = 1000;
  const int64_t below = floor_divide(nanos, nanos_per_micro);
  const int64_t left = (nanos % nanos_per_micro + nanos_per_micro) % nanos_per_micro;
  return below + (2 * left + (below & 1) > nanos_per_micro ? 1 : 0);
}

Interval read_duration(BigEndianReader& in) {
  const int64_t months = read_signed_vint(in);
  const int64_t days = read_signed_vint(in);
  return checked_interval(months, days, to_micros(read_signed_vint(in)));
}

/// Of a map, its keys and values in turn. A user type may lack the fields that were added since it was written.
std::vector<Cell> parts_of(const CqlType& type, std::string_view bytes) {
  BigEndianReader in(bytes);
  std::vector<Cell> parts;
  if (type.kind == list || type.kind == set || type.kind == map) in.read<int32_t>();
  while (!in.done()) {
    const std::optional<size_t> size = type.kind == vector ? type.parts[0].size_in_vector() : std::nullopt;
    parts.push_back(type.kind == vector ? in.take(size ? *size : read_unsigned_vint(in)) : read_bytes(in));
  }
  if (type.kind == user_type || type.kind == tuple) parts.resize(type.parts.size());
  return parts;
}

// As to_jsonb would have it in UTC.
std::string scalar_as_json(const CqlType& type, Cell bytes) {
  Vector one(type.sql_type());
  append_value(type, bytes, one);
  if (one.is_null(0)) return "null";
  std::string printed = Datum::at(one, 0).to_string({});
  if (type.kind == boolean) return printed == "t" ? "true" : "false";
  if (info(one.type()).category == TypeCategory::number && is_digit(printed.back()))
    return Numeric::parse(printed).to_string();
  if (type.kind == timestamp) {
    printed[printed.find(' ')] = 'T';
    printed.insert(printed.find("+00") + 3, ":00");
  }
  return json_string(printed);
}

std::string as_json(const CqlType& type, Cell bytes) {
  if (type.parts.empty() || !bytes) return scalar_as_json(type, bytes);
  const std::vector<Cell> parts = parts_of(type, *bytes);
  std::vector<std::string> values;
  values.reserve(parts.size());
  for (const Cell part : parts) values.push_back(as_json(type.parts[values.size() % type.parts.size()], part));
  JsonFields fields;
  for (size_t i = 0; i < type.field_names.size(); ++i) fields.emplace_back(type.field_names[i], values[i]);
  for (size_t i = 0; type.kind == map && i + 1 < values.size(); i += 2)
    fields.emplace_back(JsonValue(values[i]).as_text().value_or(""), values[i + 1]);
  return type.kind == map || type.kind == user_type ? canonical_object(std::move(fields)) : canonical_array(values);
}

std::string as_array(const CqlType& type, std::string_view bytes) {
  const CqlType& element = type.parts[0];
  Vector items(element_of(type.sql_type()));
  std::vector<Datum> datums;
  for (const Cell part : parts_of(type, bytes)) {
    element.is_sequence() && part ? items.append(as_json(element, part)) : append_value(element, part, items);
    datums.push_back(Datum::at(items, datums.size()));
  }
  return ArrayValue::of(items.type(), std::move(datums)).pack();
}

}  // namespace

bool is_blank(const CqlType& type, std::string_view bytes) {
  return bytes.empty() && type.kind != ascii && type.kind != text && type.kind != blob && type.kind != custom;
}

void append_value(const CqlType& type, Cell bytes, Vector& out) {
  constexpr int64_t unix_epoch_date = int64_t{1} << 31;
  if (!bytes || is_blank(type, *bytes)) return out.append_null();
  BigEndianReader in(*bytes);
  switch (type.kind) {
    case ascii:
    case text: check_text(*bytes); [[fallthrough]];
    case blob:
    case custom: return out.append(*bytes);
    case boolean: return out.append(in.read<uint8_t>() != 0);
    case tinyint: return out.append(int16_t{in.read<int8_t>()});
    case smallint: return out.append(in.read<int16_t>());
    case int4: return out.append(in.read<int32_t>());
    case bigint:
    case counter: return out.append(in.read<int64_t>());
    case float4: return out.append(in.read<float>());
    case float8: return out.append(in.read<double>());
    case varint: return out.append(read_varint(*bytes, 0));
    case decimal: {
      const auto scale = in.read<int32_t>();
      return out.append(read_varint(in.take_rest(), scale));
    }
    case date: return out.append(checked_date(in.read<uint32_t>() - unix_epoch_date + unix_epoch_days));
    case CqlKind::time: return out.append(static_cast<TimeOfDay>(to_micros(in.read<int64_t>())));
    case timestamp:
      return out.append(
          checked_timestamptz(Int128{in.read<int64_t>()} * 1000 + Int128{unix_epoch_days} * micros_per_day));
    case duration: return out.append(read_duration(in));
    case uuid:
    case timeuuid: return out.append(parse_uuid(to_hex(*bytes)));
    case inet: return out.append(inet_text(*bytes));
    case list:
    case set:
    case vector: return out.append(as_array(type, *bytes));
    case map:
    case user_type:
    case tuple: return out.append(as_json(type, bytes));
  }
}

std::string inet_text(std::string_view bytes) {
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr))
    throw SqlError(sqlstate::invalid_binary_representation, "an inet has {} bytes", bytes.size());
  std::array<char, INET6_ADDRSTRLEN> printed{};
  return inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), printed.data(), printed.size());
}

}  // namespace tufa::cassandra
