#include "core/functions/strict.h"

namespace tufa {
namespace {

using enum TypeId;

template <bool wanted>
Column test_null(const Invocation& call) {
  Vector out(boolean, call.rows);
  for (size_t row = 0; row < call.rows; ++row) out.append(call.args[0].is_null(row) == wanted);
  return Column(std::move(out));
}

template <class T, bool wanted>
Column test_distinct(const Invocation& call) {
  Reader<T> a(call.args[0]);
  Reader<T> b(call.args[1]);
  Vector out(boolean, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    bool a_null = call.args[0].is_null(row);
    bool b_null = call.args[1].is_null(row);
    out.append((a_null || b_null ? a_null != b_null : !sql_equal<T>(a[row], b[row])) == wanted);
  }
  return Column(std::move(out));
}

void add_test(Functions& functions, std::string_view name, std::vector<TypeId> parameters, Kernel kernel) {
  functions.add({.name = std::string(name),
                 .parameters = std::move(parameters),
                 .result = boolean,
                 .kernel = kernel,
                 .raises = Raises::never,
                 .strict = false});
}

template <class T>
void add_comparisons_of(Functions& functions) {
  using V = const T&;
  functions.strict(
      "=", [](V a, V b) { return sql_equal(a, b); }, Raises::never);
  functions.strict(
      "<>", [](V a, V b) { return !sql_equal(a, b); }, Raises::never);
  functions.strict(
      "<", [](V a, V b) { return sql_compare(a, b) < 0; }, Raises::never);
  functions.strict(
      "<=", [](V a, V b) { return sql_compare(a, b) <= 0; }, Raises::never);
  functions.strict(
      ">", [](V a, V b) { return sql_compare(a, b) > 0; }, Raises::never);
  functions.strict(
      ">=", [](V a, V b) { return sql_compare(a, b) >= 0; }, Raises::never);

  constexpr TypeId type = type_of<T>;
  add_test(functions, function_name::is_null, {type}, test_null<true>);
  add_test(functions, function_name::is_not_null, {type}, test_null<false>);
  add_test(functions, function_name::is_distinct, {type, type}, test_distinct<T, true>);
  add_test(functions, function_name::is_not_distinct, {type, type}, test_distinct<T, false>);
}

}  // namespace

void add_comparisons(Functions& functions) {
  for_each_native_type([&]<class T>(const T&) { add_comparisons_of<T>(functions); });
  // Without these, real = numeric would be compared as real, not as double precision.
  for (std::string_view name : {"=", "<>", "<", "<=", ">", ">="}) {
    functions.accept(name, {float4, float8}, {float8, float8});
    functions.accept(name, {float8, float4}, {float8, float8});
  }
  functions.strict(
      function_name::negation, [](bool a) { return !a; }, Raises::never);
}

}  // namespace tufa
