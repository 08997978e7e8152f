#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/functions/function.h"

namespace tufa {

enum class Coercion : uint8_t {
  implicit,
  assignment,  // Where SQL asks for a type, as LIMIT does.
  explicit_only,
};

/// Every function, operator, cast and aggregate, by name.
class Functions {
 public:
  /// A way to call a function: with arguments of the `accepted` types, which are cast to its parameters.
  struct Overload {
    std::vector<TypeId> accepted;
    const Function* function;  // Null if PostgreSQL has the overload and Tufa lacks it.
  };

  static const Functions& builtin();
  /// A registry to which more can be added. It must not outlive this one.
  Functions extended() const;

  Function& add(Function function);
  /// Adds a scalar lambda, from which the signature is read. Defined in strict.h.
  template <class Lambda>
  Function& strict(std::string_view name, Lambda lambda, Raises raises = Raises::sometimes);
  /// The same, for one that never raises.
  template <class Lambda>
  Function& total(std::string_view name, Lambda lambda) {
    return strict(name, lambda, Raises::never);
  }
  /// Lets the overload that takes `parameters` also be called with the `accepted` types.
  void accept(std::string_view name, std::vector<TypeId> accepted, const std::vector<TypeId>& parameters);
  void alias(std::string_view name, std::string_view existing);
  /// Keeps a call that PostgreSQL would resolve to this overload from resolving to another.
  void reserve(std::string_view name, std::vector<TypeId> accepted);
  void add_cast(Function function, Coercion coercion);

  /// Sorted.
  std::vector<std::string> names() const;
  std::span<const Overload> overloads(std::string_view name) const;
  const Function* find(std::string_view name, const std::vector<TypeId>& parameters) const;
  const Function* find_cast(TypeId from, TypeId to, Coercion allowed) const;
  /// What applies a modifier to a value of the type.
  const Function* find_fit(TypeId type) const;

 private:
  struct Cast {
    const Function* function;
    Coercion coercion;
  };

  std::deque<Function> functions_;
  std::map<std::string, std::vector<Overload>, std::less<>> overloads_;
  std::map<std::pair<TypeId, TypeId>, Cast> casts_;
};

// The built-in families, a source file each.
void add_aggregates(Functions& functions);
void add_arithmetic(Functions& functions);
void add_array_functions(Functions& functions);
void add_array_syntax(Functions& functions);
void add_binary_functions(Functions& functions);
void add_casts(Functions& functions);
void add_catalog_types(Functions& functions);
void add_collecting_aggregates(Functions& functions);
void add_comparisons(Functions& functions);
void add_datetime_arithmetic(Functions& functions);
void add_datetime_fields(Functions& functions);
void add_datetime_functions(Functions& functions);
void add_formatting_functions(Functions& functions);
void add_geometry_accessors(Functions& functions);
void add_geometry_builders(Functions& functions);
void add_geometry_formats(Functions& functions);
void add_geometry_operations(Functions& functions);
void add_geometry_relations(Functions& functions);
void add_json_builders(Functions& functions);
void add_json_editors(Functions& functions);
void add_json_readers(Functions& functions);
void add_math_functions(Functions& functions);
void add_pattern_functions(Functions& functions);
void add_records(Functions& functions);
void add_series(Functions& functions);
void add_statistics(Functions& functions);
void add_text_functions(Functions& functions);
void add_time_windows(Functions& functions);
void add_window_functions(Functions& functions);

}  // namespace tufa
