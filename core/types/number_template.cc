#include "core/types/number_template.h"

#include <cmath>

#include "core/error.h"
#include "core/lists.h"
#include "core/types/numeric_math.h"

namespace tufa {
namespace {

constexpr auto keywords = std::to_array<std::string_view>(
    {",", ".", "0", "9", "B", "C", "D", "EEEE", "FM", "G", "L", "MI", "PL", "PR", "RN", "SG", "SP", "S", "TH", "V"});

struct NumberTemplate {
  struct Item {
    std::string_view keyword;  // Empty for one character of plain text.
    std::string_view text;

    bool is_digit() const { return keyword == "9" || keyword == "0"; }
    bool is_point() const { return keyword == "." || keyword == "D"; }
  };

  explicit NumberTemplate(std::string_view pattern) {
    for (Scanner in(pattern); !in.done();) {
      const auto* keyword = std::ranges::find_if(keywords, [&](std::string_view each) {
        return in.rest().starts_with(each) || in.rest().starts_with(to_lower(each));
      });
      if (keyword != keywords.end()) {
        add({*keyword, in.take(keyword->size())});
      } else {
        for (std::string_view character : take_plain_text(in)) items.push_back({.text = character});
      }
    }
    sign_leads &= digits_before_sign < whole_digits + shift;
  }

  bool has(std::string_view keyword) const { return std::ranges::find(items, keyword, &Item::keyword) != items.end(); }
  bool places_its_sign() const { return has("MI") || has("SG"); }

  void add(Item item) {
    auto refuse_after = [&](std::initializer_list<std::string_view> earlier) {
      for (std::string_view other : earlier) {
        if (has(other)) throw SqlError(sqlstate::syntax_error, R"(cannot use "{}" after "{}")", item.keyword, other);
      }
    };
    refuse_after({"EEEE"});
    if (item.is_digit()) {
      refuse_after({"PR"});
      ++(has("V") ? shift : has_point ? decimals : whole_digits);
      if (item.keyword == "0" && !has_point) first_zero = std::min(first_zero, whole_digits - 1);
      if (item.keyword == "0") last_zero = whole_digits + decimals;
    } else if (item.is_point() || item.keyword == "V") {
      refuse_after({".", "D", "V"});
      has_point = item.is_point();
    } else if (item.keyword == "S" || item.keyword == "PR") {
      refuse_after({"S", "PR", "MI", "PL", "SG"});
      sign_leads = item.keyword == "S" && !has_point;
      digits_before_sign = whole_digits;
    } else if (item.keyword == "MI" || item.keyword == "PL" || item.keyword == "SG") {
      refuse_after({"S"});
    } else if (item.keyword == "EEEE") {
      refuse_after({"B", "FM", "S", "PR", "MI", "PL", "SG", "RN", "V"});
    }
    items.push_back(item);
  }

  std::vector<Item> items;
  int whole_digits = 0;
  int decimals = 0;
  int shift = 0;  // The digits after V.
  bool has_point = false;
  int first_zero = INT32_MAX;  // From this place on, leading zeros are shown.
  int last_zero = 0;
  bool sign_leads = false;
  int digits_before_sign = 0;
};

/// Lays a number's characters into the places for digits and the point, from left to right.
class NumberWriter {
 public:
  NumberWriter(const NumberTemplate& form, std::string_view spelt)
      : form_(form),
        is_negative_(spelt.starts_with('-')),
        digits_(spelt.substr(is_negative_ ? 1 : 0)),
        is_trimmed_(form.has("FM")) {
    const int whole = form.whole_digits + form.shift;
    blanks_ = whole - static_cast<int>(std::min(digits_.find('.'), digits_.size()));
    if (blanks_ < 0) digits_ = std::string(whole, '#') + '.' + std::string(form.decimals, '#');
    blanks_ = std::max(blanks_, 0);
    owes_sign_ = !form.places_its_sign() && (is_negative_ || !is_trimmed_ || form.has("S") || form.has("PL"));
    last_place_ = whole + form.decimals - 2 + (owes_sign_ || blanks_ > 0 ? 1 : 0) + (form.has_point ? 1 : 0);
    if (is_trimmed_ && form.has_point && digits_.find('.') != std::string::npos) {
      last_shown_ = std::max(static_cast<int>(digits_.find_last_not_of('0')),
                             std::min<int>(form.last_zero - blanks_, std::ssize(digits_) - 1));
    }
  }

  std::string write() {
    for (const NumberTemplate::Item& item : form_.items) {
      if (item.is_digit() || item.is_point()) {
        write_place(item.keyword == "0");
      } else {
        text_ += mark_for(item);
      }
    }
    return text_.substr(0, text_.find('\0'));
  }

 private:
  std::string blank() const { return is_trimmed_ ? "" : " "; }
  std::string sign() const { return is_negative_ ? "-" : "+"; }

