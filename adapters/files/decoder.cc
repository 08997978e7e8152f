#include "adapters/files/decoder.h"

#include <algorithm>

#include "adapters/files/json_records.h"
#include "adapters/files/numbers.h"
#include "core/datum.h"
#include "core/text_format.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"

namespace tufa::files {
namespace {

using enum Cell::Kind;

std::string quoted_briefly(Cell cell) {
  constexpr size_t most_characters = 60;
  const std::string_view shown = cell.text().substr(0, character_bytes(cell.text(), most_characters));
  return fmt::format(R"("{}{}")", printable(shown), shown.size() < cell.size ? "..." : "");
}

void require_text(Cell cell) {
  if (is_valid_text(cell.text())) return;
  if (cell.text().find('\0') != std::string_view::npos)
    throw SqlError(sqlstate::invalid_byte_sequence, "{} holds a NUL, which text cannot", quoted_briefly(cell));
  throw SqlError(sqlstate::invalid_byte_sequence, "{} has bytes that are not of the file's encoding",
                 quoted_briefly(cell))
      .with_hint(R"(Name its encoding, as in encoding = "windows-1252".)");
}

constexpr char no_mark = '0';  // It is taken for a digit first.

/// Of up to 18 digits with no leading zero, which most numbers are.
std::optional<Numeric> read_simple_number(std::string_view text, char decimal_mark) {
  constexpr size_t most_digits = 18;
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  if (text.empty() || text.size() > most_digits || (text[0] == '0' && text.size() > 1 && is_digit(text[1])))
    return std::nullopt;
  int64_t coefficient = 0;
  size_t scale = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      coefficient = coefficient * 10 + (text[i] - '0');
    } else if (text[i] == decimal_mark && scale == 0 && i + 1 < text.size()) {
      scale = text.size() - i - 1;
    } else {
      return std::nullopt;
    }
  }
  return Numeric(is_negative ? -coefficient : coefficient, static_cast<int>(scale));
}

std::optional<Date> read_iso_date(std::string_view text) {
  constexpr size_t length = 10;
  if (text.size() != length || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool has_digits = true;
  auto pair_at = [&](size_t i) {
    has_digits &= is_digit(text[i]) && is_digit(text[i + 1]);
    return (text[i] - '0') * 10 + (text[i + 1] - '0');
  };
  const CivilDate date{pair_at(0) * 100 + pair_at(2), pair_at(5), pair_at(8)};
  return has_digits && date.year > 0 && date.is_valid() ? std::optional(static_cast<Date>(date.to_days()))
                                                        : std::nullopt;
}

}  // namespace

Vector Decoder::decode(std::span<const Cell> cells, size_t& row) const {
  Vector out(type_.id, cells.size());
  const bool has_points =
      spelling_.may_have_decimal_point && (!spelling_.may_have_decimal_comma || spelling_.trusts_points);
  const char mark = has_points ? '.' : spelling_.may_have_decimal_point ? no_mark : ',';
  if (spelling_.may_count_days && !is_declared_) {
    for (row = 0; row < cells.size() && cells[row].kind == null;) ++row;
    if (row < cells.size()) {
      throw SqlError(sqlstate::invalid_datetime_format, "{} may be a number, or a spreadsheet's way to count a date",
                     quoted_briefly(cells[row]))
          .with_hint("Declare the column under the table's columns: as a date, a timestamp or a number.");
    }
  }
  if (type_ == TypeId::int8) {
    append_all<int64_t>(cells, row, out, [](Cell cell) {
      const std::optional<Numeric> number = read_simple_number(cell.text(), no_mark);
      return number ? number->small_coefficient() : std::nullopt;
    });
  } else if (type_ == TypeId::numeric) {
    append_all<Numeric>(cells, row, out, [&](Cell cell) {
      return read_simple_number(cell.text(), cell.kind == json_number ? '.' : mark);
    });
  } else if (type_ == TypeId::date) {
    append_all<Date>(cells, row, out, [](Cell cell) { return read_iso_date(cell.text()); });
  } else if (type_ == TypeId::text) {
    append_all<Text>(cells, row, out,
                     [](Cell cell) { return is_valid_text(cell.text()) ? std::optional(cell.text()) : std::nullopt; });
  } else {
    for (row = 0; row < cells.size(); ++row) append(cells[row], out);
  }
  return out;
}

