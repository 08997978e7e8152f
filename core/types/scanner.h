#pragma once

#include <string_view>

#include "core/types/text.h"

namespace tufa {

/// Walks over text from left to right, for small hand-written grammars.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  /// NUL past the end.
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  std::string_view take(size_t count) {
    std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  template <class Predicate>
  std::string_view take_while(Predicate accepts) {
    size_t count = 0;
    while (count < rest_.size() && accepts(rest_[count])) ++count;
    return take(count);
  }

  std::string_view digits() { return take_while(is_digit); }
  std::string_view letters() { return take_while(is_letter); }

  /// Takes a leading + or -, and gives 1 or -1.
  int sign() {
    if (skip('-')) return -1;
    skip('+');
    return 1;
  }

  /// Takes ".25" if it comes next.
  double fraction() {
    if (peek() != '.') return 0;
    std::string_view start = rest_;
    skip('.');
    return parse_fraction(start.substr(0, digits().size() + 1));
  }

 private:
  static double parse_fraction(std::string_view text);

  std::string_view rest_;
};

}  // namespace tufa
