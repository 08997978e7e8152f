#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/functions/registry.h"

// PostgreSQL's rules for choosing types (chapter 10 of its manual).

namespace tufa {

/// The overload that a call means. Throws if there is none, or no best one.
const Functions::Overload& resolve_call(const Functions& functions, std::string_view name,
                                        std::span<const TypeId> arguments);

/// The one type for the branches of a `construct` such as CASE or UNION. Throws if they have none.
Type common_type(const Functions& functions, std::span<const Type> types, std::string_view construct);
std::optional<Type> find_common_type(const Functions& functions, std::span<const Type> types);

}  // namespace tufa
