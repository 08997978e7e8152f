#include "core/text_format.h"

#include "core/error.h"
#include "core/geometry/wkt.h"
#include "core/lists.h"
#include "core/types/composite_text.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"

namespace tufa {
namespace {

void append_escaped(std::string& out, std::string_view bytes) {
  for (char c : bytes) {
    if (c >= ' ' && c <= '~') {
      out.append(c == '\\' ? 2 : 1, c);
    } else {
      out += fmt::format("\\{:03o}", static_cast<uint8_t>(c));
    }
  }
}

template <class T>
void write_text(std::string& out, const Vector& vector, size_t index, const TextStyle& style) {
  const T& value = vector.get<T>(index);
  if constexpr (std::same_as<T, bool>) {
    out += value ? 't' : 'f';
  } else if constexpr (std::integral<T> || std::same_as<T, Oid>) {
    append_integer(out, static_cast<int64_t>(value));
  } else if constexpr (std::floating_point<T>) {
    if (style.extra_float_digits > 0 || !std::isfinite(value)) return append_float(out, value);
    out += fmt::format("{:.{}g}", value, std::max(std::numeric_limits<T>::digits10 + style.extra_float_digits, 1));
  } else if constexpr (std::same_as<T, Numeric>) {
    value.append_to(out);
  } else if constexpr (std::same_as<T, Bytes>) {
    if (style.escapes_bytes) return append_escaped(out, value);
    out.append("\\x").append(to_hex(value));
  } else if constexpr (std::same_as<T, Geometry>) {
    out += to_upper(to_hex(value));
  } else if constexpr (std::same_as<T, PackedArray>) {
    append_text(out, ArrayValue::unpack(value), style);
  } else if constexpr (std::same_as<T, PackedRecord>) {
    append_text(out, Record::unpack(value), style);
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    out += Text(value);
  } else if constexpr (std::same_as<T, TimestampTz>) {
    append_text(out, value, style.zone);
  } else if constexpr (std::same_as<T, Interval>) {
    style.has_iso_intervals ? append_iso_text(out, value) : append_text(out, value);
  } else {
    append_text(out, value);
  }
}

void write_object_name(std::string& out, const Vector& vector, size_t index, const TextStyle& /*style*/) {
  out += name_in(vector.get<Text>(index));
}

void write_vector(std::string& out, const Vector& vector, size_t index, const TextStyle& style) {
  out += join(ArrayValue::unpack(vector.get<Text>(index)).items, " ",
              [&](const Datum& item) { return item.to_string(style); });
}

/// Its first byte. One that is no character by itself is kept as it prints, in octal.
std::string parse_internal_char(std::string_view text) {
  if (text.size() == 4 && text[0] == '\\' && (text[1] == '2' || text[1] == '3') &&
      text.find_first_not_of("01234567", 1) == std::string_view::npos) {
    return std::string(text);
  }
  return is_ascii(text.substr(0, 1)) ? std::string(text.substr(0, 1))
                                     : fmt::format("\\{:03o}", static_cast<uint8_t>(text[0]));
}

}  // namespace

TextWriter text_writer(TypeId type) {
  if (is_object_name(type)) return write_object_name;
  if (as_array(type) != type) return write_vector;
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
    case TypeId::geometry: return out.append(geometry::parse_geometry(text));
    case TypeId::record: throw not_supported("a record as a literal");
    case TypeId::name: return out.append(truncate_name(text));
    case TypeId::internal_char: return out.append(parse_internal_char(text));
    case TypeId::void_result: return out.append(Text());
    case TypeId::int2vector:
    case TypeId::oidvector: return out.append(parse_vector(text, element_of(as_array(out.type()))).pack());
    case TypeId::oid:
    case TypeId::xid: return out.append(parse_oid(text));
    default: break;
  }
  if (is_object_name(out.type()))
    return out.append(parse_object_name(out.type(), text, environment.occasion().objects));
  if (!is_array(out.type())) return out.append(text);
  out.append(parse_array(text, {element_of(out.type()), modifier}, environment).pack());
}

}  // namespace tufa