/// `quick` knows only the usual spelling. In JSON, a string of digits is not a number unless that is declared.
template <class T, class Quick>
void Decoder::append_all(std::span<const Cell> cells, size_t& row, Vector& out, Quick quick) const {
  constexpr bool is_number = std::same_as<T, int64_t> || std::same_as<T, Numeric>;
  for (size_t i = 0; i < cells.size(); ++i) {
    const bool may_be_usual = cells[i].kind != null && (!is_number || cells[i].kind != json_string);
    if (const std::optional<T> value = may_be_usual ? quick(cells[i]) : std::nullopt) [[likely]] {
      out.append(*value);
    } else {
      append(cells[row = i], out);
    }
  }
}

void Decoder::append(Cell cell, Vector& out) const {
  if (cell.kind == null) return out.append_null();
  require_text(cell);
  if (text_types.contains(type_.id)) {
    if (type_.has_modifier() && character_count(cell.text()) > static_cast<size_t>(type_.length())) throw_misfit(cell);
    return out.append(cell.text());
  }
  if (!cell.is_of_json()) cell = {trim_space(cell.text()), cell.kind};
  if (cell.size == 0 && !cell.is_of_json()) return out.append_null();
  if (type_.id == TypeId::jsonb || type_.id == TypeId::json) {
    const bool is_string = cell.kind == json_string || (!cell.is_of_json() && !is_declared_);
    return parse_into(out, is_string ? tufa::json_string(cell.text()) : std::string(cell.text()), utc_);
  }
  if (is_array(type_.id)) return append_array(cell, out);
  if (info(type_.id).category == TypeCategory::number) return append_number(cell, out);
  if (datetime_types.contains(type_.id)) return append_date(cell, out);
  if (const auto micros = type_.id == TypeId::time ? read_time_of_day(cell.text()) : std::nullopt)
    return out.append(static_cast<TimeOfDay>(*micros));
  const bool is_true = equals_ignoring_case(cell.text(), "true");
  if (type_.id == TypeId::boolean && (is_true || equals_ignoring_case(cell.text(), "false")))
    return out.append(is_true);
  if (!is_declared_) throw_misfit(cell);
  parse_into(out, cell.text(), utc_);
}

void Decoder::append_array(Cell cell, Vector& out) const {
  const Decoder of_element(type_.element(), is_declared_, spelling_);
  Vector elements(element_of(type_.id));
  if (cell.kind == json_array || (!cell.is_of_json() && cell.text().starts_with('['))) {
    for_each_element(cell.text(), [&](Cell element) { of_element.append(element, elements); });
  } else if (cell.is_of_json() || type_.has_modifier()) {
    throw_misfit(cell);
  } else {
    return parse_into(out, cell.text(), utc_);
  }
  std::vector<Datum> items;
  items.reserve(elements.size());
  for (size_t i = 0; i < elements.size(); ++i) items.push_back(Datum::at(elements, i));
  out.append(ArrayValue::of(elements.type(), std::move(items)).pack());
}

