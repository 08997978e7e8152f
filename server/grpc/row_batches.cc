#include "server/grpc/row_batches.h"

#include <google/protobuf/unknown_field_set.h>

#include "core/functions/registry.h"

namespace tufa {
namespace {

constexpr size_t full_message_bytes = size_t{1} << 20;
constexpr int64_t least = std::numeric_limits<int64_t>::min();
constexpr int64_t greatest = std::numeric_limits<int64_t>::max();

Column as_sent(const Column& column, const TextStyle& style) {
  const TypeId type = column.vector->type();
  if (sent_as(type) == type) return column;
  const Function& cast = *Functions::builtin().find_cast(type, sent_as(type), Coercion::assignment);
  return cast.kernel({{&column, 1}, column.size(), sent_as(type), {style}});
}

template <PointInTime Time>
constexpr int64_t unix_epoch = std::same_as<Time, Date> ? unix_epoch_days : unix_epoch_days* micros_per_day;

template <PointInTime Time>
int64_t since_unix_epoch(Time time) {
  if (!is_finite(time)) return time == infinite_past<Time> ? least : greatest;
  if (ticks(time) >= greatest + unix_epoch<Time>) {
    throw SqlError(sqlstate::datetime_overflow, "timestamp is too late to send over gRPC")
        .with_hint("Cast it to text.");
  }
  return ticks(time) - unix_epoch<Time>;
}

// The generated classes would make an object of each string, and go over them all three times more. So the values are
// written in protobuf's format here.

void put_varint(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

void put_field(std::string& out, int field, std::string_view bytes) {
  constexpr int length_delimited = 2;
  put_varint(out, field << 3 | length_delimited);
  put_varint(out, bytes.size());
  out.append(bytes);
}

uint64_t zigzag(int64_t number) { return static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63); }

template <class T>
void put_values(std::string& out, const Column& column) {
  using Fields = v1::ColumnValues;
  const Reader<T> values(column);
  std::string bytes;
  for (size_t row = 0; row < column.size(); ++row) {
    const T& value = values[row];
    if constexpr (std::same_as<T, bool>) {
      put_varint(bytes, value ? 1 : 0);
    } else if constexpr (std::integral<T> || std::same_as<T, TimeOfDay> || std::same_as<T, Oid>) {
      put_varint(bytes, zigzag(static_cast<int64_t>(value)));
    } else if constexpr (PointInTime<T>) {
      put_varint(bytes, column.is_null(row) ? 0 : zigzag(since_unix_epoch(value)));
    } else if constexpr (std::floating_point<T>) {
      bytes.append(std::bit_cast<std::array<char, sizeof(double)>>(double{value}).data(), sizeof(double));
    } else if constexpr (std::same_as<T, Numeric>) {
      bytes.clear();
      if (!column.is_null(row)) value.append_to(bytes);
      put_field(out, Fields::kStringsFieldNumber, bytes);
    } else if constexpr (std::same_as<T, Interval>) {
      v1::Interval interval;
      interval.set_months(value.months);
      interval.set_days(value.days);
      interval.set_microseconds(value.micros);
      put_field(out, Fields::kIntervalsFieldNumber, interval.SerializeAsString());
    } else {
      put_field(out, std::same_as<T, Bytes> ? Fields::kBlobsFieldNumber : Fields::kStringsFieldNumber, value);
    }
  }
  if constexpr (std::is_scalar_v<T>) {
    put_field(out,
              std::same_as<T, bool>    ? Fields::kBoolsFieldNumber
              : std::floating_point<T> ? Fields::kDoublesFieldNumber
                                       : Fields::kIntsFieldNumber,
              bytes);
  }
  if (!column.vector->has_nulls()) return;
  bytes.clear();
  for (size_t row = 0; row < column.size(); ++row) put_varint(bytes, column.is_null(row) ? 1 : 0);
  put_field(out, Fields::kNullsFieldNumber, bytes);
}

template <class List>
decltype(auto) checked_at(const List& list, int row) {
  if (row >= list.size()) throw SqlError(sqlstate::protocol_violation, "a batch has too few values");
  return list[row];
}

template <class T>
T decode_value(const v1::ColumnValues& in, int row) {
  if constexpr (std::same_as<T, bool>) {
    return checked_at(in.bools(), row);
  } else if constexpr (std::integral<T> || std::same_as<T, TimeOfDay> || std::same_as<T, Oid>) {
    return static_cast<T>(checked_at(in.ints(), row));
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(checked_at(in.doubles(), row));
  } else if constexpr (PointInTime<T>) {
    int64_t count = checked_at(in.ints(), row);
    return count == least      ? infinite_past<T>
           : count == greatest ? infinite_future<T>
                               : static_cast<T>(count + unix_epoch<T>);
  } else if constexpr (std::same_as<T, Numeric>) {
    return Numeric::parse(checked_at(in.strings(), row));
  } else if constexpr (std::same_as<T, Interval>) {
    const v1::Interval& interval = checked_at(in.intervals(), row);
    return {interval.months(), interval.days(), interval.microseconds()};
  } else {
    return T(Text(checked_at(std::same_as<T, Bytes> ? in.blobs() : in.strings(), row)));
  }
}

/// An upper bound on what each row adds to a message.
void add_sizes(const Column& column, std::span<size_t> sizes) {
  constexpr size_t largest_fixed_size = 28;
  with_native_type(column.vector->type(), [&]<class T>(const T&) {
    Reader<T> values(column);
    for (size_t row = 0; row < sizes.size(); ++row) {
      sizes[row] += largest_fixed_size;
      if constexpr (std::same_as<Stored<T>, Text>) sizes[row] += values[row].size();
      if constexpr (std::same_as<T, Numeric>) sizes[row] += 3 * values[row].heap_bytes() + values[row].scale();
    }
  });
}

}  // namespace

bool is_sent_as_text(TypeId type) { return type == TypeId::anyarray || is_array(type) || type == TypeId::record; }

TypeId sent_as(TypeId type) {
  if (type == TypeId::oid) return TypeId::int8;
  return is_sent_as_text(type) || is_catalog_type(type) || type == TypeId::geometry ? TypeId::text : type;
}

std::vector<Batch> split_into_messages(Batch batch, const TextStyle& style) {
  for (Column& column : batch.columns) column = as_sent(column, style);
  std::vector<size_t> sizes(batch.rows);
  for (const Column& column : batch.columns) add_sizes(column, sizes);
  std::vector<Batch> parts;
  for (size_t first = 0, end = 0; first < batch.rows; first = end) {
    size_t bytes = sizes[end++];
    while (end < batch.rows && bytes + sizes[end] <= full_message_bytes) bytes += sizes[end++];
    parts.push_back(batch.slice(first, end - first));
  }
  return parts;
}

v1::ExecuteResponse encode_batch(const Batch& batch) {
  v1::ExecuteResponse response;
  std::string& out = *v1::ExecuteResponse::GetReflection()->MutableUnknownFields(&response)->AddLengthDelimited(
      v1::ExecuteResponse::kBatchFieldNumber);
  v1::RowBatch head;
  head.set_row_count(batch.rows);
  out = head.SerializeAsString();
  std::string values;
  for (const Column& column : batch.columns) {
    values.clear();
    with_native_type(column.vector->type(), [&]<class T>(const T&) { put_values<T>(values, column); });
    put_field(out, v1::RowBatch::kColumnsFieldNumber, values);
  }
  return response;
}

Batch decode_batch(const v1::RowBatch& message, std::span<const ResultColumn> columns) {
  if (message.row_count() > max_batch_rows) throw SqlError(sqlstate::protocol_violation, "a batch has too many rows");
  std::vector<Vector> vectors;
  for (const ResultColumn& column : columns) {
    const v1::ColumnValues& in = checked_at(message.columns(), static_cast<int>(vectors.size()));
    Vector& out = vectors.emplace_back(column.type.id);
    with_native_type(column.type.id, [&]<class T>(const T&) {
      for (int row = 0; row < static_cast<int>(message.row_count()); ++row) {
        if (row < in.nulls_size() && in.nulls(row)) {
          out.append_null();
        } else {
          out.append(decode_value<T>(in, row));
        }
      }
    });
  }
  return Batch::of(std::move(vectors), message.row_count());
}

}  // namespace tufa
