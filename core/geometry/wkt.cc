#include "core/geometry/wkt.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/geometry/geojson.h"
#include "core/types/scalar_text.h"
#include "core/types/scanner.h"

namespace tufa::geometry {
namespace {

class WktReader {
 public:
  explicit WktReader(std::string_view text) : in_(text) {}

  Figure figure() {
    if (skip_word("SRID")) {
      expect('=');
      space_.srid = valid_srid(number<int32_t>());
      expect(';');
    }
    Shape shape = named_shape(0);
    in_.take_while(is_space);
    if (!in_.done()) fail("its end");
    check_well_formed(shape);
    return {std::move(shape), space_};
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    constexpr size_t shown = 20;
    const std::string_view rest = in_.rest();
    throw SqlError(
        sqlstate::invalid_text_representation, "invalid geometry: expected {} {}", expected,
        rest.empty() ? "at its end" : fmt::format(R"(at "{}")", rest.substr(0, character_bytes(rest, shown))));
  }

  bool skip(char sign) {
    in_.take_while(is_space);
    return in_.skip(sign);
  }

  void expect(char sign) {
    if (!skip(sign)) fail(fmt::format(R"("{}")", sign));
  }

  bool skip_word(std::string_view word) {
    in_.take_while(is_space);
    return equals_ignoring_case(in_.rest().substr(0, word.size()), word) && !in_.take(word.size()).empty();
  }

  template <class Number>
  Number number() {
    in_.take_while(is_space);
    const std::string_view rest = in_.rest();
    Number value{};
    const auto [end, problem] = std::from_chars(rest.begin(), rest.end(), value);
    const bool runs_on = end != rest.end() && !is_space(*end) && *end != ',' && *end != ')' && *end != ';';
    if (problem != std::errc() || runs_on || std::isinf(static_cast<double>(value))) fail("a number");
    in_.take(end - rest.begin());
    return value;
  }

  void settle_dimensions(bool has_z, bool has_m) {
    if (std::exchange(knows_dimensions_, true) && (has_z != space_.has_z || has_m != space_.has_m))
      throw SqlError(sqlstate::invalid_text_representation, "invalid geometry: its parts differ in their dimensions");
    space_.has_z = has_z;
    space_.has_m = has_m;
  }

  Position position() {
    std::array<double, 4> values{number<double>(), number<double>()};
    size_t count = 2;
    auto has_more = [&] { return in_.take_while(is_space), in_.peek() != ',' && in_.peek() != ')' && !in_.done(); };
    while (count < values.size() && has_more()) values.at(count++) = number<double>();
    const bool third_is_m = count == 3 && space_.has_m && !space_.has_z;
    settle_dimensions(count > 2 && !third_is_m, count > 3 || third_is_m);
    return {values[0], values[1], third_is_m ? 0 : values[2], values[third_is_m ? 2 : 3]};
  }

  std::optional<Kind> take_name() {
    const auto named = std::ranges::find_if(kinds(), [&](const KindInfo& each) { return skip_word(each.name); });
    if (named == kinds().end()) return std::nullopt;
    const bool has_z = skip_word("Z");
    if (const bool has_m = skip_word("M"); has_z || has_m) settle_dimensions(has_z, has_m);
    return named->kind;
  }

  Shape named_shape(int depth) {
    const std::optional<Kind> kind = take_name();
    if (!kind) fail("a type, such as POINT,");
    return body(*kind, depth);
  }

  Shape part_of(const Shape& whole, int depth) {
    const std::optional<Kind> usual = info(whole.kind).member;
    if (!usual) return named_shape(depth);
    if (const std::optional<Kind> named = whole.kind > Kind::collection ? take_name() : std::nullopt) {
      if (!whole.may_hold(*named)) fail("another type");
      return body(*named, depth);
    }
    in_.take_while(is_space);
    const bool is_bare_point = usual == Kind::point && in_.peek() != '(' && ascii_lower(in_.peek()) != 'e';
    return is_bare_point ? Shape{Kind::point, {position()}} : body(*usual, depth);
  }

  Shape body(Kind kind, int depth) {
    if (depth > max_nesting) throw SqlError(sqlstate::statement_too_complex, "geometry is nested too deeply");
    Shape shape{kind};
    if (skip_word("EMPTY")) return shape;
    expect('(');
    do {
      shape.has_positions() ? shape.positions.push_back(position()) : shape.parts.push_back(part_of(shape, depth + 1));
    } while (kind != Kind::point && skip(','));
    expect(')');
    return shape;
  }

