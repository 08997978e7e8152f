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

/// Three-valued: a NULL leaves the answer open unless another item settles it.
template <bool for_all, bool if_less, bool if_equal, bool if_greater>
constexpr auto quantified = [](const Datum& value, const ArrayValue& array) -> std::optional<bool> {
  bool is_open = false;
  for (const Datum& item : array.items) {
    if (value.is_null || item.is_null) {
      is_open = true;
      continue;
    }
    const auto order = compare_datums(value, item);
    const bool holds = (if_less && order < 0) || (if_equal && order == 0) || (if_greater && order > 0);
    if (holds != for_all) return !for_all;
  }
  return is_open ? std::nullopt : std::optional(for_all);
};

template <bool... outcomes>
void add_quantified(Functions& functions, const std::string& comparison) {
  functions.total(comparison + std::string(function_name::any), quantified<false, outcomes...>);
  functions.total(comparison + std::string(function_name::all), quantified<true, outcomes...>);
}

/// Passes over NULLs.
template <bool greatest>
constexpr auto extreme = [](const Rest<anyelement>& values) {
  const Datum* best = values.data();
  for (const Datum& value : values) {
    if (!value.is_null && (best->is_null || compare_datums(greatest ? value : *best, greatest ? *best : value) > 0))
      best = &value;
  }
  return *best;
};

template <bool nulls>
constexpr auto count_nulls =
    [](const Rest<any>& values) { return static_cast<int32_t>(std::ranges::count(values, nulls, &Datum::is_null)); };

template <class T>
void add_comparisons_of(Functions& functions) {
  using V = const T&;
  functions.total("=", [](V a, V b) { return sql_equal(a, b); });
  functions.total("<>", [](V a, V b) { return !sql_equal(a, b); });
  functions.total("<", [](V a, V b) { return sql_compare(a, b) < 0; });
  functions.total("<=", [](V a, V b) { return sql_compare(a, b) <= 0; });
  functions.total(">", [](V a, V b) { return sql_compare(a, b) > 0; });
  functions.total(">=", [](V a, V b) { return sql_compare(a, b) >= 0; });

  constexpr TypeId type = type_of<T>;

  add_test(functions, function_name::is_distinct, {type, type}, test_distinct<T, true>);
  add_test(functions, function_name::is_not_distinct, {type, type}, test_distinct<T, false>);
}

}  // namespace

void add_comparisons(Functions& functions) {
  for_each_comparable_type([&]<class T>(const T&) { add_comparisons_of<T>(functions); });
  // Without these, real = numeric would be compared as real, not as double precision.
  for (std::string_view comparison : {"=", "<>", "<", "<=", ">", ">="}) {
    functions.accept(comparison, {float4, float8}, {float8, float8});
    functions.accept(comparison, {float8, float4}, {float8, float8});
    functions.accept(comparison, {name, text}, {text, text});  // And without these, varchar would be cut to a name.
    functions.accept(comparison, {text, name}, {text, text});
  }
  functions.total(function_name::negation, [](bool a) { return !a; });
  add_test(functions, function_name::is_null, {any}, test_null<true>);
  add_test(functions, function_name::is_not_null, {any}, test_null<false>);
  add_quantified<false, true, false>(functions, "=");
  add_quantified<true, false, true>(functions, "<>");
  add_quantified<true, false, false>(functions, "<");
  add_quantified<true, true, false>(functions, "<=");
  add_quantified<false, false, true>(functions, ">");
  add_quantified<false, true, true>(functions, ">=");
  functions.total("greatest", extreme<true>);
  functions.total("least", extreme<false>);
  functions.total("num_nulls", count_nulls<true>);
  functions.total("num_nonnulls", count_nulls<false>);
}

}  // namespace tufa
