#include "adapters/spark/arrow_writer.h"

#include "adapters/spark/arrow_generated.h"
#include "core/error.h"
#include "core/text_format.h"
#include "core/types/text.h"

namespace tufa::spark {
namespace {

using Form = Carried::Form;
using Builder = flatbuffers::FlatBufferBuilder;

template <class T>
void append_raw(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void pad(std::string& bytes) { bytes.resize((bytes.size() + 7) / 8 * 8); }

void append_bit(std::string& bits, size_t position, bool is_set) {
  if (position % 8 == 0) bits += '\0';
  if (is_set) bits.back() = static_cast<char>(bits.back() | 1 << position % 8);
}

std::pair<arrow::Kind, flatbuffers::Offset<void>> kind_of(Builder& b, const Carried& column) {
  const TypeId type = column.type.id;
  if (column.form() == Form::decimal)
    return {arrow::Kind::Decimal, arrow::CreateDecimal(b, column.digits->precision(), column.digits->scale).Union()};
  if (column.form() == Form::days) return {arrow::Kind::Day, arrow::CreateDay(b, 0).Union()};
  if (column.form() == Form::micros)
    return {arrow::Kind::Moment, arrow::CreateMomentDirect(b, 2, type == TypeId::timestamp ? nullptr : "UTC").Union()};
  if (integer_types.contains(type))
    return {arrow::Kind::Integer, arrow::CreateInteger(b, 8 * info(type).size, true).Union()};
  if (float_types.contains(type))
    return {arrow::Kind::Float, arrow::CreateFloat(b, type == TypeId::float4 ? 1 : 2).Union()};
  if (type == TypeId::boolean) return {arrow::Kind::Boolean, arrow::CreateBoolean(b).Union()};
  if (type == TypeId::bytea) return {arrow::Kind::Binary, arrow::CreateBinary(b).Union()};
  return {arrow::Kind::Utf8, arrow::CreateUtf8(b).Union()};
}

void append_message(std::string& stream, Builder& b, arrow::Header kind, flatbuffers::Offset<void> header,
                    std::string_view body) {
  constexpr int16_t version_5 = 4;
  b.Finish(arrow::CreateMessage(b, version_5, kind, header, std::ssize(body)));
  append_raw<int32_t>(stream, -1);
  append_raw<int32_t>(stream, static_cast<int32_t>((b.GetSize() + 7) / 8 * 8));
  stream.append(reinterpret_cast<const char*>(b.GetBufferPointer()), b.GetSize());
  pad(stream);
  stream += body;
}

SqlError beyond_spark(SqlState state, const Carried& column, std::string_view value) {
  return {state, R"(column "{}": Spark has no {})", column.name, value};
}

Int128 coefficient_of(const Numeric& number, const Carried& column) {
  if (!number.is_finite() || number.scale() != column.digits->scale ||
      (!number.is_zero() && number.magnitude() > column.digits->whole))
    throw beyond_spark(sqlstate::numeric_out_of_range, column,
                       number.is_finite() ? "such decimal" : number.to_string());
  if (const std::optional<int64_t> small = number.small_coefficient()) return *small;
  Int128 coefficient = 0;
  for (const char c : number.to_string()) coefficient = is_digit(c) ? 10 * coefficient + (c - '0') : coefficient;
  return number.sign() * coefficient;
}

template <PointInTime Time>
auto since_1970(Time time, int64_t units_per_day, const Carried& column) {
  decltype(ticks(time)) count = 0;
  if (!is_finite(time) || __builtin_sub_overflow(ticks(time), unix_epoch_days * units_per_day, &count))
    throw beyond_spark(sqlstate::datetime_overflow, column, is_finite(time) ? "time so late" : "infinite date");
  return count;
}

/// The buffers of one column: which rows are not NULL, the values or their offsets, and maybe their bytes.
std::vector<std::string> buffers_of(const Carried& carried, const Column& column) {
  const Vector& vector = *column.vector;
  std::vector<std::string> buffers(2);
  for (size_t row = 0; row < column.size(); ++row) append_bit(buffers[0], row, !column.is_null(row));
  auto fill = [&]<class T>(std::type_identity<T>, auto convert) {
    for (const uint32_t at : column.selection.indices())
      append_raw(buffers[1], vector.is_null(at) ? decltype(convert(T())){} : convert(vector.get<T>(at)));
    return buffers;
  };
  auto as_it_is = [](auto value) { return value; };
  switch (carried.form() == Form::text ? TypeId::text : carried.type.id) {
    case TypeId::int2: return fill(std::type_identity<int16_t>(), as_it_is);
    case TypeId::int4: return fill(std::type_identity<int32_t>(), as_it_is);
    case TypeId::int8: return fill(std::type_identity<int64_t>(), as_it_is);
    case TypeId::float4: return fill(std::type_identity<float>(), as_it_is);
    case TypeId::float8: return fill(std::type_identity<double>(), as_it_is);
    case TypeId::numeric:
      return fill(std::type_identity<Numeric>(), [&](const Numeric& each) { return coefficient_of(each, carried); });
    case TypeId::date: return fill(std::type_identity<Date>(), [&](Date each) { return since_1970(each, 1, carried); });
    case TypeId::timestamp:
    case TypeId::timestamptz:
      return fill(std::type_identity<Timestamp>(),
                  [&](Timestamp each) { return since_1970(each, micros_per_day, carried); });
    case TypeId::boolean:
      for (size_t row = 0; row < column.size(); ++row)
        append_bit(buffers[1], row, vector.get<bool>(column.selection[row]));
      return buffers;
    default: break;
  }
  const TextWriter print = carried.form() == Form::text ? text_writer(carried.type.id) : nullptr;
  const TextStyle style;
  std::string& bytes = buffers.emplace_back();
  append_raw<int32_t>(buffers[1], 0);
  for (const uint32_t at : column.selection.indices()) {
    if (!vector.is_null(at)) print != nullptr ? print(bytes, vector, at, style) : void(bytes += vector.get<Text>(at));
    check_value_size(static_cast<double>(bytes.size()));
    append_raw(buffers[1], static_cast<int32_t>(bytes.size()));
  }
  return buffers;
}

void append_batch(std::string& stream, std::span<const Carried> columns, const Batch& batch) {
  std::vector<arrow::Counts> counts;
  std::vector<arrow::Extent> extents;
  std::string body;
  for (size_t i = 0; i < columns.size(); ++i) {
    size_t nulls = 0;
    for (size_t row = 0; row < batch.rows; ++row) nulls += batch.columns[i].is_null(row) ? 1 : 0;
    counts.emplace_back(batch.rows, nulls);
    for (const std::string& buffer : buffers_of(columns[i], batch.columns[i])) {
      extents.emplace_back(body.size(), buffer.size());
      pad(body += buffer);
    }
  }
  Builder b;
  const auto rows = arrow::CreateRowsDirect(b, static_cast<int64_t>(batch.rows), &counts, &extents);
  append_message(stream, b, arrow::Header::Rows, rows.Union(), body);
}

}  // namespace

std::string write_arrow(std::span<const Carried> columns, std::span<const Batch> batches) {
  Builder b;
  std::vector<flatbuffers::Offset<arrow::Field>> fields;
  const std::vector<flatbuffers::Offset<arrow::Field>> no_children;
  for (const Carried& column : columns) {
    const auto [kind, details] = kind_of(b, column);
    const std::string name = Delivery::column_name(fields.size());
    fields.push_back(arrow::CreateFieldDirect(b, name.c_str(), true, kind, details, 0, &no_children));
  }
  std::string stream;
  append_message(stream, b, arrow::Header::Schema, arrow::CreateSchemaDirect(b, 0, &fields).Union(), "");
  for (const Batch& batch : batches) append_batch(stream, columns, batch);
  append_raw<int32_t>(stream, -1);
  append_raw<int32_t>(stream, 0);
  return stream;
}

}  // namespace tufa::spark