  std::string mark_for(const NumberTemplate::Item& item) const {
    if (item.keyword.empty()) return std::string(item.text);
    if (item.keyword == "," || item.keyword == "G") return follows_digit_ ? "," : blank();
    if (item.keyword == "L") return " ";
    if (item.keyword == "SG") return sign();
    if (item.keyword == "MI" || item.keyword == "PL") return is_negative_ == (item.keyword == "MI") ? sign() : blank();
    if (item.keyword == "TH" && !is_negative_ && !form_.has_point && digits_[0] != '#')
      return ordinal_suffix(digits_, item.text == "TH");
    return "";
  }

  void write_place(bool forces_zero) {
    const bool is_whole = last_shown_ >= 0 && digits_[last_shown_] == '.';
    const bool is_bare_zero = next_ == 0 && digits_[0] == '0' && form_.decimals > 0 && form_.first_zero == INT32_MAX;
    if (owes_sign_ && (place_ >= blanks_ || place_ == form_.first_zero) && (!is_bare_zero || is_whole) &&
        (form_.sign_leads || !form_.has("S"))) {
      text_ += form_.has("S") ? sign() : is_negative_ ? (form_.has("PR") ? "<" : "-") : blank();
      owes_sign_ = false;
    }
    follows_digit_ = false;
    if (place_ < blanks_) {
      follows_digit_ = place_ >= form_.first_zero;
      text_ += follows_digit_ ? "0" : blank();
    } else {
      if (is_bare_zero) {
        text_ += is_trimmed_ && is_whole ? "0" : blank();
      } else if (last_shown_ < 0 || next_ <= last_shown_ || forces_zero) {
        text_ += digits_[next_];
        follows_digit_ = digits_[next_] != '.';
      }
      next_ = std::min<int>(next_ + 1, std::ssize(digits_));
    }
    if (place_++ != last_place_ || next_ == last_shown_) return;
    if (form_.has("PR") && !owes_sign_) text_ += is_negative_ ? ">" : blank();
    if (form_.has("S") && !form_.sign_leads) text_ += sign();
  }

  const NumberTemplate& form_;
  bool is_negative_;
  std::string digits_;
  bool is_trimmed_;
  int blanks_ = 0;  // Places before the first digit.
  int last_place_ = 0;
  int last_shown_ = -1;  // Of the digits, where zeros at the end are left out.
  bool owes_sign_ = false;

  std::string text_;
  int place_ = 0;
  int next_ = 0;
  bool follows_digit_ = false;
};

std::string write_roman(const NumberTemplate& form, const Numeric& number) {
  constexpr int width = 15;
  const int64_t whole = number.to_int64().value_or(0);
  const std::string numeral =
      whole >= 1 && whole <= 3999 ? roman_numeral(static_cast<int>(whole)) : std::string(width, '#');
  return join(form.items, "", [&](const NumberTemplate::Item& item) {
    if (item.keyword != "RN") return std::string(item.keyword.empty() ? item.text : "");
    return fmt::format("{:>{}}", item.text == "RN" ? numeral : to_lower(numeral), form.has("FM") ? 1 : width);
  });
}

Numeric shifted(const Numeric& number, int places) { return number * Numeric::parse(fmt::format("1e{}", places)); }

std::string write_scientific(const NumberTemplate& form, const Numeric& number) {
  if (!number.is_finite()) return " " + std::string(form.whole_digits, '#') + "." + std::string(form.decimals + 4, '#');
  const int exponent = number.is_zero() ? 0 : number.magnitude() - 1;
  std::string digits = number.abs().to_string();
  std::erase(digits, '.');
  digits = digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1), form.decimals + 2).insert(1, ".");
  return fmt::format("{}{}e{:+03}", number.sign() < 0 ? '-' : ' ',
                     Numeric::parse(digits).rounded(form.decimals).to_string(), exponent);
}

class NumberReader {
 public:
  NumberReader(std::string_view text, const NumberTemplate& form) : in_(text), form_(form) {}

  Numeric read() {
    for (const NumberTemplate::Item& item : form_.items) {
      if (item.is_digit() || item.is_point()) {
        read_place(item.is_digit());
      } else if (item.keyword.empty()) {
        skip_character();
      } else {
        read_mark(item.keyword);
      }
    }
    const int decimals = has_point() ? static_cast<int>(digits_.size() - digits_.find('.') - 1) : 0;
    const Numeric number =
        Numeric::parse(sign_ + digits_).fitted(form_.whole_digits + form_.shift + decimals, decimals);
    return form_.shift > 0 ? number * power(Numeric(10), Numeric(-form_.shift)) : number;
  }

 private:
  bool has_point() const { return digits_.find('.') != std::string::npos; }
  void skip_character() { in_.take(character_bytes(in_.rest(), 1)); }

