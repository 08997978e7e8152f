#include "adapters/spark/arrow_reader.h"

#include <cstring>
#include <deque>

#include "adapters/spark/arrow_generated.h"
#include "core/error.h"
#include "core/lists.h"
#include "core/text_format.h"
#include "core/types/text.h"

namespace tufa::spark {
namespace {

void require(bool holds) {
  if (!holds) throw SqlError(sqlstate::source_error, "its rows are malformed");
}

template <class T>
const T& present(const T* part) {
  require(part != nullptr);
  return *part;
}

std::string_view part_of(std::string_view bytes, int64_t offset, int64_t length) {
  require(offset >= 0 && length >= 0 && offset <= std::ssize(bytes) && length <= std::ssize(bytes) - offset);
  return bytes.substr(offset, length);
}

template <class T>
T item(std::string_view bytes, size_t position) {
  require(position < bytes.size() / sizeof(T));
  T value;
  std::memcpy(&value, bytes.data() + position * sizeof(T), sizeof(T));
  return value;
}

bool bit(std::string_view bytes, size_t position) {
  return (item<uint8_t>(bytes, position / 8) >> position % 8 & 1) != 0;
}

/// One column of one batch.
class Cells {
 public:
  /// It takes its buffers off the front.
  Cells(const arrow::Field& field, std::span<const std::string_view>& buffers) : field_(field) {
    const bool has_offsets = field.kind_type() == arrow::Kind::Binary || field.kind_type() == arrow::Kind::Utf8;
    const size_t count = field.kind_type() == arrow::Kind::Nothing ? 0 : has_offsets ? 3 : 2;
    require(field.dictionary() == nullptr && field.kind() != nullptr && buffers.size() >= count);
    std::ranges::copy(buffers.first(count), buffers_.begin());
    buffers = buffers.subspan(count);
  }

  /// Returns false if they are not of the vector's type.
  bool append_to(Vector& out, size_t first, size_t count) const {
    auto fill = [&](auto make) {
      for (size_t row = first; row < first + count; ++row) is_null(row) ? out.append_null() : make(row);
      return true;
    };
    auto copy = [&]<class T>(T, auto convert) {
      return fill([&](size_t row) { out.append(convert(item<T>(buffers_[1], row))); });
    };
    const TypeId type = out.type();
    switch (field_.kind_type()) {
      case arrow::Kind::Nothing: return fill([](size_t /*row*/) {});
      case arrow::Kind::Boolean:
        return type == TypeId::boolean && fill([&](size_t row) { out.append(bit(buffers_[1], row)); });
      case arrow::Kind::Integer: {
        const int bits = field_.kind_as_Integer()->bits();
        if (!integer_types.contains(type) || bits > 8 * info(type).size) return false;
        return fill([&](size_t row) {
          const int64_t number = integer(bits, row);
          type == TypeId::int8   ? out.append(number)
          : type == TypeId::int4 ? out.append(static_cast<int32_t>(number))
                                 : out.append(static_cast<int16_t>(number));
        });
      }
      case arrow::Kind::Float:
        if (field_.kind_as_Float()->size() == 1) return type == TypeId::float4 && copy(float{}, std::identity());
        return type == TypeId::float8 && copy(double{}, std::identity());
      case arrow::Kind::Decimal: {
        const int scale = field_.kind_as_Decimal()->scale();
        require(field_.kind_as_Decimal()->bits() == 128 && scale >= 0 && scale <= 38);
        return type == TypeId::numeric &&
               copy(Int128{}, [&](Int128 each) { return Numeric::from_int128(each, scale); });
      }
      case arrow::Kind::Day:
        return type == TypeId::date && field_.kind_as_Day()->unit() == 0 &&
               copy(int32_t{}, [](int32_t days) { return checked_date(int64_t{days} + unix_epoch_days); });
      case arrow::Kind::Moment: {
        const arrow::Moment& moment = *field_.kind_as_Moment();
        const bool has_zone = moment.zone() != nullptr && moment.zone()->size() > 0;
        return type == (has_zone ? TypeId::timestamptz : TypeId::timestamp) && moment.unit() == 2 &&
               copy(int64_t{}, [](int64_t micros) {
                 return checked_timestamp(Int128{micros} + unix_epoch_days * micros_per_day);
               });
      }
      case arrow::Kind::Binary: return type == TypeId::bytea && fill([&](size_t row) { out.append(string(row)); });
      case arrow::Kind::Utf8: {
        constexpr TypeSet own_types = integer_types | float_types | datetime_types | TypeId::boolean | TypeId::bytea;
        static const Environment utc;
        return !own_types.contains(type) && fill([&](size_t row) {
          const std::string_view text = string(row);
          check_text(text);
          (text_types | TypeId::bpchar).contains(type) ? out.append(text) : parse_into(out, text, utc);
        });
      }
      default: return false;
    }
  }

