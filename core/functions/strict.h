#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/functions/registry.h"

// Turns a scalar lambda into a kernel. The lambda may take `const Invocation&` before its SQL arguments. It never sees
// a row with a NULL argument, nor one outside the selection, so a branch that CASE did not take cannot raise.

namespace tufa {
namespace strict_detail {

template <class Lambda, bool takes_invocation, class Result, class... Args>
struct Loop {
  static Function describe(std::string_view name, Raises raises) {
    return {.name = std::string(name),
            .parameters = {type_of<Args>...},
            .result = type_of<Result>,
            .kernel = [](const Invocation& call) { return run(call, std::index_sequence_for<Args...>()); },
            .raises = raises};
  }

  template <size_t... i>
  static Column run(const Invocation& call, std::index_sequence<i...> /*positions*/) {
    const bool has_nulls = (call.args[i].vector->has_nulls() || ...);
    Vector out(type_of<Result>, call.rows);
    [&](const Reader<Args>&... values) {
      for (size_t row = 0; row < call.rows; ++row) {
        if (has_nulls && (call.args[i].is_null(row) || ...)) {
          out.append_null();
        } else if constexpr (takes_invocation) {
          out.append(Lambda{}(call, values[row]...));
        } else {
          out.append(Lambda{}(values[row]...));
        }
      }
    }(Reader<Args>(call.args[i])...);
    return Column(std::move(out));
  }
};

template <class CallOperator>
struct LoopFor;

template <class Lambda, class Result, class... Args>
struct LoopFor<Result (Lambda::*)(Args...) const> : Loop<Lambda, false, Result, std::decay_t<Args>...> {};

template <class Lambda, class Result, class... Args>
struct LoopFor<Result (Lambda::*)(const Invocation&, Args...) const>
    : Loop<Lambda, true, Result, std::decay_t<Args>...> {};

}  // namespace strict_detail

template <class Lambda>
Function strict_function(std::string_view name, Lambda /*lambda*/, Raises raises = Raises::sometimes) {
  return strict_detail::LoopFor<decltype(&Lambda::operator())>::describe(name, raises);
}

template <class Lambda>
Function& Functions::strict(std::string_view name, Lambda lambda, Raises raises) {
  return add(strict_function(name, lambda, raises));
}

}  // namespace tufa
