#include "optimizer/metadata/distribution.h"

#include <algorithm>

#include "core/types/like.h"

namespace tufa {
namespace {

using Point = Distribution::Point;

std::optional<double> as_number(const Value& value) {
  return with_native_type(value.type().id, [&]<class T>(const T&) -> std::optional<double> {
    if constexpr (std::is_arithmetic_v<T> || PointInTime<T>) {
      return static_cast<double>(static_cast<Stored<T>>(value.get<T>()));
    } else if constexpr (std::same_as<T, Numeric>) {
      return std::strtod(value.to_string().c_str(), nullptr);
    } else {
      return std::nullopt;
    }
  });
}

/// How far the value is from the low bound to the high one.
double position_between(const Value& low, const Value& value, const Value& high) {
  std::optional<double> start = as_number(low);
  double position = start ? (*as_number(value) - *start) / (*as_number(high) - *start) : 0.5;
  return std::isfinite(position) ? position : 0.5;
}

}  // namespace

std::optional<double> share_equal_to(const TableColumn& column, const Value& value) {
  double rest = 1 - column.distribution.null_share.value_or(0);
  for (const Point& common : column.distribution.common) {
    if (common.value.compare(value) == 0) return common.share;
    rest -= common.share;
  }
  if (!column.distinct_values) return std::nullopt;
  return rest / std::max(1.0, *column.distinct_values - static_cast<double>(column.distribution.common.size()));
}

std::optional<double> share_below(const TableColumn& column, const Value& value) {
  const auto& [null_share, common, cumulative] = column.distribution;
  if (common.empty() && cumulative.empty()) return std::nullopt;
  double share = 0;
  for (const Point& point : common) share += point.value.compare(value) < 0 ? point.share : 0;

  auto high = std::ranges::find_if(cumulative, [&](const Point& bound) { return bound.value.compare(value) >= 0; });
  if (high == cumulative.begin()) return share;
  const Point& low = *(high - 1);
  if (high == cumulative.end()) return share + low.share;
  return share + low.share + (high->share - low.share) * position_between(low.value, value, high->value);
}

// The bounds of a histogram are a fair sample of the values that are not common.
std::optional<double> share_like(const TableColumn& column, std::string_view pattern) {
  constexpr size_t least_sample = 20;
  const auto& [null_share, common, cumulative] = column.distribution;
  if (!text_types.contains(column.type.id) || (cumulative.empty() ? common.empty() : cumulative.size() < least_sample))
    return std::nullopt;
  auto matches = [&](const Point& point) { return matches_like(point.value.get<Text>(), pattern); };
  double share = 0;
  double rest = 1 - null_share.value_or(0);
  for (const Point& point : common) {
    share += matches(point) ? point.share : 0;
    rest -= point.share;
  }
  const auto hits = static_cast<double>(std::ranges::count_if(cumulative, matches));
  return share +
         std::max(rest, 0.0) * std::max(hits, 0.5) / static_cast<double>(std::max(cumulative.size(), least_sample));
}

}  // namespace tufa