std::string Decoder::plain_number(Cell cell) const {
  if (cell.kind == json_string && !is_declared_) throw_misfit(cell);
  auto read_with = [&](char mark, bool is_possible) {
    const std::optional<SpeltNumber> number = is_possible ? SpeltNumber::read(cell.text(), mark) : std::nullopt;
    return number && (is_declared_ || !number->may_be_code) ? std::optional(number->plain) : std::nullopt;
  };
  const bool is_plain = cell.kind == json_number || (spelling_.trusts_points && spelling_.may_have_decimal_point &&
                                                     cell.text().find(',') == std::string_view::npos);
  const std::optional<std::string> with_point = read_with('.', is_plain || spelling_.may_have_decimal_point);
  const std::optional<std::string> with_comma = read_with(',', !is_plain && spelling_.may_have_decimal_comma);
  if (with_point && with_comma && with_point != with_comma) {
    throw SqlError(sqlstate::invalid_text_representation, "{} may be {} or {}", quoted_briefly(cell), *with_point,
                   *with_comma)
        .with_hint(R"(Set decimal_mark = "." for the first, or "," for the second.)");
  }
  if (!with_point && !with_comma) throw_misfit(cell);
  return with_point ? *with_point : *with_comma;
}

void Decoder::append_number(Cell cell, Vector& out) const {
  const std::string plain = plain_number(cell);
  if (float_types.contains(type_.id)) return parse_into(out, plain, utc_);
  const Numeric number = Numeric::parse(plain);
  if (type_.id == TypeId::numeric) {
    const Numeric fitted = type_.has_modifier() ? number.fitted(type_.precision(), type_.scale()) : number;
    if (fitted != number) throw_misfit(cell);
    return out.append(fitted);
  }
  const std::optional<int64_t> whole = number.to_int64();
  if (!whole || Numeric(*whole) != number) throw_misfit(cell);
  parse_into(out, std::to_string(*whole), utc_);
}

void Decoder::append_date(Cell cell, Vector& out) const {
  constexpr size_t compact_length = 8;
  const std::string_view text = cell.text();
  const bool is_compact = is_declared_ && text.size() == compact_length && std::ranges::all_of(text, is_digit);
  std::optional<SpeltDate> date =
      is_compact ? SpeltDate::read(fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(4, 2), text.substr(6)))
                 : SpeltDate::read(text);
  if (!date && is_declared_ && !cell.is_of_json()) date = SpeltDate::from_serial(text, false);
  if (!date || (date->has_doubtful_century && !spelling_.is_order_declared)) throw_misfit(cell);
  std::optional<int64_t> days;
  for (size_t i = 0; i < date_orders.size(); ++i) {
    if (!spelling_.orders[i] || !date->days[i]) continue;
    if (days && days != date->days[i]) {
      auto printed = [](int64_t each) { return Datum::of(static_cast<Date>(each)).to_string({}); };
      throw SqlError(sqlstate::invalid_datetime_format, "{} may be {} or {}", quoted_briefly(cell), printed(*days),
                     printed(*date->days[i]))
          .with_hint(R"(Set date_order = "dmy" if the day comes first, "mdy" if the month does, or else "ymd".)");
    }
    days = date->days[i];
  }
  const bool has_zone = type_.id == TypeId::timestamptz;
  if (!days || (date->offset && !has_zone) || (!date->offset && has_zone && !is_declared_)) throw_misfit(cell);
  if (type_.id == TypeId::date && date->micros.value_or(0) != 0) throw_misfit(cell);
  if (type_.id == TypeId::date) return out.append(static_cast<Date>(*days));
  out.append(*days * micros_per_day + date->micros.value_or(0) - date->offset.value_or(0) * micros_per_second);
}

void Decoder::throw_misfit(Cell cell) const {
  const bool is_date = datetime_types.contains(type_.id);
  throw SqlError(is_date ? sqlstate::invalid_datetime_format : sqlstate::invalid_text_representation,
                 "{} is not a value of type {}", quoted_briefly(cell), type_.to_string())
      .with_hint(fmt::format("{} If it stands for NULL, add it to null_values.",
                             is_declared_ ? "That type is declared under the table's columns."
                                          : "That type fits the first rows. Declare another under the table's "
                                            R"(columns, or set sample_rows = "all".)"));
}

}  // namespace tufa::files
