#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/datum.h"
#include "core/functions/registry.h"
#include "core/polling.h"

// Turns a scalar lambda into a kernel, and reads the SQL signature from its C++ one. The lambda may take `Call` before
// its SQL arguments. It never sees a row outside the selection, so a branch that CASE did not take cannot raise. A NULL
// argument makes the result NULL, unless the parameter is a Datum or an optional.

namespace tufa {

using Call = const Invocation&;

/// A Datum is an anyelement, and an ArrayValue an anyarray. These two stand for other types.
struct AnyValue : Datum {};
template <TypeId element_type>
struct ArrayOf : ArrayValue {};
using TextArray = ArrayOf<TypeId::text>;
using IntArray = ArrayOf<TypeId::int4>;

/// The remaining arguments of a variadic function.
template <TypeId type>
struct Rest : std::vector<Datum> {};

/// The result of a set-returning function.
template <class T>
struct Set {
  explicit Set(std::function<std::optional<T>()> next) : next(std::move(next)) {}
  explicit Set(std::vector<T> values)
      : next([values = std::move(values), i = size_t{0}]() mutable {
          return i < values.size() ? std::optional<T>(std::move(values[i++])) : std::nullopt;
        }) {}

  std::function<std::optional<T>()> next;
};

// clang-format off
template <> struct Native<Datum> : NativeInfo<TypeId::anyelement, Datum> {};
template <> struct Native<AnyValue> : NativeInfo<TypeId::any, Datum> {};
template <> struct Native<ArrayValue> : NativeInfo<TypeId::anyarray, Text> {};
template <> struct Native<Record> : NativeInfo<TypeId::record, Text> {};
template <TypeId element> struct Native<ArrayOf<element>> : NativeInfo<array_of(element), Text> {};
template <TypeId type> struct Native<Rest<type>> : NativeInfo<type, Datum> {};
template <class T> struct Native<std::optional<T>> : Native<T> {};
template <class T> struct Native<Set<T>> : Native<T> {};
// clang-format on

template <class T>
concept Packable = std::derived_from<T, ArrayValue> || std::same_as<T, Record>;

template <class T>
void append_result(Vector& out, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    value ? append_result(out, *value) : out.append_null();
  } else if constexpr (Packable<T>) {
    out.append(value.pack());
  } else if constexpr (std::same_as<T, Datum>) {
    value.append_to(out);
  } else {
    out.append(value);
  }
}

namespace strict_detail {

/// Reads one parameter from the columns that start with its own.
template <class T>
struct Argument : Reader<T> {
  static constexpr bool takes_null = false;
  explicit Argument(std::span<const Column> columns) : Reader<T>(columns[0]) {}
};

/// Neighbouring rows often have the same one, which is then unpacked once.
template <Packable T>
struct Argument<T> : Argument<Text> {
  using Argument<Text>::Argument;
  const T& operator[](size_t row) const {
    const Text packed = Reader<Text>::operator[](row);
    if (packed.data() != std::exchange(last_bytes, packed.data())) last = {T::unpack(packed)};
    return last;
  }

  mutable const char* last_bytes = nullptr;
  mutable T last;
};

struct NullableArgument {
  static constexpr bool takes_null = true;
  explicit NullableArgument(std::span<const Column> columns) : columns(columns) {}
  std::span<const Column> columns;
};

template <std::derived_from<Datum> T>
struct Argument<T> : NullableArgument {
  using NullableArgument::NullableArgument;
  T operator[](size_t row) const { return {Datum::at(columns[0], row)}; }
};

template <class T>
struct Argument<std::optional<T>> : NullableArgument {
  using NullableArgument::NullableArgument;
  std::optional<T> operator[](size_t row) const {
    return columns[0].is_null(row) ? std::nullopt : std::optional<T>(Argument<T>(columns)[row]);
  }
};

template <TypeId type>
struct Argument<Rest<type>> : NullableArgument {
  static constexpr bool is_variadic = true;
  using NullableArgument::NullableArgument;
  Rest<type> operator[](size_t row) const {
    Rest<type> values;
    for (const Column& column : columns) values.push_back(Datum::at(column, row));
    return values;
  }
};

/// The same from the items of one array.
template <class R>
struct Spread : R {};

template <class R>
struct Argument<Spread<R>> : Argument<ArrayValue> {
  using Argument<ArrayValue>::Argument;
  R operator[](size_t row) const { return {Argument<ArrayValue>::operator[](row).items}; }
};

template <class T>
concept Variadic = requires {
  Argument<T>::is_variadic;
};

template <class Lambda, bool takes_invocation, class Result, class... Args>
struct Loop {
  static constexpr bool is_variadic = (Variadic<Args> || ...);
  static constexpr bool is_always_quick = (std::is_scalar_v<Result> && ... && std::is_scalar_v<Args>);
  using Spreading = Loop<Lambda, takes_invocation, Result, std::conditional_t<Variadic<Args>, Spread<Args>, Args>...>;

