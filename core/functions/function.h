#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <functional>
#include <optional>
#include "core/batch.h"
#include "core/types/datetime_text.h"

namespace tufa {

/// One call of a function, on a batch of rows.
struct Invocation {
  std::span<const Column> args;
  size_t rows;
  Type result;  // With its modifier.
  const Environment& environment;
  /// Where the kernel may keep what it has worked out, for the next batch of the same call and thread. May be null.
  std::shared_ptr<void>* memo = nullptr;
};

using Kernel = Column (*)(const Invocation&);

/// Appends the next value of a set, or returns false at its end. It may view the arguments that it was made from.
using Generator = std::function<bool(Vector& out)>;

/// The running state of one aggregate call, for all groups.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void resize(size_t group_count) = 0;
  /// Adds row `i` of the arguments to group `groups[i]`.
  virtual void add(std::span<const Column> args, std::span<const uint32_t> groups) = 0;
  /// Appends the results so far.
  virtual void finish(size_t first_group, size_t count, Vector& out) const = 0;
  /// Adds what a group of another accumulator of the same function has had. Only if the function `merges`.
  virtual void merge(size_t group, const Accumulator& other, size_t other_group) = 0;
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
  struct Optional {
    std::string name;
    std::optional<std::string> literal;  // Nothing for NULL.
  };
  struct Field {
    std::string name;
    TypeId type;
  };

  /// Gives the last parameters names and defaults.
  Function& with_defaults(std::vector<Optional> last) {
    defaults = std::move(last);
    return *this;
  }

  std::string name;
  std::vector<TypeId> parameters;
  TypeId result;

  // One of these is set, but for a window function, which the engine knows by name.
  Kernel kernel = nullptr;
  Generator (*make_generator)(const Invocation&, size_t row) = nullptr;
  std::unique_ptr<Accumulator> (*make_accumulator)(const Environment&) = nullptr;

  Raises raises = Raises::sometimes;
  bool strict = true;        // NULL in, NULL out.
  bool is_volatile = false;  // May give another result for the same arguments.
  bool is_variadic = false;  // The last parameter stands for one argument or more.
  bool merges = false;
  std::vector<Optional> defaults;
  std::vector<Field> fields;  // Of the record that it gives, or the name of its one column in FROM.

  bool is_aggregate() const { return make_accumulator != nullptr; }
  bool returns_set() const { return make_generator != nullptr; }
  bool is_window() const { return kernel == nullptr && !is_aggregate() && !returns_set(); }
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
inline constexpr std::string_view array = "ARRAY";
inline constexpr std::string_view stacked_array = "STACK";  // ARRAY of arrays.
inline constexpr std::string_view subscript = "SUBSCRIPT";
inline constexpr std::string_view slice = "SLICE";  // The array, then the bounds of each dimension.
inline constexpr std::string_view row = "ROW";      // The fields' names as an array, then their values.
inline constexpr std::string_view field = "FIELD";  // A record, a position from 0, and a NULL of the field's type.
inline constexpr std::string_view null_fields = "NULL FIELDS";  // Whether the fields are all NULL, or all not.
inline constexpr std::string_view placeholder = "PLACEHOLDER";  // For $n, given n, in a query that is only described.
inline constexpr std::string_view argument = "ARGUMENT";        // See `ExprBuilder::argument`.
inline constexpr std::string_view any_value = "ANY VALUE";
inline constexpr std::string_view only_value = "ONLY VALUE";  // A value, which fails if a count is more than one.
inline constexpr std::string_view row_count = "ROW COUNT";    // A count, which fails if it is negative, and its clause.
inline constexpr std::string_view one_row = "ONE ROW";        // A set of one value.
inline constexpr std::string_view json_column =
    "JSON COLUMN";  // An object, a key and a type's OID: text for that type to read.
inline constexpr std::string_view frame_offset = "FRAME OFFSET";  // Checks a number of rows or groups.
inline constexpr std::string_view range_bound =
    "RANGE BOUND";  // A key, an offset, whether to subtract it, and whether that gives the upper bound.
inline constexpr std::string_view boxes_meet = "&&";
inline constexpr std::string_view reach = "REACH";  // A box around all that is within a distance of a geometry.
// Prefixes and suffixes.
inline constexpr std::string_view spread = "VARIADIC ";  // Takes an array for its last arguments.
inline constexpr std::string_view any = " ANY";
inline constexpr std::string_view all = " ALL";
inline constexpr std::string_view within_group = " WITHIN GROUP";  // Takes the group's values last, as a sorted array.
}  // namespace function_name

/// Whether the name is written between or before its arguments, like + and unlike lower.
bool is_operator_name(std::string_view name);

}  // namespace tufa
