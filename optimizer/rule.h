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
  Traits required;  // What an implementation rule is asked to deliver.
};

/// Finds other expressions that give the same rows. Make one with `rule`.
struct Rule {
  std::string_view name;
  const OperatorKind* top;    // Subset matches a whole set, as enforcers do.
  const OperatorKind* below;  // The first input's kind, or null for any.
  /// An implementation rule fires once for each set of traits that is required in this convention. Without one, it is
  /// a transformation rule, which fires once.
  const Convention* convention;
  std::function<std::vector<Rel>(Match&, Rel top, Rel below)> apply;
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

}  // namespace tufa
