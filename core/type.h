#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tufa {

/// The SQL types, by PostgreSQL's internal names.
enum class TypeId : uint8_t {
  unknown,  // A quoted literal or NULL, until its context gives it a type.
  boolean,
  int2,
  int4,
  int8,
  numeric,
  float4,
  float8,
  text,
  varchar,
  bpchar,  // char(n): padded with blanks, which comparisons ignore.
  bytea,
  date,
  timestamp,
  timestamptz,
  interval,
  time,
  uuid,
  json,
  jsonb,
  geometry,
  record,

  // Those of PostgreSQL's own catalogs. No source has them.
  name,
  internal_char,  // "char"
  void_result,
  int2vector,  // This and the next are arrays that count from 0, and print as "3 5".
  oidvector,
  oid,
  xid,
  regclass,  // From here on, OIDs that print as names.
  regnamespace,
  regoper,
  regoperator,
  regproc,
  regprocedure,
  regrole,
  regtype,

  // Only in the signatures of functions.
  any,         // Each such argument keeps its own type.
  anyelement,  // These two are all brought to one element type.
  anyarray,
};

namespace type_detail {
inline constexpr int array_bit = 64;
}

// Each type has an array type. That of an array is itself, since dimensions belong to values.
constexpr TypeId array_of(TypeId element) { return TypeId(static_cast<int>(element) | type_detail::array_bit); }
constexpr TypeId element_of(TypeId array) { return TypeId(static_cast<int>(array) & ~type_detail::array_bit); }
constexpr bool is_array(TypeId type) { return type != element_of(type); }
constexpr bool is_polymorphic(TypeId type) { return type >= TypeId::any && type <= TypeId::anyarray; }
constexpr bool is_catalog_type(TypeId type) {
  return element_of(type) >= TypeId::name && element_of(type) <= TypeId::regtype;
}
constexpr bool is_object_name(TypeId type) { return type >= TypeId::regclass && type <= TypeId::regtype; }
/// The array type that int2vector or oidvector stands for. Any other type is itself.
constexpr TypeId as_array(TypeId type) {
  return type == TypeId::int2vector ? array_of(TypeId::int2) : type == TypeId::oidvector ? array_of(TypeId::oid) : type;
}

/// Types convert implicitly only within a category.
enum class TypeCategory : uint8_t { unknown, boolean, number, string, datetime, timespan, array, other };

struct TypeInfo {
  TypeId id;
  std::string_view name;      // "int4"
  std::string_view sql_name;  // "integer"
  uint32_t oid;
  int16_t size;  // In bytes; negative where it varies.
  TypeCategory category;
  bool preferred;  // Wins ties in its category.
  uint32_t array_oid = 0;
};

const TypeInfo& info(TypeId id);
std::optional<TypeId> type_named(std::string_view name);
std::optional<TypeId> type_with_oid(uint32_t oid);
/// Of all types that values can have, but for arrays.
std::span<const TypeInfo> element_types();

struct Type {
  /// Implicit, since most types have no modifier.
  constexpr Type(TypeId id = TypeId::unknown, int32_t modifier = -1) : id(id), modifier(modifier) {}

  static constexpr Type numeric(int precision, int scale) {
    return {TypeId::numeric, ((precision << 16) | (scale & 0x7ff)) + modifier_bias};
  }
  static constexpr Type varchar(int length) { return {TypeId::varchar, length + modifier_bias}; }
  static constexpr Type bpchar(int length) { return {TypeId::bpchar, length + modifier_bias}; }

  Type array() const { return {array_of(id), modifier}; }
  Type element() const { return {element_of(id), modifier}; }
  bool has_records() const { return element_of(id) == TypeId::record; }

  bool has_modifier() const { return modifier >= 0 && !has_records(); }
  int length() const { return modifier - modifier_bias; }
  int precision() const { return (modifier - modifier_bias) >> 16; }
  int scale() const { return (((modifier - modifier_bias) & 0x7ff) ^ 1024) - 1024; }

  /// As in messages: "character varying(20)".
  std::string to_string() const;
  bool operator==(const Type&) const = default;

  TypeId id;
  /// In PostgreSQL's encoding, which clients read from the wire. For a record, it numbers its fields' list in the
  /// query.
  int32_t modifier;

 private:
  static constexpr int modifier_bias = 4;
};

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(TypeId id) : bits_(Bits{1} << static_cast<int>(id)) {}

  constexpr bool contains(TypeId id) const { return (bits_ & TypeSet(id).bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool intersects(TypeSet other) const { return (bits_ & other.bits_) != 0; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  __extension__ using Bits = unsigned __int128;
  Bits bits_ = 0;
};

inline constexpr TypeSet integer_types = TypeSet(TypeId::int2) | TypeId::int4 | TypeId::int8;
inline constexpr TypeSet float_types = TypeSet(TypeId::float4) | TypeId::float8;
inline constexpr TypeSet text_types = TypeSet(TypeId::text) | TypeId::varchar;
inline constexpr TypeSet datetime_types = TypeSet(TypeId::date) | TypeId::timestamp | TypeId::timestamptz;

/// Whether equal values of the type are identical. 1.0 and 1.00, 0 and -0, '1 day' and '24 hours' are not.
bool equal_means_identical(Type type);
/// Throws unless values of the type can be sorted and grouped, as those of json cannot.
void check_comparable(Type type);

}  // namespace tufa