 private:
  bool is_null(size_t row) const {
    return field_.kind_type() == arrow::Kind::Nothing || (!buffers_[0].empty() && !bit(buffers_[0], row));
  }

  int64_t integer(int bits, size_t row) const {
    const std::string_view values = buffers_[1];
    if (bits >= 32) return bits == 32 ? item<int32_t>(values, row) : item<int64_t>(values, row);
    return bits == 16 ? item<int16_t>(values, row) : item<int8_t>(values, row);
  }

  std::string_view string(size_t row) const {
    const int64_t start = item<int32_t>(buffers_[1], row);
    return part_of(buffers_[2], start, item<int32_t>(buffers_[1], row + 1) - start);
  }

  const arrow::Field& field_;
  std::array<std::string_view, 3> buffers_;  // Which are not NULL, then the values or their offsets, then their bytes.
};

void add_batches(const arrow::Schema& schema, const arrow::Rows& rows, std::string_view body,
                 std::span<const ColumnInfo> columns, std::vector<Batch>& batches) {
  const auto& fields = present(schema.fields());
  require(rows.compression() == nullptr && rows.count() >= 0 && fields.size() >= columns.size());
  require(rows.count() / 8 <= std::ssize(body) || rows.count() <= 1 << 20);
  std::vector<std::string_view> buffers;
  for (const arrow::Extent* extent : present(rows.buffers())) {
    const auto [offset, length] =
        item<std::array<int64_t, 2>>({reinterpret_cast<const char*>(extent), sizeof *extent}, 0);
    buffers.push_back(part_of(body, offset, length));
  }
  std::span<const std::string_view> unclaimed = buffers;
  std::vector<Cells> cells;
  while (cells.size() < columns.size()) cells.emplace_back(*fields[cells.size()], unclaimed);

  for (size_t first = 0; first < static_cast<size_t>(rows.count()); first += max_batch_rows) {
    const size_t count = std::min(max_batch_rows, rows.count() - first);
    std::vector<Vector> vectors;
    for (const ColumnInfo& column : columns) {
      const Cells& own = cells[vectors.size()];
      try {
        if (!own.append_to(vectors.emplace_back(column.type.id, count), first, count))
          throw SqlError(sqlstate::source_schema_changed, "it is no longer of type {}", column.type.to_string());
      } catch (SqlError& error) {
        error.message = fmt::format(R"(column "{}": {})", column.name, error.message);
        throw;
      }
    }
    batches.push_back(Batch::of(std::move(vectors), count));
  }
}

}  // namespace

std::vector<Batch> read_arrow(std::string_view stream, std::span<const ColumnInfo> columns) {
  constexpr int64_t prefix_bytes = 8;
  std::vector<Batch> batches;
  std::deque<std::vector<uint64_t>> headers;  // Copies, which are aligned.
  const arrow::Schema* schema = nullptr;
  while (true) {
    require(item<int32_t>(stream, 0) == -1);
    const std::string_view bytes = part_of(stream, prefix_bytes, item<int32_t>(stream, 1));
    if (bytes.empty()) return batches;
    void* header = std::memcpy(headers.emplace_back(bytes.size() / 8 + 1).data(), bytes.data(), bytes.size());
    flatbuffers::Verifier verifier(static_cast<const uint8_t*>(header), bytes.size());
    require(arrow::VerifyMessageBuffer(verifier));
    const arrow::Message& message = *arrow::GetMessage(header);
    const std::string_view body = part_of(stream, prefix_bytes + std::ssize(bytes), message.body_length());
    if (schema == nullptr) {
      schema = &present(message.header_as_Schema());
    } else {
      add_batches(*schema, present(message.header_as_Rows()), body, columns, batches);
    }
    stream.remove_prefix(prefix_bytes + bytes.size() + body.size());
  }
}

}  // namespace tufa::spark
