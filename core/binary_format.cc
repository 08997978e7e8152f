#include "core/binary_format.h"

#include "core/big_endian.h"
#include "core/datum.h"
#include "core/geometry/wkb.h"
#include "core/text_format.h"
#include "core/types/object_id.h"
#include "core/types/scalar_text.h"

namespace tufa {
namespace {

constexpr char jsonb_version = 1;
constexpr int digits_per_group = 4;

enum NumericSign : uint16_t {
  positive = 0,
  negative = 0x4000,
  not_a_number = 0xc000,
  infinity = 0xd000,
  minus_infinity = 0xf000
};

// Writing.

void put_numeric(std::string& out, const Numeric& value) {
  std::vector<uint16_t> groups;
  int weight = 0;
  if (value.is_finite() && !value.is_zero()) {
    std::string digits = value.abs().to_string();
    std::erase(digits, '.');
    const int whole_digits = static_cast<int>(digits.size()) - value.scale();
    weight = (whole_digits - 1) / digits_per_group;
    digits.insert(0, (weight + 1) * digits_per_group - whole_digits, '0');
    digits.append(-digits.size() % digits_per_group, '0');
    for (size_t i = 0; i < digits.size(); i += digits_per_group) {
      uint16_t group = 0;
      for (char digit : std::string_view(digits).substr(i, digits_per_group)) group = group * 10 + (digit - '0');
      if (group == 0 && groups.empty()) {
        --weight;
      } else {
        groups.push_back(group);
      }
    }
    while (groups.back() == 0) groups.pop_back();
  }
  put_big_endian(out, static_cast<uint16_t>(groups.size()));
  put_big_endian(out, static_cast<int16_t>(weight));
  put_big_endian(out, value.is_nan()      ? not_a_number
                      : value.is_finite() ? (value.sign() < 0 ? negative : positive)
                                          : (value.sign() < 0 ? minus_infinity : infinity));
  put_big_endian(out, static_cast<uint16_t>(value.scale()));
  for (uint16_t group : groups) put_big_endian(out, group);
}

/// With its length before it.
void put_datum(std::string& out, const Datum& datum) {
  if (datum.is_null) return put_big_endian<int32_t>(out, -1);
  Vector single(datum.type);
  datum.append_to(single);
  std::string bytes;
  binary_writer(datum.type)(bytes, single, 0, {});
  put_big_endian(out, static_cast<int32_t>(bytes.size()));
  out += bytes;
}

// The element type is the column's, since an array of varchar may hold text.
void put_array(std::string& out, const ArrayValue& array, TypeId element) {
  put_big_endian(out, static_cast<int32_t>(array.dimensions.size()));
  put_big_endian<int32_t>(out, std::ranges::any_of(array.items, &Datum::is_null) ? 1 : 0);
  put_big_endian(out, info(element).oid);
  for (const auto& [length, lower] : array.dimensions) {
    put_big_endian(out, length);
    put_big_endian(out, lower);
  }
  for (const Datum& item : array.items) put_datum(out, item);
}

void put_record(std::string& out, const Record& record) {
  put_big_endian(out, static_cast<int32_t>(record.fields.size()));
  for (const Record::Field& field : record.fields) {
    put_big_endian(out, info(field.value.type).oid);
    put_datum(out, field.value);
  }
}

template <class T>
void write(std::string& out, const Vector& vector, size_t index, const TextStyle& /*style*/) {
  const T& value = vector.get<T>(index);
  if constexpr (std::same_as<T, PackedArray>) {
    put_array(out, ArrayValue::unpack(value), element_of(as_array(vector.type())));
  } else if constexpr (std::same_as<T, PackedRecord>) {
    put_record(out, Record::unpack(value));
  } else if constexpr (std::same_as<T, Uuid>) {
    std::string digits(value);
    std::erase(digits, '-');
    out += parse_hex(digits);
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    if (std::same_as<T, Jsonb>) out += jsonb_version;
    out += Text(value);
  } else if constexpr (std::same_as<T, Numeric>) {
    put_numeric(out, value);
  } else if constexpr (std::same_as<T, Interval>) {
    put_big_endian(out, value.micros);
    put_big_endian(out, value.days);
    put_big_endian(out, value.months);
  } else {
    put_big_endian(out, value);
  }
}

void write_object_name(std::string& out, const Vector& vector, size_t index, const TextStyle& /*style*/) {
  put_big_endian(out, oid_in(vector.get<Text>(index)));
}

void write_internal_char(std::string& out, const Vector& vector, size_t index, const TextStyle& /*style*/) {
  const Text spelt = vector.get<Text>(index);
  out += spelt.empty() ? '\0' : spelt.size() == 1 ? spelt[0] : parse_bytea(spelt)[0];
}

// Reading.

[[noreturn, gnu::noinline]] void throw_malformed(TypeId type) {
  throw SqlError(sqlstate::invalid_binary_representation, "incorrect binary data for type {}", info(type).sql_name);
}

inline void require(bool holds, TypeId type) {
  if (!holds) throw_malformed(type);
}

Numeric take_numeric(BigEndianReader& in) {
  constexpr uint16_t max_scale = 0x3fff;
  const auto count = in.read<uint16_t>();
  std::array<uint16_t, 8> few{};
  std::vector<uint16_t> many(count > few.size() ? count : 0);
  const std::span groups(many.empty() ? few.data() : many.data(), count);
  const auto weight = in.read<int16_t>();
  const auto sign = in.read<uint16_t>();
  const auto scale = in.read<uint16_t>();
  for (uint16_t& group : groups) require((group = in.read<uint16_t>()) < 10'000, TypeId::numeric);
  if (sign == not_a_number) return Numeric::nan();
  if (sign == infinity || sign == minus_infinity) return Numeric::infinity(sign == infinity ? 1 : -1);
  require((sign == positive || sign == negative) && scale <= max_scale, TypeId::numeric);
  return Numeric::from_digit_groups(groups, weight, sign == negative, scale);
}

std::string take_array(BigEndianReader& in, TypeId type, const Environment& environment) {
  ArrayValue array{element_of(as_array(type))};
  const auto dimensions = in.read<uint32_t>();
  require(dimensions <= ArrayValue::max_dimensions && in.read<uint32_t>() <= 1, type);
  const TypeId sent = type_with_oid(in.read<uint32_t>()).value_or(array.element);
  if (sent != array.element && !(text_types.contains(sent) && text_types.contains(array.element))) {
    throw SqlError(sqlstate::datatype_mismatch, "binary data has array element type {} instead of expected {}",
                   info(sent).sql_name, info(array.element).sql_name);
  }
  double count = dimensions == 0 ? 0 : 1;
  while (array.dimensions.size() < dimensions) {
    array.dimensions.push_back({in.read<int32_t>(), in.read<int32_t>()});
    require(array.dimensions.back().length >= 0, type);
    count *= array.dimensions.back().length;
  }
  Vector items(array.element);
  for (const BinaryReader read = binary_reader(array.element); static_cast<double>(array.items.size()) < count;) {
    const auto length = in.read<int32_t>();
    require(length >= 0 || is_array(type), type);
    length < 0 ? items.append_null() : read(in.take(length), items, environment);
    array.items.push_back(Datum::at(items, array.items.size()));
  }
  return array.pack();
}

template <class T>
T take_fixed(BigEndianReader& in) {
  if constexpr (std::same_as<T, bool>) {
    return in.read<uint8_t>() != 0;
  } else if constexpr (std::same_as<T, Interval>) {
    const auto micros = in.read<int64_t>();
    const auto days = in.read<int32_t>();
    return {in.read<int32_t>(), days, micros};
  } else {
    const auto value = in.read<T>();
    if constexpr (std::same_as<T, Date>) {
      if (is_finite(value)) checked_date(ticks(value));
    } else if constexpr (PointInTime<T>) {
      if (is_finite(value)) checked_timestamp(ticks(value));
    } else if constexpr (std::same_as<T, TimeOfDay>) {
      if (value < TimeOfDay() || value > TimeOfDay{micros_per_day})
        throw SqlError(sqlstate::datetime_overflow, "time out of range");
    }
    return value;
  }
}

template <class T>
void read(std::string_view bytes, Vector& out, const Environment& environment) {
  constexpr size_t uuid_bytes = 16;
  BigEndianReader in(bytes);
  if constexpr (std::same_as<T, PackedRecord>) {
    throw not_supported("input of a record");
  } else if constexpr (std::same_as<T, PackedArray>) {
    out.append(take_array(in, out.type(), environment));
  } else if constexpr (std::same_as<T, Uuid>) {
    out.append(parse_uuid(to_hex(in.take(uuid_bytes))));
  } else if constexpr (std::same_as<T, Geometry>) {
    out.append(geometry::repack(in.take_rest()));
  } else if constexpr (std::same_as<T, Json> || std::same_as<T, Jsonb>) {
    require(std::same_as<T, Json> || in.read<char>() == jsonb_version, out.type());
    parse_into(out, in.take_rest(), environment);
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    out.append(in.take_rest());
  } else if constexpr (std::same_as<T, Numeric>) {
    out.append(take_numeric(in));
  } else {
    out.append(take_fixed<T>(in));
  }
  require(in.done(), out.type());
}

void read_object_name(std::string_view bytes, Vector& out, const Environment& environment) {
  require(bytes.size() == sizeof(Oid), out.type());
  out.append(pack_object_name(out.type(), oid_in(bytes), environment.occasion().objects));
}

void read_internal_char(std::string_view bytes, Vector& out, const Environment& environment) {
  require(bytes.size() == 1, out.type());
  parse_into(out, bytes[0] == '\0' ? "" : bytes, environment);
}

void read_name(std::string_view bytes, Vector& out, const Environment& /*environment*/) {
  constexpr SqlState name_too_long("42622");
  if (truncate_name(bytes).size() < bytes.size()) throw SqlError(name_too_long, "identifier too long");
  out.append(bytes);
}

void read_void(std::string_view bytes, Vector& out, const Environment& /*environment*/) {
  require(bytes.empty(), out.type());
  out.append(bytes);
}

}  // namespace

BinaryWriter binary_writer(TypeId type) {
  if (is_object_name(type)) return write_object_name;
  if (type == TypeId::internal_char) return write_internal_char;
  return with_native_type(type, []<class T>(const T&) -> BinaryWriter { return write<T>; });
}

BinaryReader binary_reader(TypeId type) {
  if (is_object_name(type)) return read_object_name;
  if (type == TypeId::internal_char) return read_internal_char;
  if (type == TypeId::name) return read_name;
  if (type == TypeId::void_result) return read_void;
  return with_native_type(type, []<class T>(const T&) -> BinaryReader { return read<T>; });
}

}  // namespace tufa
