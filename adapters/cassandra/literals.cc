#include "adapters/cassandra/literals.h"

#include <arpa/inet.h>

#include "adapters/cassandra/values.h"
#include "conventions/constant_condition.h"

namespace tufa::cassandra {
namespace {

using enum CqlKind;
using Literal = std::optional<std::string>;

Literal printed(std::optional<int64_t> number) { return number ? Literal(std::to_string(*number)) : std::nullopt; }

template <class Integer>
Literal integer_literal(const Value& value) {
  return printed(whole_number_in(value, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()));
}

Literal number_literal(const Numeric& number, bool must_be_whole) {
  if (!number.is_finite() || (must_be_whole && number.trimmed().scale() > 0)) return std::nullopt;
  return number.trimmed().to_string();
}

// CQL also takes the number that it stores.
Literal date_literal(const Value& value) {
  constexpr size_t usual_length = 10;
  if (!is_finite(value.get<Date>())) return std::nullopt;
  if (const std::string day = value.to_string(); day.size() == usual_length) return enquote(day, '\'');
  return printed((int64_t{1} << 31) + ticks(value.get<Date>()) - unix_epoch_days);
}

// By its bytes, since Cassandra would look a text up as a host's name, or take ::ffff:1.2.3.4 for 1.2.3.4.
Literal inet_literal(const std::string& address) {
  const bool is_long = address.find(':') != std::string::npos;
  std::string bytes(is_long ? sizeof(in6_addr) : sizeof(in_addr), '\0');
  if (inet_pton(is_long ? AF_INET6 : AF_INET, address.c_str(), bytes.data()) != 1 || inet_text(bytes) != address)
    return std::nullopt;
  return fmt::format("blobAsInet(0x{})", to_hex(bytes));
}

Literal string_literal(std::string_view bytes, CqlKind kind) {
  constexpr size_t longest_key = 65'535;
  if (bytes.size() > longest_key || (kind == ascii && !is_ascii(bytes))) return std::nullopt;
  return kind == blob ? "0x" + to_hex(bytes) : enquote(bytes, '\'');
}

}  // namespace

Literal literal_equal_to(const Value& value, const KeyColumn& column) {
  constexpr size_t version_digit = 14;
  if (column.kind == inet) return inet_literal(value.to_string());
  if (column.kind == uuid || column.kind == timeuuid)
    return column.kind == uuid || value.get<Text>()[version_digit] == '1' ? Literal(value.to_string()) : std::nullopt;
  if (column.kind == timestamp && unix_millis_of(value, true) != unix_millis_of(value, false)) return std::nullopt;
  return literal_bound(value, column, false);
}

Literal literal_bound(const Value& value, const KeyColumn& column, bool rounds_up) {
  switch (column.kind) {
    case boolean: return value.get<bool>() ? "true" : "false";
    case tinyint: return integer_literal<int8_t>(value);
    case smallint: return integer_literal<int16_t>(value);
    case int4: return integer_literal<int32_t>(value);
    case bigint: return integer_literal<int64_t>(value);
    case varint:
    case decimal: return number_literal(value.get<Numeric>(), column.kind == varint);
    case date: return date_literal(value);
    case timestamp: return printed(unix_millis_of(value, rounds_up));
    default: return string_literal(value.get<Text>(), column.kind);
  }
}

}  // namespace tufa::cassandra
