#include "core/type.h"

#include <fmt/core.h>

#include <array>

namespace tufa {
namespace {

using enum TypeId;
using Category = TypeCategory;

constexpr auto types = std::to_array<TypeInfo>({
    {unknown, "unknown", "unknown", 705, -2, Category::unknown, false},
    {boolean, "bool", "boolean", 16, 1, Category::boolean, true},
    {int2, "int2", "smallint", 21, 2, Category::number, false},
    {int4, "int4", "integer", 23, 4, Category::number, false},
    {int8, "int8", "bigint", 20, 8, Category::number, false},
    {numeric, "numeric", "numeric", 1700, -1, Category::number, false},
    {float4, "float4", "real", 700, 4, Category::number, false},
    {float8, "float8", "double precision", 701, 8, Category::number, true},
    {text, "text", "text", 25, -1, Category::string, true},
    {varchar, "varchar", "character varying", 1043, -1, Category::string, false},
    {bpchar, "bpchar", "character", 1042, -1, Category::string, false},
    {bytea, "bytea", "bytea", 17, -1, Category::binary, false},
    {date, "date", "date", 1082, 4, Category::datetime, false},
    {timestamp, "timestamp", "timestamp without time zone", 1114, 8, Category::datetime, false},
    {timestamptz, "timestamptz", "timestamp with time zone", 1184, 8, Category::datetime, true},
    {interval, "interval", "interval", 1186, 16, Category::timespan, true},
});

}  // namespace

const TypeInfo& info(TypeId id) { return types[static_cast<size_t>(id)]; }

std::optional<TypeId> type_named(std::string_view name) {
  for (const TypeInfo& type : types) {
    if (type.name == name) return type.id;
  }
  return std::nullopt;
}

std::optional<TypeId> type_with_oid(uint32_t oid) {
  for (const TypeInfo& type : types) {
    if (type.oid == oid) return type.id;
  }
  return std::nullopt;
}

std::string Type::to_string() const {
  std::string_view name = info(id).sql_name;
  if (has_modifier() && id == TypeId::numeric) return fmt::format("numeric({},{})", precision(), scale());
  if (has_modifier() && info(id).category == Category::string) return fmt::format("{}({})", name, length());
  if (has_modifier() && info(id).category == Category::datetime) return fmt::format("{}({})", info(id).name, modifier);
  return std::string(name);
}

bool equal_means_identical(Type type) {
  if (type.id == numeric || type.id == bpchar) return type.has_modifier();
  return !float_types.contains(type.id) && type.id != interval;
}

}  // namespace tufa
