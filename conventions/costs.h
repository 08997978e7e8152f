#pragma once

#include <cmath>

#include "optimizer/convention.h"

// The weights of the cost model, in one place so that they can be compared. They are estimates, not measurements.

namespace tufa::costs {

inline constexpr Cost round_trip = 200'000;
inline constexpr Cost fetch_row = 200;
inline constexpr Cost fetch_byte = 4;
inline constexpr Cost ship_key = 100;

inline constexpr Cost scan_row = 50;
inline constexpr Cost fetch_by_index = 100;
inline constexpr Cost pass_row = 1;
inline constexpr Cost evaluate_row = 5;
inline constexpr Cost compare_rows = 10;
inline constexpr Cost probe_row = 15;
inline constexpr Cost store_row = 30;
inline constexpr Cost store_byte = 1;

/// Where scanning the tables costs less, sending anything into their source would save less than planning it costs.
inline constexpr Cost worth_shipping_to = 1000 * scan_row;

/// A source's work, against the same work in Tufa. It is less because the source may have an index for it.
inline constexpr double source_discount = 0.8;

/// Of finding the first `kept` of `rows` in some order.
inline Cost sort(double rows, double kept) { return rows * compare_rows * std::log2(kept + 1); }

}  // namespace tufa::costs
