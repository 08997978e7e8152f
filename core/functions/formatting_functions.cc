#include <charconv>

#include "core/error.h"
#include "core/functions/strict.h"
#include "core/lists.h"
#include "core/types/datetime_template.h"
#include "core/types/number_template.h"
#include "core/types/scalar_text.h"

// Values of any type, into text and back.

namespace tufa {
namespace {

using enum TypeId;
using MaybeText = std::optional<std::string>;

std::string quote_literal(std::optional<Text> value) {
  if (!value) return "NULL";
  std::string quoted = contains(*value, '\\') ? "E" : "";
  for (char c : enquote(*value, '\'')) quoted.append(c == '\\' ? 2 : 1, c);
  return quoted;
}

std::vector<MaybeText> texts_of(Call call, const std::vector<Datum>& values) {
  return map_to_vector(
      values, [&](const Datum& value) { return value.is_null ? MaybeText() : value.to_string(call.environment); });
}

std::string concatenate(std::vector<MaybeText> parts, Text separator) {
  std::erase(parts, std::nullopt);
  return join(parts, separator, [](const MaybeText& part) { return *part; });
}

/// For format(): %[position$][-][width]type, where the width may be *[position$].
class Formatter {
 public:
  Formatter(Text pattern, std::vector<MaybeText> args) : in_(pattern), args_(std::move(args)) {}

  std::string format() {
    std::string result(in_.take_while([](char c) { return c != '%'; }));
    while (in_.skip('%')) {
      result += in_.skip('%') ? "%" : conversion();
      result += in_.take_while([](char c) { return c != '%'; });
    }
    return result;
  }

 private:
  [[noreturn]] static void invalid(std::string_view reason) {
    throw SqlError(sqlstate::invalid_parameter_value, "{}", reason);
  }

  std::optional<size_t> position() {
    Scanner ahead = in_;
    if (ahead.digits().empty() || !ahead.skip('$')) return std::nullopt;
    const auto number = parse_number<int32_t>(in_.digits());
    if (number == 0) invalid("format specifies argument 0, but arguments are numbered from 1");
    in_ = ahead;
    return number - 1;
  }

  const MaybeText& argument(std::optional<size_t> position) {
    next_ = position.value_or(next_);
    if (next_ >= args_.size()) invalid("too few arguments for format()");
    return args_[next_++];
  }

  std::string conversion() {
    const std::optional<size_t> own = position();
    const bool is_flush_left = !in_.take_while([](char c) { return c == '-'; }).empty();
    const int64_t width =
        parse_number<int32_t>(in_.skip('*') ? argument(position()).value_or("0") : "0" + std::string(in_.digits()));
    const Text kind = in_.take(character_bytes(in_.rest(), 1));
    if (kind != "s" && kind != "I" && kind != "L") {
      invalid(kind.empty() ? "unterminated format() type specifier"
                           : fmt::format(R"(unrecognized format() type specifier "{}")", kind));
    }
    const MaybeText& value = argument(own);
    if (kind == "I" && !value)
      throw SqlError(sqlstate::null_value_not_allowed, "null values cannot be formatted as an SQL identifier");
    const std::string shown = kind == "s"   ? value.value_or("")
                              : kind == "I" ? quote_name(*value)
                                            : quote_literal(value);
    check_value_size(static_cast<double>(std::abs(width)));
    const std::string padding(std::max<int64_t>(std::abs(width) - static_cast<int64_t>(character_count(shown)), 0),
                              ' ');
    return is_flush_left || width < 0 ? shown + padding : padding + shown;
  }

  Scanner in_;
  std::vector<MaybeText> args_;
  size_t next_ = 0;
};

void add_quoting(Functions& functions) {
  functions.total("quote_ident", [](Text name) { return quote_name(name); });
  functions.total("quote_literal", [](Text value) { return quote_literal(value); });
  functions.total("quote_nullable", [](std::optional<Text> value) { return quote_literal(value); });
  for (std::string_view name : {"quote_literal", "quote_nullable"}) functions.accept(name, {any}, {text});
}

void add_templates(Functions& functions) {
  functions.strict("to_char", [](Timestamp time, Text pattern) {
    return is_finite(time) && !pattern.empty() ? format_datetime(pattern, CivilTime::of(ticks(time))) : MaybeText();
  });
  functions.strict("to_char", [](Call call, TimestampTz time, Text pattern) {
    if (!is_finite(time) || pattern.empty()) return MaybeText();
    const int offset = call.environment.zone.offset_at(time);
    return MaybeText(format_datetime(pattern, CivilTime::of(ticks(time) + Int128{offset} * micros_per_second), offset,
                                     call.environment.zone.abbreviation_at(time)));
  });
  functions.strict("to_char", [](Interval span, Text pattern) {
    return pattern.empty() ? MaybeText() : format_interval(pattern, span);
  });
  functions.strict("to_char", [](const Numeric& number, Text pattern) { return format_number(pattern, number); });
  functions.strict("to_char", [](double number, Text pattern) {
    return format_number(pattern, number, std::numeric_limits<double>::digits10);
  });
  functions.strict("to_char", [](float number, Text pattern) {
    return format_number(pattern, number, std::numeric_limits<float>::digits10);
  });
  for (TypeId integer : {int4, int8}) functions.accept("to_char", {integer, text}, {numeric, text});

  functions.strict("to_number", [](Text spelt, Text pattern) {
    return pattern.empty() ? std::nullopt : std::optional(read_number(spelt, pattern));
  });
  functions.strict("to_date",
                   [](Text spelt, Text pattern) { return checked_date(read_datetime(spelt, pattern).days); });
  functions.strict("to_timestamp", [](Call call, Text spelt, Text pattern) {
    const auto [days, micros, offset] = read_datetime(spelt, pattern);
    return to_instant(checked_timestamp(Int128{days} * micros_per_day + micros),
                      offset ? TimeZone::fixed(*offset) : call.environment.zone);
  });
}

}  // namespace

void add_formatting_functions(Functions& functions) {
  functions.total("concat", [](Call call, const Rest<any>& values) { return concatenate(texts_of(call, values), ""); });
  functions.total("concat_ws", [](Call call, Text separator, const Rest<any>& values) {
    return concatenate(texts_of(call, values), separator);
  });
  functions.strict("format", [](Text pattern) { return Formatter(pattern, {}).format(); });
  functions.strict("format", [](Call call, Text pattern, const Rest<any>& values) {
    return Formatter(pattern, texts_of(call, values)).format();
  });
  add_quoting(functions);
  add_templates(functions);
}

}  // namespace tufa