  bool take_sign(std::string_view allowed) {
    if (!contains(allowed, in_.peek())) return false;
    sign_ = in_.take(1) == "+" ? "+" : "-";
    return true;
  }

  void read_place(bool is_for_digit) {
    in_.skip(' ');
    if (is_for_digit && sign_.empty() && digits_.find_first_not_of('.') == std::string::npos)
      take_sign(form_.has("PR") ? "+-<" : "+-");
    const bool is_full = has_point() && std::cmp_greater(digits_.size() - digits_.find('.'), form_.decimals);
    if (is_digit(in_.peek()) ? !is_full : in_.peek() == '.' && form_.has_point && !has_point()) {
      digits_ += in_.take(1);
      if (form_.has("S") && sign_.empty()) take_sign("+-");
    } else if (!sign_.empty() || digits_.empty() || (!form_.places_its_sign() && !form_.has("PL")) ||
               !take_sign("+-")) {
      in_.take(1);
    }
  }

  void read_mark(std::string_view keyword) {
    if (keyword == "RN" || keyword == "EEEE") throw not_supported(fmt::format(R"("{}" for input)", keyword));
    if ((keyword == "," || keyword == "G") && !form_.has("FM")) in_.skip(',');
    if (take_sign(keyword == "MI" ? "-" : keyword == "PL" ? "+" : keyword == "SG" ? "+-" : "")) return;
    const int width = keyword == "TH" ? (form_.has_point ? 0 : 2)
                      : keyword == "L" || keyword == "MI" || keyword == "PL" || keyword == "SG" ? 1
                                                                                                : 0;
    for (int i = 0; i < width && !contains(std::string_view("0123456789.,+-"), in_.peek()); ++i) skip_character();
  }

  Scanner in_;
  const NumberTemplate& form_;
  std::string sign_;
  std::string digits_;
};

}  // namespace

std::string format_number(std::string_view pattern, const Numeric& number) {
  const NumberTemplate form(pattern);
  if (form.has("RN")) return write_roman(form, number);
  if (form.has("EEEE")) return write_scientific(form, number);
  return NumberWriter(form, shifted(number, form.shift).rounded(form.decimals).to_string()).write();
}

std::string format_number(std::string_view pattern, double number, int digits) {
  NumberTemplate form(pattern);
  const Numeric rough =
      Numeric::parse(std::isnan(number) ? "NaN" : fmt::format("{:.0f}", number * std::pow(10, form.shift)));
  if (form.has("RN")) return write_roman(form, rough);
  if (form.has("EEEE"))
    return rough.is_finite() ? fmt::format("{: .{}e}", number, form.decimals) : write_scientific(form, rough);
  form.decimals = std::clamp(digits - static_cast<int>(rough.abs().to_string().size()), 0, form.decimals);
  return NumberWriter(form, rough.is_finite() ? fmt::format("{:.{}f}", number * std::pow(10, form.shift), form.decimals)
                                              : rough.to_string())
      .write();
}

Numeric read_number(std::string_view text, std::string_view pattern) {
  return NumberReader(text, NumberTemplate(pattern)).read();
}

std::vector<std::string_view> take_plain_text(Scanner& in) {
  auto character = [&] { return in.take(character_bytes(in.rest(), 1)); };
  if (in.done()) return {};
  if (!in.skip('"')) {
    if (in.peek(1) == '"') in.skip('\\');
    return {character()};
  }
  std::vector<std::string_view> characters;
  while (!in.done() && !in.skip('"')) {
    if (in.peek(1) != '\0') in.skip('\\');
    characters.push_back(character());
  }
  return characters;
}

std::string roman_numeral(int number) {
  constexpr auto symbols = std::to_array<std::pair<int, std::string_view>>({{1000, "M"},
                                                                            {900, "CM"},
                                                                            {500, "D"},
                                                                            {400, "CD"},
                                                                            {100, "C"},
                                                                            {90, "XC"},
                                                                            {50, "L"},
                                                                            {40, "XL"},
                                                                            {10, "X"},
                                                                            {9, "IX"},
                                                                            {5, "V"},
                                                                            {4, "IV"},
                                                                            {1, "I"}});
  std::string numeral;
  for (auto [value, symbol] : symbols) {
    for (; number >= value; number -= value) numeral += symbol;
  }
  return numeral;
}

std::string ordinal_suffix(std::string_view digits, bool in_upper_case) {
  if (!is_digit(digits.back()))
    throw SqlError(sqlstate::invalid_text_representation, R"("{}" is not a number)", digits);
  const char last = digits.size() > 1 && digits[digits.size() - 2] == '1' ? '0' : digits.back();
  const std::string suffix = last == '1' ? "st" : last == '2' ? "nd" : last == '3' ? "rd" : "th";
  return in_upper_case ? to_upper(suffix) : suffix;
}

}  // namespace tufa
