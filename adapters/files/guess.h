#pragma once

#include <bitset>

#include "adapters/files/records.h"
#include "adapters/files/settings.h"

namespace tufa::files {

/// How one column of one file spells its values. Where several ways are left, a value must mean the same in all.
struct Spelling {
  bool may_have_decimal_point = true;
  bool may_have_decimal_comma = true;
  bool trusts_points = false;  // With both, 1.234 is still taken as it stands.
  std::bitset<date_orders.size()> orders = ~0U;
  bool is_order_declared = false;
  bool may_count_days = false;  // Its numbers may be a spreadsheet's for dates.

  static Spelling from(const Settings& settings);
};

/// What all the values of a column so far could be.
class Guess {
 public:
  explicit Guess(const Settings& settings) : spelling_(Spelling::from(settings)) {}

  void add(Cell cell);
  /// Whether it has values, and they are more than text.
  bool is_typed() const { return type() != TypeId::text && type() != TypeId::unknown; }
  /// Whether only an array or an object could still change its type.
  bool is_text() const { return !may_be_boolean_ && !may_be_number_ && !may_be_date_ && !may_be_time_; }
  /// Unknown while it has no values.
  TypeId type() const;
  /// That of its elements, if it has arrays.
  const Spelling& spelling() const { return elements_.empty() ? spelling_ : elements_[0].spelling(); }

  /// A spreadsheet that has lost a column's format saves its dates as numbers. Only the name tells.
  void heed_name(std::string_view name);
  /// Lets the columns of a file settle what they leave open for each other. JSON has no delimiter.
  static void settle(std::span<Guess> columns, std::optional<char> delimiter, const Settings& settings);

 private:
  bool is_number() const { return may_be_number_ && has_digits_; }
  bool fits_number(Cell cell, std::string_view text);
  bool fits_date(Cell cell, std::string_view text);

  Spelling spelling_;
  bool has_scalars_ = false;
  bool has_objects_ = false;
  std::vector<Guess> elements_;  // One, if it has arrays.

  bool may_be_boolean_ = true;
  bool may_be_number_ = true;
  bool may_be_date_ = true;
  bool may_be_time_ = true;

  bool has_digits_ = false;
  bool is_whole_with_point_ = true;  // And fits a bigint, given that decimal mark.
  bool is_whole_with_comma_ = true;
  bool may_count_days_ = true;
  bool has_times_ = false;
  std::optional<bool> has_zones_;
  bool is_element_ = false;
};

/// A type that holds the values of both. Unknown stands for no values.
TypeId common_type(TypeId a, TypeId b);

}  // namespace tufa::files
