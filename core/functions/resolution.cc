#include "core/functions/resolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/error.h"
#include "core/names.h"

namespace tufa {
namespace {

using Overload = Functions::Overload;

bool converts_implicitly(const Functions& functions, TypeId from, TypeId to) {
  return from == to || from == TypeId::unknown || functions.find_cast(from, to, Coercion::implicit) != nullptr;
}

std::string describe_call(std::string_view name, std::span<const TypeId> arguments) {
  std::vector<std::string_view> types;
  for (TypeId argument : arguments) types.push_back(info(argument).sql_name);
  if (!is_operator_name(name)) return fmt::format("{}({})", name, fmt::join(types, ", "));
  return types.size() == 1 ? fmt::format("{} {}", name, types[0]) : fmt::format("{} {} {}", types[0], name, types[1]);
}

/// The best type so far, and the first that does not go with it.
std::pair<TypeId, std::optional<TypeId>> merge_types(const Functions& functions, std::span<const Type> types) {
  TypeId best = TypeId::unknown;
  for (Type type : types) {
    if (type.id == TypeId::unknown || type.id == best) continue;
    if (best != TypeId::unknown && info(type.id).category != info(best).category) return {best, type.id};
    bool widens = !info(best).preferred && converts_implicitly(functions, best, type.id) &&
                  !converts_implicitly(functions, type.id, best);
    if (best == TypeId::unknown || widens) best = type.id;
  }
  return {best == TypeId::unknown ? TypeId::text : best, std::nullopt};
}

/// A list of parameters, made as long as a call needs: by repeating a variadic one, or by leaving out defaults.
std::optional<std::vector<TypeId>> fit_to_count(const Overload& overload, size_t count) {
  std::vector<TypeId> types = overload.accepted;
  if (count == types.size()) return types;
  if (overload.function == nullptr) return std::nullopt;
  if (count > types.size() ? !overload.function->is_variadic
                           : count + overload.function->defaults.size() < types.size())
    return std::nullopt;
  types.resize(count, TypeId(types.back()));
  return types;
}

/// The element type that the polymorphic parameters stand for, if the arguments agree on one.
std::optional<TypeId> bound_element(const Functions& functions, std::span<const TypeId> parameters,
                                    std::span<const TypeId> arguments) {
  std::vector<Type> elements;
  bool has_array = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (parameters[i] == TypeId::anyelement) elements.emplace_back(arguments[i]);
    if (parameters[i] != TypeId::anyarray) continue;
    const TypeId array = as_array(arguments[i]);
    if (!is_array(array) && array != TypeId::unknown) return std::nullopt;
    elements.emplace_back(element_of(array));
    has_array = true;
  }
  const TypeId best = merge_types(functions, elements).first;
  bool agree = std::ranges::all_of(elements, [&](Type each) { return converts_implicitly(functions, each.id, best); });
  return agree && !(has_array && is_array(best)) ? std::optional(best) : std::nullopt;
}

class Resolution {
 public:
  Resolution(const Functions& functions, std::string_view name, std::span<const TypeId> arguments)
      : functions_(functions), arguments_(arguments) {
    for (const Overload& overload : functions.overloads(name)) {
      if (auto types = fit_to_count(overload, arguments.size())) fitted_.push_back({*types, overload.function});
    }
    for (const Overload& overload : fitted_) {
      if (accepts(overload, arguments)) candidates_.push_back(&overload);
    }
    if (is_operator_name(name) && arguments.size() == 2) prefer_one_type_on_both_sides();
    keep_most([](TypeId given, TypeId wanted) { return given == wanted; });
    keep_most([](TypeId given, TypeId wanted) {
      return given == wanted || (info(wanted).preferred && info(wanted).category == info(given).category);
    });
    if (candidates_.size() > 1) settle_unknowns_by_category();
    if (candidates_.size() > 1) settle_unknowns_as_the_known_type();
  }

  const std::vector<const Overload*>& candidates() const { return candidates_; }

 private:
  bool accepts(const Overload& overload, std::span<const TypeId> types) const {
    auto converts = [&](TypeId from, TypeId to) {
      return is_polymorphic(to) || converts_implicitly(functions_, from, to);
    };
    return std::ranges::equal(types, overload.accepted, converts) &&
           bound_element(functions_, overload.accepted, types);
  }

  template <class Predicate>
  void keep_if_any(Predicate keep) {
    if (std::ranges::any_of(candidates_, keep)) std::erase_if(candidates_, std::not_fn(keep));
  }

  template <class Matches>
  void keep_most(Matches matches) {
    auto score = [&](const Overload* candidate) {
      int count = 0;
      for (size_t i = 0; i < arguments_.size(); ++i) count += matches(arguments_[i], candidate->accepted[i]) ? 1 : 0;
      return count;
    };
    int best = 0;
    for (const Overload* candidate : candidates_) best = std::max(best, score(candidate));
    keep_if_any([&](const Overload* candidate) { return score(candidate) == best; });
  }

  void prefer_one_type_on_both_sides() {
    if (arguments_[0] != TypeId::unknown && arguments_[1] != TypeId::unknown) return;
    TypeId known = arguments_[arguments_[0] == TypeId::unknown ? 1 : 0];
    keep_if_any([&](const Overload* candidate) { return candidate->accepted == std::vector{known, known}; });
  }

