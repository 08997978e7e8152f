#include "core/type.h"

#include <fmt/core.h>

#include <array>
#include "core/error.h"

namespace tufa {
namespace {

using enum TypeId;
using Category = TypeCategory;

constexpr auto types = std::to_array<TypeInfo>({
    {unknown, "unknown", "unknown", 705, -2, Category::unknown, false},
    {boolean, "bool", "boolean", 16, 1, Category::boolean, true, 1000},
    {int2, "int2", "smallint", 21, 2, Category::number, false, 1005},
    {int4, "int4", "integer", 23, 4, Category::number, false, 1007},
    {int8, "int8", "bigint", 20, 8, Category::number, false, 1016},
    {numeric, "numeric", "numeric", 1700, -1, Category::number, false, 1231},
    {float4, "float4", "real", 700, 4, Category::number, false, 1021},
    {float8, "float8", "double precision", 701, 8, Category::number, true, 1022},
    {text, "text", "text", 25, -1, Category::string, true, 1009},
    {varchar, "varchar", "character varying", 1043, -1, Category::string, false, 1015},
    {bpchar, "bpchar", "character", 1042, -1, Category::string, false, 1014},
    {bytea, "bytea", "bytea", 17, -1, Category::other, false, 1001},
    {date, "date", "date", 1082, 4, Category::datetime, false, 1182},
    {timestamp, "timestamp", "timestamp without time zone", 1114, 8, Category::datetime, false, 1115},
    {timestamptz, "timestamptz", "timestamp with time zone", 1184, 8, Category::datetime, true, 1185},
    {interval, "interval", "interval", 1186, 16, Category::timespan, true, 1187},
    {time, "time", "time without time zone", 1083, 8, Category::datetime, false, 1183},
    {uuid, "uuid", "uuid", 2950, 16, Category::other, false, 2951},
    {json, "json", "json", 114, -1, Category::other, false, 199},
    {jsonb, "jsonb", "jsonb", 3802, -1, Category::other, false, 3807},
    {geometry, "geometry", "geometry", 9200, -1, Category::other, false, 9201},  // PostGIS has no fixed OIDs.
    {record, "record", "record", 2249, -1, Category::other, false, 2287},
    {name, "name", "name", 19, 64, Category::string, false, 1003},
    {internal_char, "char", R"("char")", 18, 1, Category::other, false, 1002},
    {void_result, "void", "void", 2278, 4, Category::other, false},
    {int2vector, "int2vector", "int2vector", 22, -1, Category::array, false, 1006},
    {oidvector, "oidvector", "oidvector", 30, -1, Category::array, false, 1013},
    {oid, "oid", "oid", 26, 4, Category::number, true, 1028},
    {xid, "xid", "xid", 28, 4, Category::other, false, 1011},
    {regclass, "regclass", "regclass", 2205, 4, Category::number, false, 2210},
    {regnamespace, "regnamespace", "regnamespace", 4089, 4, Category::number, false, 4090},
    {regoper, "regoper", "regoper", 2203, 4, Category::number, false, 2208},
    {regoperator, "regoperator", "regoperator", 2204, 4, Category::number, false, 2209},
    {regproc, "regproc", "regproc", 24, 4, Category::number, false, 1008},
    {regprocedure, "regprocedure", "regprocedure", 2202, 4, Category::number, false, 2207},
    {regrole, "regrole", "regrole", 4096, 4, Category::number, false, 4097},
    {regtype, "regtype", "regtype", 2206, 4, Category::number, false, 2211},
    {any, "any", "any", 2276, -1, Category::unknown, false},
    {anyelement, "anyelement", "anyelement", 2283, -1, Category::unknown, false},
    {anyarray, "anyarray", "anyarray", 2277, -1, Category::unknown, false},
});

struct ArrayType {
  std::string name;
  std::string sql_name;
  TypeInfo info;
};

const TypeInfo& array_info(TypeId element) {
  static const auto* const arrays = [] {
    auto* all = new std::array<ArrayType, types.size()>;
    for (const TypeInfo& type : types) {
      auto& [name, sql_name, about] = (*all)[static_cast<size_t>(type.id)];
      name = fmt::format("_{}", type.name);
      sql_name = fmt::format("{}[]", type.sql_name);
      about = {array_of(type.id), name, sql_name, type.array_oid, -1, Category::array, false};
    }
    return all;
  }();
  return (*arrays)[static_cast<size_t>(element)].info;
}

}  // namespace

const TypeInfo& info(TypeId id) { return is_array(id) ? array_info(element_of(id)) : types[static_cast<size_t>(id)]; }

std::span<const TypeInfo> element_types() { return std::span(types).subspan(1, static_cast<size_t>(any) - 1); }

std::optional<TypeId> type_named(std::string_view name) {
  for (const TypeInfo& type : element_types()) {
    if (type.name == name) return type.id;
    if (array_info(type.id).name == name) return array_of(type.id);
  }
  return std::nullopt;
}

std::optional<TypeId> type_with_oid(uint32_t oid) {
  for (const TypeInfo& type : element_types()) {
    if (type.oid == oid) return type.id;
    if (type.array_oid == oid && oid != 0) return array_of(type.id);
  }
  return std::nullopt;
}

std::string Type::to_string() const {
  if (is_array(id)) return element().to_string() + "[]";
  std::string_view name = info(id).sql_name;
  if (has_modifier() && id == TypeId::numeric) return fmt::format("numeric({},{})", precision(), scale());
  if (has_modifier() && info(id).category == Category::string) return fmt::format("{}({})", name, length());
  if (has_modifier() && info(id).category == Category::datetime) return fmt::format("{}({})", info(id).name, modifier);
  return std::string(name);
}

bool equal_means_identical(Type type) {
  TypeId id = element_of(type.id);
  if (id == numeric || id == bpchar) return type.has_modifier();
  return !(float_types | interval | jsonb | record).contains(id);
}

void check_comparable(Type type) {
  if (element_of(type.id) != json) return;
  throw SqlError(sqlstate::undefined_function, "could not identify an equality operator for type {}", type.to_string())
      .with_hint("Cast it to jsonb.");
}

}  // namespace tufa
