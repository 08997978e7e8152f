#include "core/geometry/wkb.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/error.h"

namespace tufa::geometry {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint32_t z_flag = 0x8000'0000;
constexpr uint32_t m_flag = 0x4000'0000;
constexpr uint32_t srid_flag = 0x2000'0000;
constexpr uint32_t iso_z = 1000;
constexpr uint32_t iso_m = 2000;
constexpr size_t header_bytes = 5;

void require(bool holds, std::string_view problem) {
  if (!holds) throw SqlError(sqlstate::invalid_binary_representation, "invalid WKB: {}", problem);
}

template <class T>
T load(std::string_view bytes, size_t offset) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

class WkbReader {
 public:
  explicit WkbReader(std::string_view bytes) : rest_(bytes) {}

  Figure figure(int depth) {
    require(depth <= max_nesting, "it is nested too deeply");
    const auto order = take<uint8_t>();
    require(order <= 1, "its byte order is neither 0 nor 1");
    is_big_endian_ = order == 0;
    const auto code = take<uint32_t>();
    const uint32_t number = code & ~(z_flag | m_flag | srid_flag);
    const auto known =
        std::ranges::find(kinds(), number % iso_z, [](const KindInfo& each) { return uint32_t(each.kind); });
    require(number < 2 * iso_m && known != kinds().end(), "its type is unknown");
    Figure read{{known->kind},
                {(code & srid_flag) != 0 ? valid_srid(take<int32_t>()) : 0,
                 (code & z_flag) != 0 || number % iso_m >= iso_z, (code & m_flag) != 0 || number >= iso_m}};
    Shape& shape = read.shape;
    if (shape.kind == Kind::point) {
      const Position only = position(read.space);
      if (!std::isnan(only.x) || !std::isnan(only.y)) shape.positions = {only};
    } else if (shape.has_positions()) {
      shape.positions = positions(read.space);
    } else {
      for (auto count = take<uint32_t>(); count > 0; --count)
        shape.parts.push_back(shape.has_rings() ? Shape{Kind::line, positions(read.space)} : member_of(read, depth));
      if (shape.has_rings() && !shape.parts.empty() && shape.parts[0].is_empty()) shape.parts.clear();
    }
    return read;
  }

 private:
  template <class T>
  T take() {
    require(rest_.size() >= sizeof(T), "it ends too soon");
    auto bytes = load<std::array<char, sizeof(T)>>(rest_, 0);
    rest_.remove_prefix(sizeof(T));
    if (is_big_endian_) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  Position position(const Space& space) {
    return {take<double>(), take<double>(), space.has_z ? take<double>() : 0, space.has_m ? take<double>() : 0};
  }

  std::vector<Position> positions(const Space& space) {
    const auto count = take<uint32_t>();
    require(count <= rest_.size() / (2 * sizeof(double)), "it ends too soon");
    std::vector<Position> all(count);
    for (Position& each : all) each = position(space);
    return all;
  }

  Shape member_of(const Figure& whole, int depth) {
    Figure member = figure(depth + 1);
    require(whole.shape.may_hold(member.shape.kind), "a collection has a member of the wrong type");
    require(member.space.has_z == whole.space.has_z && member.space.has_m == whole.space.has_m,
            "its parts differ in their dimensions");
    return std::move(member.shape);
  }

  std::string_view rest_;
  bool is_big_endian_ = false;
};

struct WkbWriter {
  Space space;
  Standard standard = Standard::extended;
  bool is_big_endian = false;
  std::string out;

  template <class T>
  void put(T value) {
    auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (is_big_endian) std::ranges::reverse(bytes);
    out.append(bytes.data(), bytes.size());
  }

  void put_header(uint32_t code, int32_t srid) {
    put<uint8_t>(is_big_endian ? 0 : 1);
    put(code | (srid != 0 ? srid_flag : 0));
    if (srid != 0) put(srid);
  }

  void put_position(const Position& position) {
    put(position.x);
    put(position.y);
    if (space.has_z) put(position.z);
    if (space.has_m) put(position.m);
  }

