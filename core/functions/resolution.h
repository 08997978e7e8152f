#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/functions/registry.h"

// PostgreSQL's rules for choosing types (chapter 10 of its manual).

namespace tufa {

struct ResolvedCall {
  const Function& function;
  std::vector<TypeId> parameters;  // What to cast each argument to, and then the types of the defaults that follow.
};

/// The overload that a call means. Throws if there is none, or no best one.
ResolvedCall resolve_call(const Functions& functions, std::string_view name, std::span<const TypeId> arguments);
/// The type that a function gives for arguments that have been cast to its parameters.
Type result_type(const Function& function, std::span<const Type> arguments);

/// The one type for the branches of a `construct` such as CASE or UNION. Throws if they have none.
Type common_type(const Functions& functions, std::span<const Type> types, std::string_view construct);
std::optional<Type> find_common_type(const Functions& functions, std::span<const Type> types);

}  // namespace tufa
