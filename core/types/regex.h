#pragma once

#include <map>
#include <memory>
#include <optional>

#include "core/types/regex_syntax.h"

namespace tufa {

/// Matches as PostgreSQL does: the earliest match, and of those the longest or the shortest, as the pattern prefers.
/// Perl's rule, which libraries follow, divides a match among groups in another way.
///
/// Automata find where a part of the pattern can end and where the rest can start, each in one pass over the text.
/// They are made when first needed, so an object is for one thread.
class Regex {
 public:
  struct Span {
    size_t begin;
    size_t end;
  };
  /// In characters: the whole match, then each group.
  using Match = std::vector<std::optional<Span>>;

  /// From this thread's recent ones, if it is there.
  static std::shared_ptr<Regex> of(std::string_view pattern, RegexOptions options = {});
  explicit Regex(RegexSyntax syntax) : syntax_(std::move(syntax)) {}

  size_t groups() const { return syntax_.groups; }
  bool is_found_in(std::u32string_view text);
  /// Those that start at `from` or later and do not overlap.
  std::vector<Match> find(std::u32string_view text, size_t from, size_t most);

 private:
  enum class Direction : uint8_t { forward, backward };
  using Positions = std::vector<size_t>;

  /// State 0 accepts. One with no test is a choice between two others.
  struct Automaton {
    struct State {
      const RegexNode* test = nullptr;
      uint32_t next = 0;
      uint32_t other = 0;
    };

    uint32_t add(State state);
    /// A back reference stands as its group's pattern, without the constraints.
    uint32_t compile(const RegexNode& node, uint32_t next, bool is_copy = false);

    const RegexNode& root;
    Direction direction;
    std::vector<State> states{1};
    uint32_t entry = 0;
    // For a pass over a text.
    std::vector<uint64_t> visited;
    uint64_t step = 0;
    std::vector<uint32_t> pending;
    std::vector<uint32_t> waiting;
  };

  /// Where a match of the node that starts at `from` can end, on the way to `limit`, nearest first. It may also start
  /// at any later place, if `from_anywhere`. A back reference is taken to match whatever its group can.
  Positions reach(const RegexNode& node, Direction direction, size_t from, size_t limit, bool from_anywhere = false,
                  size_t most = SIZE_MAX);
  Positions ends_by_preference(const RegexNode& node, RegexNode::Preference preference, Span within);
  bool holds(const RegexNode& constraint, size_t position);
  /// Sets the groups, for a span that the node's automaton accepts. False if its back references cannot match.
  bool dissect(const RegexNode& node, Span span, Match& match);
  bool dissect_pair(const RegexNode& first, const RegexNode& second, RegexNode::Preference preference, Span span,
                    Match& match);
  bool dissect_repetition(const RegexNode& node, Span span, Match& match);

  RegexSyntax syntax_;
  std::map<std::pair<const RegexNode*, Direction>, Automaton> automata_;
  std::map<const RegexNode*, RegexNode> all_but_last_;  // Of repetitions.
  std::u32string_view text_;
};

}  // namespace tufa
