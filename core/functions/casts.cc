#include "core/functions/checked.h"
#include "core/functions/strict.h"
#include "core/text_format.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"

namespace tufa {
namespace {

using enum TypeId;
using enum Coercion;

template <class Lambda>
void add_cast(Functions& functions, Coercion coercion, Raises raises, Lambda lambda) {
  functions.add_cast(strict_function(function_name::cast, lambda, raises), coercion);
}

template <class To, class From>
To convert_number(const From& value) {
  if constexpr (std::integral<From> && std::integral<To>) {
    return checked_narrow<To>(value);
  } else if constexpr (std::integral<From>) {
    return static_cast<To>(value);
  } else if constexpr (std::same_as<To, Numeric>) {
    return Numeric::parse(
        fmt::format("{:.{}g}", std::isnan(value) ? std::abs(value) : value, std::numeric_limits<From>::digits10));
  } else if constexpr (std::same_as<From, Numeric> && std::integral<To>) {
    if (!value.is_finite()) {
      throw SqlError(sqlstate::feature_not_supported, "cannot convert {} to {}", value.is_nan() ? "NaN" : "infinity",
                     info(type_of<To>).sql_name);
    }
    std::optional<int64_t> whole = value.to_int64();
    if (!whole) throw_out_of_range<To>();
    return checked_narrow<To>(*whole);
  } else if constexpr (std::same_as<From, Numeric>) {
    return parse_number<To>(value.to_string());
  } else if constexpr (std::integral<To>) {
    constexpr auto smallest = static_cast<From>(std::numeric_limits<To>::min());
    From whole = std::rint(value);
    if (!(whole >= smallest && whole < -smallest)) throw_out_of_range<To>();
    return static_cast<To>(whole);
  } else {
    return checked_float(static_cast<To>(value), std::isinf(value), value == 0);
  }
}

/// Casts between `Narrow` and each wider type: implicit upward, and only on request downward.
template <class Narrow, class... Wider>
void add_number_casts(Functions& functions) {
  [[maybe_unused]] auto add_pair = [&]<class Wide>(const Wide&) {
    Raises upward = std::same_as<Narrow, Numeric> ? Raises::sometimes : Raises::never;
    add_cast(functions, implicit, upward, [](const Narrow& value) { return convert_number<Wide>(value); });
    add_cast(functions, assignment, Raises::sometimes, [](const Wide& value) { return convert_number<Narrow>(value); });
  };
  (add_pair(Wider{}), ...);
  if constexpr (sizeof...(Wider) > 0) add_number_casts<Wider...>(functions);
}

std::optional<TimeOfDay> time_of_day(Timestamp time) {
  return is_finite(time) ? std::optional(TimeOfDay{split_day(ticks(time)).micros}) : std::nullopt;
}

void add_datetime_casts(Functions& functions) {
  constexpr Raises raises = Raises::sometimes;
  add_cast(functions, implicit, raises, [](Date date) { return to_timestamp(date); });
  add_cast(functions, implicit, raises,
           [](Call call, Date date) { return to_instant(to_timestamp(date), call.environment.zone); });
  add_cast(functions, implicit, raises,
           [](Call call, Timestamp time) { return to_instant(time, call.environment.zone); });
  add_cast(functions, assignment, Raises::never, [](Timestamp time) { return to_date(time); });
  add_cast(functions, assignment, raises,
           [](Call call, TimestampTz time) { return to_local(time, call.environment.zone); });
  add_cast(functions, assignment, raises,
           [](Call call, TimestampTz time) { return to_date(to_local(time, call.environment.zone)); });
  add_cast(functions, implicit, Raises::never,
           [](TimeOfDay time) { return Interval{.micros = static_cast<int64_t>(time)}; });
  add_cast(functions, assignment, Raises::never,
           [](Interval span) { return TimeOfDay{split_day(span.micros).micros}; });
  add_cast(functions, assignment, Raises::never, [](Timestamp time) { return time_of_day(time); });
  add_cast(functions, assignment, raises,
           [](Call call, TimestampTz time) { return time_of_day(to_local(time, call.environment.zone)); });
}

Column cast_to_string(const Invocation& call) {
  const Column& in = call.args[0];
  TypeId from = in.vector->type();
  TextWriter write = text_writer(from);
  Vector out(call.result.id, call.rows);
  std::string buffer;
  for (size_t row = 0; row < call.rows; ++row) {
    if (in.is_null(row)) {
      out.append_null();
      continue;
    }
    buffer.clear();
    write(buffer, *in.vector, in.selection[row], call.environment);
    if (from == boolean) buffer = buffer == "t" ? "true" : "false";
    out.append(from == bpchar ? trim_padding(buffer) : call.result.id == name ? truncate_name(buffer) : buffer);
  }
  return Column(std::move(out));
}

Column cast_from_string(const Invocation& call) {
  Reader<Text> in(call.args[0]);
  Vector out(call.result.id, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    if (call.args[0].is_null(row)) {
      out.append_null();
    } else {
      parse_into(out, in[row], call.environment);
    }
  }
  return Column(std::move(out));
}

void add_string_casts(Functions& functions) {
  auto add = [&](std::string_view kind, TypeId from, TypeId to, Kernel kernel, Raises raises, Coercion coercion) {
    functions.add_cast(
        {.name = std::string(kind), .parameters = {from}, .result = to, .kernel = kernel, .raises = raises}, coercion);
  };
  constexpr Kernel unchanged = [](const Invocation& call) { return call.args[0]; };
  add(function_name::relabel, text, varchar, unchanged, Raises::never, implicit);
  add(function_name::relabel, varchar, text, unchanged, Raises::never, implicit);
  for (TypeId plain : {text, varchar}) {
    add(function_name::cast, plain, bpchar, cast_to_string, Raises::never, implicit);
    add(function_name::cast, bpchar, plain, cast_to_string, Raises::never, implicit);
  }
  for (const TypeInfo& element : element_types()) {
    for (TypeId type : {element.id, array_of(element.id)}) {
      add(function_name::relabel, type, type, unchanged, Raises::never, implicit);
      if (info(type).category == TypeCategory::string) continue;
      for (TypeId string : {text, varchar, bpchar, name}) {
        add(function_name::cast, type, string, cast_to_string, Raises::never, assignment);
        add(function_name::cast, string, type, cast_from_string, Raises::sometimes, explicit_only);
      }
    }
  }
  add(function_name::cast, json, jsonb, cast_from_string, Raises::sometimes, assignment);
  add(function_name::cast, jsonb, json, cast_to_string, Raises::never, assignment);
}

Text scalar_of_kind(Jsonb value, JsonValue::Kind kind, TypeId wanted) {
  if (JsonValue(value).kind() == kind) return value;  // NOLINT(bugprone-dangling-handle): a Jsonb is a view too.
  throw SqlError(sqlstate::invalid_parameter_value, "cannot cast jsonb {} to type {}", JsonValue(value).kind_name(),
                 info(wanted).sql_name);
}

template <class... Numbers>
void add_casts_from_jsonb(Functions& functions) {
  using Kind = JsonValue::Kind;
  add_cast(functions, explicit_only, Raises::sometimes,
           [](Jsonb value) { return scalar_of_kind(value, Kind::boolean, boolean) == "true"; });
  auto add_one = [&]<class To>(const To&) {
    add_cast(functions, explicit_only, Raises::sometimes, [](Jsonb value) {
      Numeric number = Numeric::parse(scalar_of_kind(value, Kind::number, type_of<To>));
      if constexpr (std::same_as<To, Numeric>) {
        return number;
      } else {
        return convert_number<To>(number);
      }
    });
  };
  (add_one(Numbers{}), ...);
}

/// Applies a function of one argument to each item of each array.
Column convert_items(Call call, const Function& function) {
  Vector out(call.result.id, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    if (call.args[0].is_null(row)) {
      out.append_null();
      continue;
    }
    ArrayValue array = ArrayValue::unpack(Reader<Text>(call.args[0])[row]);
    for (Datum& item : array.items) {
      Vector single(array.element);
      item.append_to(single);
      const Column before(std::move(single));
      item = Datum::at(function.kernel({{&before, 1}, 1, call.result.element(), call.environment}), 0);
    }
    array.element = element_of(call.result.id);
    append_result(out, array);
  }
  return Column(std::move(out));
}

/// An array converts as its items do.
void add_array_casts(Functions& functions) {
  constexpr Kernel cast_items = [](Call call) {
    return convert_items(call, *Functions::builtin().find_cast(element_of(as_array(call.args[0].vector->type())),
                                                               element_of(call.result.id), explicit_only));
  };
  constexpr Kernel fit_items = [](Call call) {
    return convert_items(call, *Functions::builtin().find_fit(element_of(call.result.id)));
  };
  for (const TypeInfo& from : element_types()) {
    for (const TypeInfo& to : element_types()) {
      for (Coercion coercion : {implicit, assignment, explicit_only}) {
        const Function* of_items = functions.find_cast(from.id, to.id, coercion);
        if (of_items == nullptr) continue;
        for (TypeId array : {array_of(from.id), int2vector, oidvector}) {
          if (as_array(array) != array_of(from.id)) continue;
          functions.add_cast({.name = std::string(function_name::cast),
                              .parameters = {array},
                              .result = array_of(to.id),
                              .kernel = cast_items,
                              .raises = of_items->raises},
                             coercion);
        }
        break;
      }
    }
  }
  functions.add({std::string(function_name::fit), {anyarray}, anyarray, fit_items});
}

template <PointInTime Time>
Time fit_precision(Time time, int digits) {
  return is_finite(time) ? Time{ticks(checked_timestamp(round_micros(ticks(time), digits)))} : time;
}

void add_modifiers(Functions& functions) {
  using function_name::fit;
  functions.strict(
      fit, [](Call call, const Numeric& value) { return value.fitted(call.result.precision(), call.result.scale()); });
  functions.total(fit,
                  [](Call call, Text value) { return value.substr(0, character_bytes(value, call.result.length())); });
  constexpr auto pad = [](Call call, PaddedText value) {
    std::string padded(value.substr(0, character_bytes(value, call.result.length())));
    return Owned<PaddedText>(padded.append(call.result.length() - character_count(padded), ' '));
  };
  functions.strict(fit, pad, Raises::never);
  functions.strict(fit, [](Call call, Timestamp time) { return fit_precision(time, call.result.modifier); });
  functions.strict(fit, [](Call call, TimestampTz time) { return fit_precision(time, call.result.modifier); });
  functions.total(fit, [](Call call, TimeOfDay time) {
    return TimeOfDay{static_cast<int64_t>(round_micros(static_cast<int64_t>(time), call.result.modifier))};
  });
  functions.strict(
      fit, [](Call call, Interval value) { return IntervalQualifier::from_modifier(call.result.modifier).fit(value); });
}

}  // namespace

void add_casts(Functions& functions) {
  add_number_casts<int16_t, int32_t, int64_t, Numeric, float, double>(functions);
  add_cast(functions, explicit_only, Raises::never, [](bool value) { return static_cast<int32_t>(value); });
  add_cast(functions, explicit_only, Raises::never, [](int32_t value) { return value != 0; });
  add_datetime_casts(functions);
  add_string_casts(functions);
  add_casts_from_jsonb<int16_t, int32_t, int64_t, Numeric, float, double>(functions);
  add_array_casts(functions);
  add_modifiers(functions);
}

}  // namespace tufa
