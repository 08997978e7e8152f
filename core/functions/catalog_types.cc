#include "core/functions/checked.h"
#include "core/functions/strict.h"
#include "core/text_format.h"
#include "core/types/scalar_text.h"

// Casts and operators of oid, name and the other types that only PostgreSQL's catalogs have.

namespace tufa {
namespace {

using enum TypeId;
using enum Coercion;

template <class Lambda>
void add_cast(Functions& functions, Coercion coercion, Lambda lambda, Raises raises = Raises::never) {
  functions.add_cast(strict_function(function_name::cast, lambda, raises), coercion);
}

/// For a lambda that serves several types which are stored alike.
template <class Lambda>
void add_cast(Functions& functions, TypeId from, TypeId to, Coercion coercion, Lambda lambda,
              Raises raises = Raises::never) {
  Function cast = strict_function(function_name::cast, lambda, raises);
  cast.parameters = {from};
  cast.result = to;
  functions.add_cast(std::move(cast), coercion);
}

template <class Number>
Oid to_oid(Number number) {
  if (std::same_as<Number, int64_t> && !std::in_range<uint32_t>(static_cast<int64_t>(number)))
    throw_out_of_range("OID");
  return static_cast<Oid>(number);
}

template <class Number>
constexpr auto name_object = [](Call call, Number number) {
  return pack_object_name(call.result.id, to_oid(number), call.environment.occasion().objects);
};

template <class Number>
constexpr auto number_of_object = [](Text packed) { return static_cast<Number>(oid_in(packed)); };

void add_oid_casts(Functions& functions) {
  add_cast(functions, implicit, [](int16_t number) { return to_oid(number); });
  add_cast(functions, implicit, [](int32_t number) { return to_oid(number); });
  add_cast(
      functions, implicit, [](int64_t number) { return to_oid(number); }, Raises::sometimes);
  add_cast(functions, assignment, [](Oid id) { return static_cast<int32_t>(id); });
  add_cast(functions, assignment, [](Oid id) { return static_cast<int64_t>(id); });
  for (TypeId kind : {regclass, regnamespace, regoper, regoperator, regproc, regprocedure, regrole, regtype}) {
    add_cast(functions, int2, kind, implicit, name_object<int16_t>);
    add_cast(functions, int4, kind, implicit, name_object<int32_t>);
    add_cast(functions, int8, kind, implicit, name_object<int64_t>, Raises::sometimes);
    add_cast(functions, oid, kind, implicit, name_object<Oid>);
    add_cast(functions, kind, oid, implicit, number_of_object<Oid>);
    add_cast(functions, kind, int4, assignment, number_of_object<int32_t>);
    add_cast(functions, kind, int8, assignment, number_of_object<int64_t>);
  }
  constexpr auto rename = [](Call call, Text packed) { return name_object<Oid>(call, oid_in(packed)); };
  add_cast(functions, regproc, regprocedure, implicit, rename);
  add_cast(functions, regprocedure, regproc, implicit, rename);
  constexpr auto look_up = [](Call call, Text spelt) {
    return parse_object_name(regclass, spelt, call.environment.occasion().objects);
  };
  for (TypeId string : {text, varchar}) add_cast(functions, string, regclass, implicit, look_up, Raises::sometimes);
}

void add_string_casts(Functions& functions) {
  constexpr auto unchanged = [](Text value) { return value; };
  constexpr auto to_char = [](Text value) {
    Vector single(internal_char);
    parse_into(single, value, {});
    return std::string(single.get<Text>(0));
  };
  for (TypeId string : {text, varchar, bpchar}) {
    add_cast(functions, name, string, string == text ? implicit : assignment, unchanged);
    add_cast(functions, internal_char, string, string == text ? implicit : assignment, unchanged);
    add_cast(functions, string, internal_char, assignment, to_char);
  }
  add_cast(functions, implicit, [](PaddedText value) { return Name(truncate_name(trim_padding(value))); });
  for (TypeId string : {text, varchar})
    add_cast(functions, string, name, implicit, [](Text value) { return truncate_name(value); });
  add_cast(functions, internal_char, name, assignment, unchanged);
  add_cast(functions, name, internal_char, explicit_only, to_char);
  add_cast(functions, explicit_only, [](InternalChar value) -> int32_t {
    return value.empty() ? 0 : static_cast<int8_t>(value.size() == 1 ? value[0] : parse_bytea(value)[0]);
  });
}

}  // namespace

void add_catalog_types(Functions& functions) {
  add_oid_casts(functions);
  add_string_casts(functions);
  functions.total("=", [](Xid a, Xid b) { return a == b; });
  functions.total("<>", [](Xid a, Xid b) { return a != b; });
}

}  // namespace tufa