  Scanner in_;
  Space space_;
  bool knows_dimensions_ = false;
};

struct WktWriter {
  Space space;
  Standard standard;
  int decimals;
  std::string out;

  void put_position(const Position& position) {
    append_coordinate(out, position.x, decimals);
    append_coordinate(out += ' ', position.y, decimals);
    if (space.has_z) append_coordinate(out += ' ', position.z, decimals);
    if (space.has_m) append_coordinate(out += ' ', position.m, decimals);
  }

  void put_named(const Shape& shape) {
    out += to_upper(info(shape.kind).name);
    if (standard == Standard::extended && space.has_m && !space.has_z) out += 'M';
    if (standard == Standard::iso && (space.has_z || space.has_m))
      out += fmt::format(" {}{} ", space.has_z ? "Z" : "", space.has_m ? "M" : "");
    put_body(shape);
  }

  void put_body(const Shape& shape) {
    if (shape.positions.empty() && shape.parts.empty()) {
      out += is_letter(out.back()) ? " EMPTY" : "EMPTY";
      return;
    }
    char separator = '(';
    for (const Position& position : shape.positions) {
      out += std::exchange(separator, ',');
      put_position(position);
    }
    for (const Shape& part : shape.parts) {
      out += std::exchange(separator, ',');
      if (part.kind != info(shape.kind).member) {
        put_named(part);
      } else {
        const bool is_bare = part.kind == Kind::point && standard == Standard::extended && !part.is_empty();
        is_bare ? put_position(part.positions[0]) : put_body(part);
      }
    }
    out += ')';
  }
};

/// Half to even. `digits` has no sign and no exponent, but may have a point.
std::string rounded(std::string digits, size_t decimals) {
  const size_t point = digits.find('.');
  if (point == std::string::npos || digits.size() - point - 1 <= decimals) return digits;
  const std::string dropped = digits.substr(point + 1 + decimals);
  digits.resize(point + 1 + decimals);
  const char last = digits[decimals > 0 ? digits.size() - 1 : point - 1];
  bool carries = dropped > "5" || (dropped == "5" && (last - '0') % 2 == 1);
  for (auto digit = digits.rbegin(); carries && digit != digits.rend(); ++digit) {
    if (*digit == '.') continue;
    carries = *digit == '9';
    *digit = carries ? '0' : static_cast<char>(*digit + 1);
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return carries ? "1" + digits : digits;
}

}  // namespace

Figure read_wkt(std::string_view text) { return WktReader(text).figure(); }

std::string write_wkt(const Figure& figure, Standard standard, int decimals) {
  WktWriter writer{figure.space, standard, decimals};
  if (standard == Standard::extended && figure.space.srid != 0) writer.out = fmt::format("SRID={};", figure.space.srid);
  writer.put_named(figure.shape);
  return std::move(writer.out);
}

void append_coordinate(std::string& out, double value, int decimals) {
  if (!std::isfinite(value)) return append_float(out, value);
  const double size = std::abs(value);
  const bool is_plain = size == 0 || (size > 1e-8 && size < 1e15);
  std::array<char, 40> buffer{};
  const std::string_view shortest(buffer.data(),
                                  std::to_chars(buffer.begin(), buffer.end(), size,
                                                is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                                      .ptr);
  const size_t end = std::min(shortest.find('e'), shortest.size());
  const std::string digits = rounded(std::string(shortest.substr(0, end)), std::max(decimals, 0));
  if (value < 0 && digits != "0") out += '-';
  out += digits;
  if (is_plain) return;
  const std::string_view exponent = shortest.substr(end + 2);
  out.append(shortest.substr(end, 2)).append(exponent.substr(exponent.find_first_not_of('0')));
}

Owned<Geometry> parse_geometry(std::string_view text) {
  const size_t end_of_srid = text.find(';');
  if (end_of_srid != std::string_view::npos && text.substr(end_of_srid).starts_with(";0")) {
    const Figure prefix = read_wkt(fmt::format("{};POINT EMPTY", text.substr(0, end_of_srid)));
    return with_srid(Geometry(repack(parse_hex(text.substr(end_of_srid + 1)))), prefix.space.srid);
  }
  if (text.starts_with('0')) return repack(parse_hex(text));
  return pack(text.starts_with('{') ? read_geojson(text, 0) : read_wkt(text));
}

}  // namespace tufa::geometry
