#include "core/types/regex.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/polling.h"

namespace tufa {
namespace {

using Kind = RegexNode::Kind;
using Preference = RegexNode::Preference;

constexpr size_t max_states = 100'000;
constexpr size_t most_remembered = 32;

const RegexNode* find_group(const RegexNode& node, size_t group) {
  if (node.kind == Kind::group && node.group == group) return &node;
  for (const RegexNode& part : node.parts) {
    if (const RegexNode* found = part.has_groups ? find_group(part, group) : nullptr) return found;
  }
  return nullptr;
}

void forget_groups(const RegexNode& node, Regex::Match& match) {
  if (!node.has_groups) return;
  if (node.kind == Kind::group) match[node.group].reset();
  for (const RegexNode& part : node.parts) forget_groups(part, match);
}

}  // namespace

std::shared_ptr<Regex> Regex::of(std::string_view pattern, RegexOptions options) {
  struct Entry {
    std::string pattern;
    RegexOptions options;
    std::shared_ptr<Regex> regex;
  };
  thread_local std::vector<Entry> recent;
  for (const Entry& entry : recent) {
    if (entry.pattern == pattern && entry.options == options) return entry.regex;
  }
  if (recent.size() == most_remembered) recent.erase(recent.begin());
  recent.push_back({std::string(pattern), options, std::make_shared<Regex>(RegexSyntax::parse(pattern, options))});
  return recent.back().regex;
}

uint32_t Regex::Automaton::add(State state) {
  if (states.size() >= max_states)
    throw SqlError(sqlstate::invalid_regular_expression,
                   "invalid regular expression: regular expression is too complex");
  states.push_back(state);
  return states.size() - 1;
}

uint32_t Regex::Automaton::compile(const RegexNode& node, uint32_t next, bool is_copy) {
  switch (node.kind) {
    case Kind::sequence:
    case Kind::group:
      for (size_t i = 0; i < node.parts.size(); ++i) {
        next = compile(node.parts[direction == Direction::backward ? i : node.parts.size() - 1 - i], next, is_copy);
      }
      return node.parts.empty() ? add({nullptr, next, next}) : next;
    case Kind::alternation: {
      uint32_t choice = compile(node.parts[0], next, is_copy);
      for (size_t i = 1; i < node.parts.size(); ++i)
        choice = add({nullptr, compile(node.parts[i], next, is_copy), choice});
      return choice;
    }
    case Kind::repetition: {
      auto once = [&](uint32_t then) { return compile(node.parts[0], then, is_copy); };
      uint32_t rest = next;
      if (node.most == RegexNode::unbounded) {
        rest = add({.other = next});
        const uint32_t body = once(rest);
        states[rest].next = body;
      }
      for (int i = node.least; i < node.most; ++i) rest = add({nullptr, once(rest), next});
      for (int i = 0; i < node.least; ++i) rest = once(rest);
      return rest;
    }
    case Kind::back_reference: {
      const RegexNode* group = find_group(root, node.group);
      return group != nullptr ? compile(*group, next, true) : next;
    }
    default: return is_copy && node.kind != Kind::character ? next : add({&node, next});
  }
}

Regex::Positions Regex::reach(const RegexNode& node, Direction direction, size_t from, size_t limit, bool from_anywhere,
                              size_t most) {
  auto known = automata_.find({&node, direction});
  if (known == automata_.end()) {
    Automaton made{syntax_.root, direction};
    made.entry = made.compile(node, 0);
    made.visited.resize(made.states.size());
    known = automata_.emplace(std::pair(&node, direction), std::move(made)).first;
  }
  auto& [root, way, states, entry, visited, step, pending, waiting] = known->second;
  Positions found;
  pending.assign({entry});
  for (size_t position = from; !pending.empty();) {
    if (++step % 256 == 0) poll_cancellation();
    waiting.clear();
    while (!pending.empty()) {
      const uint32_t id = pending.back();
      const Automaton::State& state = states[id];
      pending.pop_back();
      if (std::exchange(visited[id], step) == step) continue;
      if (id == 0) {
        found.push_back(position);
      } else if (state.test == nullptr) {
        pending.insert(pending.end(), {state.next, state.other});
      } else if (state.test->kind == Kind::character) {
        waiting.push_back(id);
      } else if (holds(*state.test, position) != state.test->is_negated) {
        pending.push_back(state.next);
      }
    }
    if (position == limit || found.size() == most) break;
    const char32_t c = text_[direction == Direction::forward ? position++ : --position];
    for (uint32_t id : waiting) {
      if (states[id].test->set.contains(c)) pending.push_back(states[id].next);
    }
    if (from_anywhere) pending.push_back(entry);
  }
  return found;
}

bool Regex::holds(const RegexNode& constraint, size_t position) {
  const char32_t before = position > 0 ? text_[position - 1] : 0;
  const char32_t after = position < text_.size() ? text_[position] : 0;
  switch (constraint.kind) {
    case Kind::text_start: return before == 0;
    case Kind::text_end: return after == 0;
    case Kind::line_start: return before == 0 || before == '\n';
    case Kind::line_end: return after == 0 || after == '\n';
    case Kind::word_start: return !is_word_character(before) && is_word_character(after);
    case Kind::word_end: return is_word_character(before) && !is_word_character(after);
    case Kind::word_edge: return is_word_character(before) != is_word_character(after);
    case Kind::ahead: return !reach(constraint.parts[0], Direction::forward, position, text_.size(), false, 1).empty();
    default: return !reach(constraint.parts[0], Direction::backward, position, 0, false, 1).empty();
  }
}

Regex::Positions Regex::ends_by_preference(const RegexNode& node, Preference preference, Span within) {
  const bool first_will_do = preference == Preference::shorter && &node == &syntax_.root && !node.has_back_references;
  Positions ends = reach(node, Direction::forward, within.begin, within.end, false, first_will_do ? 1 : SIZE_MAX);
  if (preference != Preference::shorter) std::ranges::reverse(ends);
  return ends;
}

bool Regex::dissect(const RegexNode& node, Span span, Match& match) {
  if (!node.has_groups && !node.has_back_references) return true;
  forget_groups(node, match);
  switch (node.kind) {
    case Kind::group: match[node.group] = span; break;
    case Kind::repetition: return dissect_repetition(node, span, match);
    case Kind::alternation:
      return std::ranges::any_of(node.parts, [&](const RegexNode& choice) {
        forget_groups(node, match);
        const Positions ends = reach(choice, Direction::forward, span.begin, span.end);
        return !ends.empty() && ends.back() == span.end && dissect(choice, span, match);
      });
    case Kind::back_reference: {
      auto text_of = [&](Span part) { return text_.substr(part.begin, part.end - part.begin); };
      auto fold = [&](char32_t c) { return syntax_.ignores_case ? fold_case(c) : c; };
      return match[node.group] && std::ranges::equal(text_of(*match[node.group]), text_of(span), {}, fold, fold);
    }
    default: break;
  }
  const RegexNode& first = node.parts[0];
  return node.parts.size() == 1 ? dissect(first, span, match)
                                : dissect_pair(first, node.parts[1], first.preference, span, match);
}

bool Regex::dissect_pair(const RegexNode& first, const RegexNode& second, Preference preference, Span span,
                         Match& match) {
  const Positions starts = reach(second, Direction::backward, span.end, span.begin);
  return std::ranges::any_of(ends_by_preference(first, preference, span), [&](size_t middle) {
    return std::ranges::binary_search(starts, middle, std::greater()) && dissect(first, {span.begin, middle}, match) &&
           dissect(second, {middle, span.end}, match);
  });
}

// The groups are those of the last round.
bool Regex::dissect_repetition(const RegexNode& node, Span span, Match& match) {
  const RegexNode& body = node.parts[0];
  if (node.least > 0 && !node.has_back_references) {
    if (!all_but_last_.contains(&node)) {
      all_but_last_[&node] = {.kind = Kind::repetition,
                              .parts = {body},
                              .least = node.least - 1,
                              .most = std::max(node.most - 1, RegexNode::unbounded)};
    }
    return dissect_pair(all_but_last_[&node], body, node.preference, span, match);
  }
  if (span.begin == span.end) {
    const bool goes_once = (node.least > 0 || body.preference != Preference::shorter) &&
                           !reach(body, Direction::forward, span.begin, span.end).empty() && dissect(body, span, match);
    if (!goes_once) forget_groups(body, match);
    return goes_once || node.least == 0;
  }

  // A search in depth, in which each round takes at least one character.
  struct Round {
    Span span;
    int number;
  };
  std::vector<Round> pending{{{span.begin, span.begin}, 0}};
  std::set<std::pair<size_t, int>> tried;
  while (!pending.empty()) {
    const auto [taken, number] = pending.back();
    pending.pop_back();
    if (number > 0 && !dissect(body, taken, match)) continue;
    if (taken.end == span.end && number >= node.least) return true;
    if (number == node.most || !tried.emplace(taken.end, std::min(number, std::max(node.least, node.most))).second)
      continue;
    const Positions ends = ends_by_preference(body, body.preference, {taken.end, span.end});
    for (auto end = ends.rbegin(); end != ends.rend(); ++end) {
      if (*end > taken.end) pending.push_back({{taken.end, *end}, number + 1});
    }
  }
  return false;
}

bool Regex::is_found_in(std::u32string_view text) {
  if (syntax_.root.has_back_references) return !find(text, 0, 1).empty();
  text_ = text;
  return !reach(syntax_.root, Direction::forward, 0, text.size(), true, 1).empty();
}

std::vector<Regex::Match> Regex::find(std::u32string_view text, size_t from, size_t most) {
  std::vector<Match> matches;
  if (from > text.size()) return matches;
  text_ = text;
  const RegexNode& root = syntax_.root;
  for (Positions starts = reach(root, Direction::backward, text.size(), from, true);
       !starts.empty() && matches.size() < most; starts.pop_back()) {
    const size_t begin = starts.back();
    if (begin < from) continue;
    for (size_t end : ends_by_preference(root, root.preference, {begin, text.size()})) {
      Match match(groups() + 1);
      match[0] = {begin, end};
      if (!dissect(root, {begin, end}, match)) continue;
      matches.push_back(std::move(match));
      from = end;
      break;
    }
  }
  return matches;
}

}  // namespace tufa