  void put_positions(const std::vector<Position>& positions) {
    put<uint32_t>(positions.size());
    for (const Position& position : positions) put_position(position);
  }

  void put_shape(const Shape& shape, int32_t srid) {
    const bool is_iso = standard == Standard::iso;
    put_header(static_cast<uint32_t>(shape.kind) +
                   (!space.has_z ? 0
                    : is_iso     ? iso_z
                                 : z_flag) +
                   (!space.has_m ? 0
                    : is_iso     ? iso_m
                                 : m_flag),
               is_iso ? 0 : srid);
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    if (shape.kind == Kind::point)
      return put_position(shape.is_empty() ? Position{none, none, none, none} : shape.positions[0]);
    if (shape.has_positions()) return put_positions(shape.positions);
    put<uint32_t>(shape.parts.size());
    for (const Shape& part : shape.parts) shape.has_rings() ? put_positions(part.positions) : put_shape(part, 0);
  }
};

uint32_t code_of(Geometry value) { return load<uint32_t>(value, 1); }
size_t body_offset(Geometry value) { return header_bytes + ((code_of(value) & srid_flag) != 0 ? sizeof(int32_t) : 0); }

int depth_of(const Shape& shape) {
  int depth = 0;
  for (const Shape& part : shape.parts) depth = std::max(depth, shape.has_rings() ? 0 : 1 + depth_of(part));
  return depth;
}

}  // namespace

Figure read_wkb(std::string_view bytes) { return WkbReader(bytes).figure(0); }

std::string write_wkb(const Figure& figure, Standard standard, bool is_big_endian) {
  require(depth_of(figure.shape) <= max_nesting, "it is nested too deeply");
  WkbWriter writer{figure.space, standard, is_big_endian};
  writer.put_shape(figure.shape, figure.space.srid);
  return std::move(writer.out);
}

Owned<Geometry> repack(std::string_view bytes) {
  const Geometry value(bytes);
  const std::optional<Position> point =
      bytes.size() > header_bytes && bytes[0] == 1 ? as_plain_point(value) : std::nullopt;
  return point ? pack_point(point->x, point->y, srid_of(value)) : pack(read_wkb(bytes));
}

Kind kind_in(Geometry value) { return static_cast<Kind>(code_of(value) & ~(z_flag | m_flag | srid_flag)); }

int32_t srid_of(Geometry value) { return (code_of(value) & srid_flag) != 0 ? load<int32_t>(value, header_bytes) : 0; }

Owned<Geometry> with_srid(Geometry value, int32_t srid) {
  WkbWriter writer;
  writer.out.reserve(value.size() + sizeof srid);
  writer.put_header(code_of(value) & ~srid_flag, valid_srid(srid));
  return Owned<Geometry>(std::move(writer.out.append(value.substr(body_offset(value)))));
}

Owned<Geometry> pack_point(double x, double y, int32_t srid) {
  WkbWriter writer;
  writer.out.reserve(header_bytes + sizeof srid + sizeof x + sizeof y);
  writer.put_header(static_cast<uint32_t>(Kind::point), valid_srid(srid));
  writer.put_position({x, y});
  return Owned<Geometry>(std::move(writer.out));
}

std::optional<Position> as_plain_point(Geometry value) {
  const size_t offset = body_offset(value);
  if ((code_of(value) & ~srid_flag) != static_cast<uint32_t>(Kind::point) ||
      value.size() != offset + 2 * sizeof(double))
    return std::nullopt;
  const Position point{load<double>(value, offset), load<double>(value, offset + sizeof(double))};
  return std::isfinite(point.x) && std::isfinite(point.y) ? std::optional(point) : std::nullopt;
}

std::optional<Box> box_of(Geometry value) {
  const std::optional<Position> point = as_plain_point(value);
  return point ? Box{point->x, point->y, point->x, point->y} : box_of(unpack(value).shape);
}

}  // namespace tufa::geometry