  static Function describe(std::string_view name, Raises raises) {
    Function function{.name = std::string(name),
                      .parameters = {type_of<Args>...},
                      .result = type_of<Result>,
                      .raises = raises,
                      .strict = !(Argument<Args>::takes_null || ...),
                      .is_variadic = is_variadic};
    if constexpr (requires(Result set) { set.next; }) {
      function.make_generator = [](Call call, size_t row) {
        return generate(call, row, std::index_sequence_for<Args...>());
      };
    } else {
      function.kernel = kernel;
    }
    return function;
  }

  static Column kernel(Call call) { return run(call, std::index_sequence_for<Args...>()); }

  template <class... Values>
  static decltype(auto) apply([[maybe_unused]] Call call, Values&&... values) {
    if constexpr (takes_invocation) {
      return Lambda{}(call, std::forward<Values>(values)...);
    } else {
      return Lambda{}(std::forward<Values>(values)...);
    }
  }

  template <size_t... i>
  static Column run(Call call, std::index_sequence<i...> /*positions*/) {
    const bool has_nulls = ((!Argument<Args>::takes_null && call.args[i].vector->has_nulls()) || ...);
    Vector out(call.result.id, call.rows);
    [&](const Argument<Args>&... values) {
      auto is_missing = [&](size_t row) {
        if (!is_always_quick && row % 16 == 15) poll_cancellation();
        return has_nulls && ((!Argument<Args>::takes_null && call.args[i].is_null(row)) || ...);
      };
      if constexpr (std::is_scalar_v<Result> || std::same_as<Result, Numeric>) {
        out.append_each<Result>(call.rows, is_missing,
                                [&]([[maybe_unused]] size_t row) { return apply(call, values[row]...); });
      } else {
        for (size_t row = 0; row < call.rows; ++row) {
          is_missing(row) ? out.append_null() : append_result(out, apply(call, values[row]...));
        }
      }
    }(Argument<Args>(call.args.subspan(i))...);
    return Column(std::move(out));
  }

  template <size_t... i>
  static Generator generate(Call call, [[maybe_unused]] size_t row, std::index_sequence<i...> /*positions*/) {
    if (((!Argument<Args>::takes_null && call.args[i].is_null(row)) || ...)) return [](Vector&) { return false; };
    return [set = apply(call, Argument<Args>(call.args.subspan(i))[row]...)](Vector& out) {
      auto value = set.next();
      if (value) append_result(out, *value);
      return value.has_value();
    };
  }
};

template <class CallOperator>
struct LoopFor;

template <class Lambda, class Result, class... Args>
struct LoopFor<Result (Lambda::*)(Args...) const> : Loop<Lambda, false, Result, std::decay_t<Args>...> {};

template <class Lambda, class Result, class... Args>
struct LoopFor<Result (Lambda::*)(Call, Args...) const> : Loop<Lambda, true, Result, std::decay_t<Args>...> {};

}  // namespace strict_detail

template <class Lambda>
Function strict_function(std::string_view name, Lambda /*lambda*/, Raises raises = Raises::sometimes) {
  return strict_detail::LoopFor<decltype(&Lambda::operator())>::describe(name, raises);
}

template <class Lambda>
Function& Functions::strict(std::string_view name, Lambda lambda, Raises raises) {
  using Loop = strict_detail::LoopFor<decltype(&Lambda::operator())>;
  Function function = strict_function(name, lambda, raises);
  if constexpr (Loop::is_variadic) {
    Function& twin = add({std::string(function_name::spread) + function.name, function.parameters, function.result,
                          Loop::Spreading::kernel});
    twin.parameters.back() =
        is_polymorphic(function.parameters.back()) ? TypeId::anyarray : array_of(function.parameters.back());
    twin.strict = false;
    overloads_[twin.name].back().accepted = twin.parameters;
  }
  return add(std::move(function));
}

}  // namespace tufa
