#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "optimizer/algebra/builder.h"

namespace tufa {

class Metadata;

/// What a rule is given besides the operators of its pattern.
struct Match {
  Builder& b;
  Metadata& metadata;
  /// The convention that an implementation rule is asked for, or all the traits that an enforcer is.
  Traits required;
  /// In a stage that goes top down: the columns that are used above. A rule's result may lack the others.
  std::optional<ColumnSet> wanted;
};

/// Finds other expressions that give the same rows. Make one with `rule`.
struct Rule {
  std::string_view name;
  const OperatorKind* top;    // Subset matches a whole set, as enforcers do.
  const OperatorKind* below;  // The first input's kind, or null for any.
  /// Null for a transformation rule, whose results are logical. Otherwise this is an implementation rule, which fires
  /// once for each logical expression, or an enforcer, which fires for each subset in this convention.
  const Convention* convention;
  std::function<std::vector<Rel>(Match&, Rel top, Rel below)> apply;
  bool substitutes = false;  // Its result is always better, so it fires first, and what it matched is dropped.

  bool is_enforcer() const { return top == &kind_of<Subset>; }
};

using Rules = std::vector<Rule>;

namespace rule_detail {

inline std::vector<Rel> results(std::vector<Rel> rels) { return rels; }
inline std::vector<Rel> results(std::optional<Rel> rel) { return rel ? std::vector{*rel} : std::vector<Rel>(); }

template <class Context>
Context& context(Match& match) {
  if constexpr (std::same_as<Context, Builder>) {
    return match.b;
  } else {
    return match;
  }
}

template <class Result, class Context, class Top>
Rule describe(std::string_view name, const Convention* convention, std::function<Result(Context&, const Top&)> body) {
  return {name, &kind_of<Top>, nullptr, convention, [body](Match& match, Rel top, Rel /*below*/) {
            return results(body(context<Context>(match), *top.as<Top>()));
          }};
}

template <class Result, class Context, class Top, class Below>
Rule describe(std::string_view name, const Convention* convention,
              std::function<Result(Context&, const Top&, const Below&)> body) {
  return {name, &kind_of<Top>, &kind_of<Below>, convention, [body](Match& match, Rel top, Rel below) {
            return results(body(context<Context>(match), *top.as<Top>(), *below.as<Below>()));
          }};
}

}  // namespace rule_detail

/// `body` takes a Builder or a Match, an operator, and maybe that operator's first input: its parameter types are the
/// pattern. It returns a Rel, an optional one or a vector of them.
template <class Body>
Rule rule(std::string_view name, Body body, const Convention* convention = nullptr) {
  return rule_detail::describe(name, convention, std::function(body));
}

template <class Body>
Rule substitution(std::string_view name, Body body) {
  Rule made = rule(name, body);
  made.substitutes = true;
  return made;
}

}  // namespace tufa