  /// What an unknown argument is taken for: a string if any candidate wants one, or else what all of them want.
  std::optional<TypeCategory> category_at(size_t i) const {
    std::optional<TypeCategory> agreed = info(candidates_[0]->accepted[i]).category;
    for (const Overload* candidate : candidates_) {
      TypeCategory category = info(candidate->accepted[i]).category;
      if (category == TypeCategory::string) return category;
      if (category != agreed) agreed.reset();
    }
    return agreed;
  }

  void settle_unknowns_by_category() {
    std::vector<std::pair<size_t, TypeCategory>> settled;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i] != TypeId::unknown) continue;
      std::optional<TypeCategory> category = category_at(i);
      if (!category) return;
      settled.emplace_back(i, *category);
    }
    for (const auto& unknown : settled) {
      auto wanted = [&](const Overload* candidate) { return info(candidate->accepted[unknown.first]); };
      keep_if_any([&](const Overload* candidate) { return wanted(candidate).category == unknown.second; });
      keep_if_any([&](const Overload* candidate) { return wanted(candidate).preferred; });
    }
  }

  void settle_unknowns_as_the_known_type() {
    std::vector<TypeId> known(arguments_.begin(), arguments_.end());
    std::erase(known, TypeId::unknown);
    if (known.empty() || std::ranges::count(known, known[0]) != std::ssize(known)) return;
    std::vector<TypeId> assumed(arguments_.size(), known[0]);
    keep_if_any([&](const Overload* candidate) { return accepts(*candidate, assumed); });
  }

  const Functions& functions_;
  std::span<const TypeId> arguments_;
  std::vector<Overload> fitted_;
  std::vector<const Overload*> candidates_;
};

ResolvedCall bind_parameters(const Functions& functions, const Function& function, std::span<const TypeId> arguments) {
  std::vector<TypeId> types = function.parameters;
  if (arguments.size() > types.size()) types.resize(arguments.size(), TypeId(types.back()));
  const TypeId element = bound_element(functions, types, arguments).value();
  for (size_t i = 0; i < types.size(); ++i) {
    if (!is_polymorphic(types[i])) continue;
    TypeId own = i < arguments.size() && arguments[i] != TypeId::unknown ? arguments[i] : TypeId::text;
    types[i] = types[i] == TypeId::any ? own : types[i] == TypeId::anyarray ? array_of(element) : element;
  }
  return {function, std::move(types)};
}

/// Its fields are known if they are the same in all that are not NULL.
Type common_record_type(TypeId id, std::span<const Type> types) {
  const Type first = *std::ranges::find(types, id, &Type::id);
  return std::ranges::all_of(types, [&](Type type) { return type == first || type.id != id; }) ? first : id;
}

}  // namespace

Type result_type(const Function& function, std::span<const Type> arguments) {
  if (!is_polymorphic(function.result)) return function.result;
  std::vector<Type> elements;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypeId parameter = function.parameters[std::min(i, function.parameters.size() - 1)];
    if (parameter == TypeId::anyelement) elements.push_back(arguments[i]);
    if (parameter == TypeId::anyarray) elements.push_back(arguments[i].element());
  }
  // A modifier comes through syntax, but not through a function. A record's fields come through both.
  const bool is_syntax =
      !is_operator_name(function.name) &&
      ((function.name != to_lower(function.name) && !function.name.ends_with(function_name::within_group)) ||
       function.name == "greatest" || function.name == "least");
  const bool agree = std::ranges::count(elements, elements[0]) == std::ssize(elements);
  const Type type = agree && (is_syntax || elements[0].has_records()) ? elements[0] : elements[0].id;
  return function.result == TypeId::anyarray ? type.array() : type;
}

ResolvedCall resolve_call(const Functions& functions, std::string_view name, std::span<const TypeId> arguments) {
  for (const Overload& overload : functions.overloads(name)) {
    if (overload.function != nullptr && std::ranges::equal(overload.accepted, arguments))
      return bind_parameters(functions, *overload.function, arguments);
  }
  Resolution resolution(functions, name, arguments);
  const auto& candidates = resolution.candidates();
  if (candidates.size() == 1 && candidates[0]->function != nullptr)
    return bind_parameters(functions, *candidates[0]->function, arguments);

  bool is_operator = is_operator_name(name);
  std::string call = describe_call(name, arguments);
  if (candidates.size() == 1) {
    throw not_supported((is_operator ? "operator " : "function ") + describe_call(name, candidates[0]->accepted));
  }
  std::string_view problem = candidates.empty() ? "does not exist" : "is not unique";
  throw SqlError(
      candidates.empty() ? sqlstate::undefined_function : sqlstate::ambiguous_function, "{}",
      is_operator ? fmt::format("operator {}: {}", problem, call) : fmt::format("function {} {}", call, problem))
      .with_hint(functions.overloads(name).empty() ? suggest(name, functions.names()) : "Add explicit type casts.");
}

std::optional<Type> find_common_type(const Functions& functions, std::span<const Type> types) {
  auto [best, misfit] = merge_types(functions, types);
  if (misfit) return std::nullopt;
  if (Type(best).has_records()) return common_record_type(best, types);
  bool all_alike = types[0].id == best && std::ranges::count(types, types[0]) == std::ssize(types);
  return all_alike ? types[0] : Type(best);
}

Type common_type(const Functions& functions, std::span<const Type> types, std::string_view construct) {
  if (std::optional<Type> type = find_common_type(functions, types)) return *type;
  auto [best, misfit] = merge_types(functions, types);
  throw SqlError(sqlstate::datatype_mismatch, "{} types {} and {} cannot be matched", construct, info(best).sql_name,
                 info(*misfit).sql_name);
}

}  // namespace tufa
