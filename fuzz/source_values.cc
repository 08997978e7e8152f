// A byte that picks the sender, one that picks the type, and then the value. Clients' binary parameters are read as
// Postgres's values are.

#include "adapters/mysql/values.h"
#include "fuzz/round_trip.h"

void tufa::try_input(std::string_view input) {
  const bool is_from_mysql = take_choice(input) % 4 == 0;
  Vector value(take_type(input));
  is_from_mysql ? mysql::append_value(input, value) : binary_reader(value.type())(input, value, {});
  expect_round_trip(value);
}
