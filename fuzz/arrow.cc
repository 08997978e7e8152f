// A byte that picks the type, two for a place and one for a mask, and then a value's text. That is written as an Arrow
// stream and read back, and read again with the byte at that place changed.

#include "adapters/spark/arrow_reader.h"
#include "adapters/spark/arrow_writer.h"
#include "fuzz/round_trip.h"

void tufa::try_input(std::string_view input) {
  const TypeId type = take_type(input);
  size_t place = take_choice(input);
  place += 256 * take_choice(input);
  const size_t mask = take_choice(input);
  if (!Carried::is_possible(type) || !is_valid_text(input)) return;
  const Value value = Value::parse(type, input);
  const std::array columns{ColumnInfo{"c", type}};
  const Carried carried{"c", type, mask % 2 == 0 ? std::optional(Digits{36, 2}) : std::nullopt};
  std::string stream = spark::write_arrow({&carried, 1}, std::array{Batch{3, {value.repeated(3)}}});
  const Value back(type, spark::read_arrow(stream, columns).at(0).columns.at(0), 2);
  expect(back.to_string() == value.to_string(), value.to_string() + ", not " + back.to_string());
  char& changed = stream[place % stream.size()];
  changed = static_cast<char>(changed ^ mask);
  spark::read_arrow(stream, columns);
}
