#include "core/datum.h"

#include "core/error.h"
#include "core/keys.h"
#include "core/lists.h"
#include "core/text_format.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

constexpr int32_t null_length = -1;

template <class Number>
void put(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class Number>
Number take(Scanner& in) {
  Number number{};
  std::memcpy(&number, in.take(sizeof number).data(), sizeof number);
  return number;
}

void put_datum(std::string& out, const Datum& datum) {
  check_value_size(static_cast<double>(out.size() + datum.bytes.size()));
  put(out, datum.is_null ? null_length : static_cast<int32_t>(datum.bytes.size()));
  out += datum.bytes;
}

Datum take_datum(Scanner& in, TypeId type) {
  auto length = take<int32_t>(in);
  return length == null_length ? Datum::null(type) : Datum{type, false, std::string(in.take(length))};
}

}  // namespace

Datum Datum::at(const Vector& vector, size_t index) {
  if (vector.is_null(index)) return null(vector.type());
  return with_native_type(vector.type(), [&]<class T>(const T&) { return of<T>(vector.get<T>(index), vector.type()); });
}

void Datum::append_to(Vector& out) const {
  if (is_null) return out.append_null();
  with_native_type(type, [&]<class T>(const T&) { out.append(as<T>()); });
}

std::string Datum::to_string(const TextStyle& style) const {
  Vector single(type);
  append_to(single);
  std::string text;
  text_writer(type)(text, single, 0, style);
  return text;
}

std::weak_ordering compare_datums(const Datum& a, const Datum& b) {
  if (a.is_null || b.is_null) return a.is_null <=> b.is_null;
  if (a.type != b.type && !(text_types.contains(a.type) && text_types.contains(b.type))) {
    throw SqlError(sqlstate::datatype_mismatch, "cannot compare dissimilar column types {} and {}",
                   info(a.type).sql_name, info(b.type).sql_name);
  }
  return with_native_type(a.type, [&]<class T>(const T&) { return sql_compare<T>(a.as<T>(), b.as<T>()); });
}

ArrayValue ArrayValue::of(TypeId element, std::vector<Datum> items, int32_t lower) {
  return {element, {{static_cast<int32_t>(items.size()), lower}}, std::move(items)};
}

ArrayValue ArrayValue::stack(TypeId element, std::span<const ArrayValue> slices) {
  ArrayValue stacked{element, {{static_cast<int32_t>(slices.size())}}};
  for (const ArrayValue& slice : slices) {
    if (slice.dimensions != slices[0].dimensions) {
      throw SqlError(sqlstate::array_subscript_error,
                     "multidimensional arrays must have sub-arrays with matching dimensions");
    }
    append_all(stacked.items, slice.items);
  }
  if (!slices.empty()) append_all(stacked.dimensions, slices[0].dimensions);
  return stacked;
}

ArrayValue ArrayValue::unpack(Text packed) {
  Scanner in(packed);
  ArrayValue array{take<TypeId>(in)};
  for (auto count = take<uint8_t>(in); count > 0; --count) array.dimensions.push_back(take<Dimension>(in));
  while (!in.done()) array.items.push_back(take_datum(in, array.element));
  return array;
}

std::string ArrayValue::pack() const {
  if (dimensions.size() > max_dimensions) {
    throw SqlError(sqlstate::program_limit_exceeded, "number of array dimensions ({}) exceeds the maximum allowed ({})",
                   dimensions.size(), max_dimensions);
  }
  std::string packed;
  put(packed, element);
  put(packed, static_cast<uint8_t>(items.empty() ? 0 : dimensions.size()));
  if (items.empty()) return packed;
  for (Dimension dimension : dimensions) {
    if (!std::in_range<int32_t>(dimension.upper() + 1)) {
      throw SqlError(sqlstate::program_limit_exceeded, "array lower bound is too large: {}", dimension.lower);
    }
    put(packed, dimension);
  }
  for (const Datum& item : items) put_datum(packed, item);
  return packed;
}

// The count comes first so that a record with no fields is not an empty string, which stands for NULL.
Record Record::unpack(Text packed) {
  Scanner in(packed);
  Record record;
  for (auto count = take<uint32_t>(in); count > 0; --count) {
    std::string name = take_datum(in, TypeId::text).bytes;
    record.fields.push_back({std::move(name), take_datum(in, take<TypeId>(in))});
  }
  return record;
}

std::string Record::pack() const {
  std::string packed;
  put(packed, static_cast<uint32_t>(fields.size()));
  for (const auto& [name, value] : fields) {
    put_datum(packed, Datum::of(name));
    put(packed, value.type);
    put_datum(packed, value);
  }
  return packed;
}

// By the items, then by their number, and last by the shape.
std::weak_ordering compare_nested(PackedArray a, PackedArray b) {
  const ArrayValue x = ArrayValue::unpack(a);
  const ArrayValue y = ArrayValue::unpack(b);
  auto order = std::lexicographical_compare_three_way(x.items.begin(), x.items.end(), y.items.begin(), y.items.end(),
                                                      compare_datums);
  auto shape = [](const ArrayValue& array) {
    return std::tuple(array.dimensions.size(), map_to_vector(array.dimensions, &ArrayValue::Dimension::length),
                      map_to_vector(array.dimensions, &ArrayValue::Dimension::lower));
  };
  return order != 0 ? order : shape(x) <=> shape(y);
}

std::weak_ordering compare_nested(PackedRecord a, PackedRecord b) {
  const Record x = Record::unpack(a);
  const Record y = Record::unpack(b);
  for (size_t i = 0; i < std::min(x.fields.size(), y.fields.size()); ++i) {
    if (auto order = compare_datums(x.fields[i].value, y.fields[i].value); order != 0) return order;
  }
  if (x.fields.size() == y.fields.size()) return std::weak_ordering::equivalent;
  throw SqlError(sqlstate::datatype_mismatch, "cannot compare record types with different numbers of columns");
}

uint64_t hash_nested(PackedArray value) {
  uint64_t hash = 0;
  for (const Datum& item : ArrayValue::unpack(value).items) hash = mix_hash(hash, hash_datum(item));
  return hash;
}

uint64_t hash_nested(PackedRecord value) {
  uint64_t hash = 0;
  for (const Record::Field& field : Record::unpack(value).fields) hash = mix_hash(hash, hash_datum(field.value));
  return hash;
}

}  // namespace tufa
