#include "core/text_format.h"

#include "core/error.h"
#include "core/types/composite_text.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"

namespace tufa {
namespace {

template <class T>
void write_text(std::string& out, const Vector& vector, size_t index, const TimeZone& zone) {
  const T& value = vector.get<T>(index);
  if constexpr (std::same_as<T, bool>) {
    out += value ? 't' : 'f';
  } else if constexpr (std::integral<T>) {
    append_integer(out, value);
  } else if constexpr (std::floating_point<T>) {
    append_float(out, value);
  } else if constexpr (std::same_as<T, Numeric>) {
    value.append_to(out);
  } else if constexpr (std::same_as<T, Bytes>) {
    out.append("\\x").append(to_hex(value));
  } else if constexpr (std::same_as<T, PackedArray>) {
    append_text(out, ArrayValue::unpack(value), zone);
  } else if constexpr (std::same_as<T, PackedRecord>) {
    append_text(out, Record::unpack(value), zone);
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    out += Text(value);
  } else if constexpr (std::same_as<T, TimestampTz>) {
    append_text(out, value, zone);
  } else {
    append_text(out, value);
  }
}

}  // namespace

TextWriter text_writer(TypeId type) {
  return with_native_type(type, []<class T>(const T&) -> TextWriter { return write_text<T>; });
}

void parse_into(Vector& out, std::string_view text, const Environment& environment, int32_t modifier) {
  switch (out.type()) {
    case TypeId::boolean: return out.append(parse_bool(text));
    case TypeId::int2: return out.append(parse_number<int16_t>(text));
    case TypeId::int4: return out.append(parse_number<int32_t>(text));
    case TypeId::int8: return out.append(parse_number<int64_t>(text));
    case TypeId::numeric: return out.append(Numeric::parse(text));
    case TypeId::float4: return out.append(parse_number<float>(text));
    case TypeId::float8: return out.append(parse_number<double>(text));
    case TypeId::bytea: return out.append(parse_bytea(text));
    case TypeId::date: return out.append(parse_date(text, environment));
    case TypeId::timestamp: return out.append(parse_timestamp(text, environment));
    case TypeId::timestamptz: return out.append(parse_timestamptz(text, environment));
    case TypeId::interval: return out.append(parse_interval(text, IntervalQualifier::from_modifier(modifier)));
    case TypeId::time: return out.append(parse_time(text, environment));
    case TypeId::uuid: return out.append(parse_uuid(text));
    case TypeId::json: JsonValue::parse(text); return out.append(text);
    case TypeId::jsonb: return out.append(JsonValue::parse(text).canonical());
    case TypeId::record: throw not_supported("a record as a literal");
    default: break;
  }
  if (!is_array(out.type())) return out.append(text);
  out.append(parse_array(text, {element_of(out.type()), modifier}, environment).pack());
}

}  // namespace tufa
