#include "core/functions/time_windows.h"

#include "core/error.h"
#include "core/functions/strict.h"

namespace tufa {
namespace {

Int128 start_at_or_before(Int128 time, int64_t step) {
  const Int128 past = (time - Int128{unix_epoch_days} * micros_per_day) % step;
  return time - (past < 0 ? past + step : past);
}

template <class Time>
Time checked_time(Int128 micros) {
  return Time{ticks(checked_timestamp(micros))};
}

Int128 first_start(int64_t time, Interval step, Interval size) {
  return start_at_or_before(Int128{time} - window_length(size), window_length(step)) + window_length(step);
}

template <class Time>
void add_windows_of(Functions& functions) {
  using namespace function_name;
  functions.strict(tumble, [](Time time, Interval size) {
    const int64_t step = window_length(size);
    return is_finite(time) ? checked_time<Time>(start_at_or_before(ticks(time), step)) : time;
  });
  functions.strict(hop, [](Time time, Interval step, Interval size) {
    if (!is_finite(time)) return Set<Time>(std::vector{time});
    return Set<Time>([time, start = first_start(ticks(time), step, size), by = window_length(step)]() mutable {
      return start <= ticks(time) ? std::optional(checked_time<Time>(std::exchange(start, start + by))) : std::nullopt;
    });
  });
  functions.strict(first_hop, [](Time time, Interval step, Interval size) {
    return is_finite(time) ? checked_time<Time>(first_start(ticks(time), step, size)) : time;
  });
  functions.strict(window_end, [](Time start, Interval size) {
    return is_finite(start) ? checked_time<Time>(Int128{ticks(start)} + window_length(size)) : start;
  });
  functions.strict(session, [](Time /*time*/, Interval /*gap*/) -> Time {
    throw SqlError(sqlstate::grouping_error, "session can be used only as a key of GROUP BY");
  });
  functions.add({std::string(session_start), {type_of<Time>, TypeId::interval}, type_of<Time>});
}

}  // namespace

int64_t window_length(Interval length) {
  if (length.months != 0) {
    throw SqlError(sqlstate::invalid_parameter_value, "a window cannot be measured in months or years")
        .with_hint("Group by date_trunc('month', ...).");
  }
  if (length.span() <= 0) throw SqlError(sqlstate::invalid_parameter_value, "a window's length must be positive");
  if (length.span() > INT64_MAX) throw SqlError(sqlstate::datetime_overflow, "interval out of range");
  return static_cast<int64_t>(length.span());
}

void add_time_windows(Functions& functions) {
  add_windows_of<Timestamp>(functions);
  add_windows_of<TimestampTz>(functions);
  functions.alias("tumble_start", function_name::tumble);
  functions.alias("hop_start", function_name::hop);
  functions.alias("session_start", function_name::session);
  // The binder spells these out.
  functions.alias("tumble_end", function_name::tumble);
  functions.alias("hop_end", function_name::hop);
  functions.alias("session_end", function_name::session);
}

}  // namespace tufa
