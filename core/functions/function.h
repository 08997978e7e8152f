#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/types/datetime_text.h"

namespace tufa {

/// One call of a function, on a batch of rows.
struct Invocation {
  std::span<const Column> args;
  size_t rows;
  Type result;  // With its modifier.
  const Environment& environment;
};

using Kernel = Column (*)(const Invocation&);

/// The running state of one aggregate call, for all groups.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void resize(size_t group_count) = 0;
  /// Adds row `i` of the arguments to group `groups[i]`.
  virtual void add(std::span<const Column> args, std::span<const uint32_t> groups) = 0;
  virtual Vector finish(size_t first_group, size_t count) const = 0;
  virtual size_t heap_bytes() const = 0;
};

/// Whether some arguments make the function fail. The optimizer moves a call freely only if none do.
enum class Raises : uint8_t {
  sometimes,
  never,
  for_some_divisors,  // Never, if the second argument is a constant other than 0 and -1.
  for_some_patterns,  // Never, if the second argument is a constant that does not end in a backslash.
};

/// One overload of a function, an operator, a cast or an aggregate.
struct Function {
  std::string name;
  std::vector<TypeId> parameters;
  TypeId result;
  Kernel kernel = nullptr;
  std::unique_ptr<Accumulator> (*make_accumulator)() = nullptr;
  Raises raises = Raises::sometimes;
  bool strict = true;        // NULL in, NULL out.
  bool is_volatile = false;  // May give another result for the same arguments.

  bool is_aggregate() const { return make_accumulator != nullptr; }
  /// "int4 + int4" for an operator, "lower(text)" otherwise.
  std::string signature() const;
};

/// The names of functions that SQL spells as syntax.
namespace function_name {
inline constexpr std::string_view cast = "CAST";
inline constexpr std::string_view relabel = "RELABEL";  // A cast that changes nothing but the type's name.
inline constexpr std::string_view fit = "FIT";          // Applies a modifier, as in numeric(10,2).
inline constexpr std::string_view negation = "NOT";
inline constexpr std::string_view is_null = "IS NULL";
inline constexpr std::string_view is_not_null = "IS NOT NULL";
inline constexpr std::string_view is_distinct = "IS DISTINCT FROM";
inline constexpr std::string_view is_not_distinct = "IS NOT DISTINCT FROM";
inline constexpr std::string_view like = "~~";
}  // namespace function_name

/// Whether the name is written between or before its arguments, like + and unlike lower.
bool is_operator_name(std::string_view name);

}  // namespace tufa
