#pragma once

#include <cmath>

#include "optimizer/convention.h"

// The weights of the cost model, in one place so that they can be compared. docs/optimizer.md says how they were
// measured.

namespace tufa {

/// How a kind of source gets at the rows of its tables.
struct SourceSpeeds {
  Cost scan_row = 50;
  Cost descend_index = 500;
  Cost fetch_by_index = 300;  // A row, where the index is not the one that the rows are stored in.
  Cost join_row = 12;         // A row of either input, where no index serves.
  Cost read_key = 300;        // One of a long list in a statement.
  Cost start = 0;             // Of a statement, besides its round trip.
  Cost give_row = 0;          // Besides what it costs Tufa to fetch it.
};

inline constexpr SourceSpeeds usual_speeds;
inline constexpr SourceSpeeds postgres_speeds{60, 1500, 750, 30, 1000};
inline constexpr SourceSpeeds mysql_speeds{200, 2500, 3000, 500, 3000};

}  // namespace tufa

namespace tufa::costs {

inline constexpr Cost round_trip = 200'000;
inline constexpr Cost fetch_row = 200;
inline constexpr Cost fetch_byte = 4;
inline constexpr Cost ship_key = 100;

inline constexpr Cost scan_out_of_place = 100;
inline constexpr Cost pass_row = 1;
inline constexpr Cost evaluate_row = 5;
inline constexpr Cost compare_rows = 10;
inline constexpr Cost probe_row = 15;
inline constexpr Cost store_row = 30;
inline constexpr Cost store_byte = 1;

// A cluster's. Its workers share the first three, and a source's ranges the next.
inline constexpr Cost cluster_row = 150;
inline constexpr Cost shuffle_row = 500;
inline constexpr Cost shuffle_byte = 4;
inline constexpr Cost jdbc_row = 800;
inline constexpr Cost upload_row = 3000;
inline constexpr Cost collect_row = 800;
inline constexpr Cost import_start = 50'000'000;

/// It is more than the time, since a gateway's disk and memory are those of all its clients.
inline constexpr Cost spill_byte = 25;
/// Of work that Tufa is to do only if nothing else can.
inline constexpr Cost last_resort = 1e13;

/// Where the tables have fewer rows, sending anything into their source would save less than planning it costs.
inline constexpr double rows_worth_shipping_to = 1000;

/// Where they have fewer, no rows are fetched only because Tufa would be quicker with them than their source.
inline constexpr double rows_worth_fetching = 1'000'000;

/// A source's work, against the same work in Tufa. It is less, so that a tie goes to the source.
inline constexpr double source_discount = 0.8;

/// Of finding the first `kept` of `rows` in some order.
inline Cost sort(double rows, double kept) { return rows * compare_rows * std::log2(kept + 1); }

}  // namespace tufa::costs
