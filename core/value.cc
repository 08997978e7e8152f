#include "core/value.h"

#include "core/datum.h"
#include "core/keys.h"
#include "core/text_format.h"

namespace tufa {
namespace {

Vector single(TypeId type, const Column& column, size_t row) {
  Vector vector(type);
  vector.append(*column.vector, column.selection.indices().subspan(row, 1));
  return vector;
}

}  // namespace

Value::Value(Type type, const Column& column, size_t row) : Value(type, single(type.id, column, row)) {}

Value Value::null(Type type) { return {type, Column::nulls(type.id, 1), 0}; }

Value Value::parse(Type type, std::string_view text, const Environment& environment) {
  Vector vector(type.id);
  parse_into(vector, text, environment, type.modifier);
  return {type.id, std::move(vector)};
}

int64_t Value::integer() const {
  if (type_.id == TypeId::int2) return get<int16_t>();
  return type_.id == TypeId::int4 ? get<int32_t>() : get<int64_t>();
}

void Value::append_to(Vector& out) const { out.append(*vector_, Selection::repeated(1).indices()); }

std::string Value::to_string(const TextStyle& style) const {
  std::string text;
  text_writer(type_.id)(text, *vector_, 0, style);
  return text;
}

std::weak_ordering Value::compare(const Value& other) const {
  return comparer(type_.id)(*vector_, 0, *other.vector_, 0);
}

bool Value::operator==(const Value& other) const {
  if (type_ != other.type_ || is_null() != other.is_null()) return false;
  return Datum::at(*vector_, 0).bytes == Datum::at(*other.vector_, 0).bytes;
}

uint64_t Value::hash() const {
  auto hash = static_cast<uint64_t>(type_.id);
  hash_column(repeated(1), {&hash, 1});
  return hash;
}

}  // namespace tufa
