#include "core/functions/registry.h"

#include <fmt/format.h>

#include <cassert>
#include "core/lists.h"

namespace tufa {

bool is_operator_name(std::string_view name) { return !name.empty() && !is_letter(name[0]) && name[0] != '_'; }

std::string Function::signature() const {
  std::vector<std::string_view> types;
  types.reserve(parameters.size());
  for (TypeId parameter : parameters) types.push_back(info(parameter).name);
  if (is_operator_name(name) && types.size() == 2) return fmt::format("{} {} {}", types[0], name, types[1]);
  return fmt::format("{}({})", name, fmt::join(types, ", "));
}

const Functions& Functions::builtin() {
  // Never destroyed, like the workers that use it.
  static const Functions* const builtin = [] {
    auto* functions = new Functions;
    // The first cast between two types stands, so the catalog's and geometry's come before those that all types have.
    for (auto add_family : {add_catalog_types,
                            add_geometry_formats,
                            add_aggregates,
                            add_arithmetic,
                            add_array_functions,
                            add_array_syntax,
                            add_binary_functions,
                            add_casts,
                            add_collecting_aggregates,
                            add_comparisons,
                            add_datetime_arithmetic,
                            add_datetime_fields,
                            add_datetime_functions,
                            add_formatting_functions,
                            add_geometry_accessors,
                            add_geometry_builders,
                            add_geometry_operations,
                            add_geometry_relations,
                            add_json_builders,
                            add_json_editors,
                            add_json_readers,
                            add_math_functions,
                            add_pattern_functions,
                            add_records,
                            add_series,
                            add_statistics,
                            add_text_functions,
                            add_time_windows,
                            add_window_functions}) {
      add_family(*functions);
    }
    return functions;
  }();
  return *builtin;
}

Functions Functions::extended() const {
  Functions more;
  more.overloads_ = overloads_;
  more.casts_ = casts_;
  return more;
}

Function& Functions::add(Function function) {
  Function& added = functions_.emplace_back(std::move(function));
  overloads_[added.name].push_back({added.parameters, &added});
  return added;
}

void Functions::accept(std::string_view name, std::vector<TypeId> accepted, const std::vector<TypeId>& parameters) {
  const Function* function = find(name, parameters);
  assert(function != nullptr);
  overloads_[std::string(name)].push_back({std::move(accepted), function});
}

void Functions::alias(std::string_view name, std::string_view existing) {
  append_all(overloads_[std::string(name)], overloads(existing));
}

void Functions::reserve(std::string_view name, std::vector<TypeId> accepted) {
  overloads_[std::string(name)].push_back({std::move(accepted), nullptr});
}

void Functions::add_cast(Function function, Coercion coercion) {
  const Function& added = functions_.emplace_back(std::move(function));
  casts_.try_emplace({added.parameters[0], added.result}, Cast{&added, coercion});
}

std::vector<std::string> Functions::names() const {
  return map_to_vector(overloads_, [](const auto& entry) { return entry.first; });
}

std::span<const Functions::Overload> Functions::overloads(std::string_view name) const {
  auto found = overloads_.find(name);
  return found == overloads_.end() ? std::span<const Overload>() : found->second;
}

const Function* Functions::find(std::string_view name, const std::vector<TypeId>& parameters) const {
  for (const Overload& overload : overloads(name)) {
    if (overload.function != nullptr && overload.function->parameters == parameters) return overload.function;
  }
  return nullptr;
}

const Function* Functions::find_cast(TypeId from, TypeId to, Coercion allowed) const {
  auto found = casts_.find({from, to});
  return found != casts_.end() && found->second.coercion <= allowed ? found->second.function : nullptr;
}

const Function* Functions::find_fit(TypeId type) const {
  return find(function_name::fit, {is_array(type) ? TypeId::anyarray : type == TypeId::varchar ? TypeId::text : type});
}

}  // namespace tufa
