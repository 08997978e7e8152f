// A byte that picks the type, and then its literal.

#include "fuzz/round_trip.h"

void tufa::try_input(std::string_view input) {
  Vector value(take_type(input));
  check_text(input);
  parse_into(value, input, {});
  expect_round_trip(value);
}
