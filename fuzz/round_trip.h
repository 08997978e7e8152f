#pragma once

#include "core/binary_format.h"
#include "core/text_format.h"
#include "core/types/text.h"
#include "fuzz/target.h"

namespace tufa {

/// Any type that values can have.
inline TypeId take_type(std::string_view& input) {
  constexpr size_t array_bit = 128;
  const size_t choice = take_choice(input);
  const TypeId element = element_types()[(choice % array_bit) % element_types().size()].id;
  return choice >= array_bit ? array_of(element) : element;
}

/// A value that has been accepted must print, and both of its forms must read back as the same.
inline void expect_round_trip(const Vector& value) {
  auto print = [](const Vector& vector) {
    std::string text;
    text_writer(vector.type())(text, vector, 0, {});
    return text;
  };
  if (value.is_null(0)) return;
  const std::string text = print(value);
  if (!is_valid_text(text)) return;
  std::string bytes;
  binary_writer(value.type())(bytes, value, 0, {});
  Vector from_text(value.type());
  Vector from_bytes(value.type());
  try {
    parse_into(from_text, text, {});
    binary_reader(value.type())(bytes, from_bytes, {});
  } catch (const SqlError& error) {
    expect(false, fmt::format("{} {} to read back, not: {}", info(value.type()).name, text, error.message));
  }
  for (const Vector* back : {&from_text, &from_bytes})
    expect(print(*back) == text, fmt::format("{} {}, not {}", info(value.type()).name, text, print(*back)));
}

}  // namespace tufa
