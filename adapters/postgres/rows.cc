#include "adapters/postgres/rows.h"

#include "adapters/row_stream.h"
#include "core/big_endian.h"
#include "core/datum.h"
#include "core/text_format.h"
#include "core/types/scalar_text.h"

namespace tufa::postgres {
namespace {

Numeric decode_numeric(BigEndianReader& in) {
  std::vector<uint16_t> groups(in.read<uint16_t>());
  auto weight = in.read<int16_t>();
  auto sign = in.read<uint16_t>();
  auto scale = in.read<uint16_t>();
  for (uint16_t& group : groups) group = in.read<uint16_t>();
  switch (sign) {
    case 0xc000: return Numeric::nan();
    case 0xd000: return Numeric::infinity(1);
    case 0xf000: return Numeric::infinity(-1);
    default: return Numeric::from_digit_groups(groups, weight, sign != 0, scale);
  }
}

using Decoder = void (*)(std::string_view, Vector&);
Decoder decoder_for(TypeId type);

std::string decode_array(BigEndianReader& in, TypeId element) {
  ArrayValue array{element};
  array.dimensions.resize(in.read<int32_t>());
  in.read<int64_t>();  // Whether it has NULLs, and the type of its items.
  size_t count = array.dimensions.empty() ? 0 : 1;
  for (ArrayValue::Dimension& dimension : array.dimensions) {
    dimension = {in.read<int32_t>(), in.read<int32_t>()};
    count *= dimension.length;
  }
  Vector items(element);
  for (const Decoder decode = decoder_for(element); array.items.size() < count;) {
    const auto length = in.read<int32_t>();
    length < 0 ? items.append_null() : decode(in.take(length), items);
    array.items.push_back(Datum::at(items, array.items.size()));
  }
  return array.pack();
}

template <class T>
void decode(std::string_view bytes, Vector& out) {
  BigEndianReader in(bytes);
  if constexpr (std::same_as<T, PackedArray>) {
    out.append(decode_array(in, element_of(out.type())));
  } else if constexpr (std::same_as<T, Uuid>) {
    out.append(parse_uuid(to_hex(bytes)));
  } else if constexpr (std::same_as<T, Json> || std::same_as<T, Jsonb>) {
    parse_into(out, bytes.substr(std::same_as<T, Jsonb> ? 1 : 0), {});  // jsonb starts with its format's version.
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    out.append(bytes);
  } else if constexpr (std::same_as<T, Numeric>) {
    out.append(decode_numeric(in));
  } else if constexpr (std::same_as<T, Interval>) {
    auto micros = in.read<int64_t>();
    auto days = in.read<int32_t>();
    out.append(Interval{in.read<int32_t>(), days, micros});
  } else {
    out.append(static_cast<T>(in.read<Stored<T>>()));
  }
}

Decoder decoder_for(TypeId type) {
  return with_native_type(type, []<class T>(const T&) -> Decoder { return decode<T>; });
}

class Rows final : public RowStream {
 public:
  Rows(const Client& client, const ReadRequest& request) : RowStream(request), client_(client) {
    for (const ColumnInfo& column : request.columns) decoders_.push_back(decoder_for(column.type.id));
    constexpr int binary = 1;
    ++client.wire().round_trips;
    if (PQsendQueryParams(client.handle(), request.sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, binary) == 0 ||
        PQsetSingleRowMode(client.handle()) == 0) {
      throw client.error();
    }
  }

 private:
  bool advance() override {
    bool is_first = row_ == nullptr;
    row_.reset(PQgetResult(client_.handle()));
    ExecStatusType status = PQresultStatus(row_.get());
    if (status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK) throw client_.error(row_.get());
    if (is_first) check_types();
    if (status == PGRES_SINGLE_TUPLE) {
      constexpr size_t row_header = 7;
      client_.wire().bytes += row_header + sizeof(int32_t) * PQnfields(row_.get());
      return true;
    }
    if (Result unexpected(PQgetResult(client_.handle())); unexpected != nullptr) throw client_.error(unexpected.get());
    return false;
  }

  void append(size_t column, Vector& out) override {
    int field = static_cast<int>(column);
    if (PQgetisnull(row_.get(), 0, field) != 0) return out.append_null();
    const std::string_view bytes(PQgetvalue(row_.get(), 0, field), PQgetlength(row_.get(), 0, field));
    client_.wire().bytes += bytes.size();
    decoders_[column](bytes, out);
  }

  void check_types() const {
    for (size_t i = 0; i < decoders_.size(); ++i) {
      TypeId planned = request().columns[i].type.id;
      TypeId sent = type_with_oid(PQftype(row_.get(), static_cast<int>(i))).value_or(TypeId::unknown);
      if (sent != planned && !(text_types.contains(sent) && text_types.contains(planned))) throw type_changed(i);
    }
  }

  const Client& client_;
  std::vector<Decoder> decoders_;
  Result row_;
};

}  // namespace

StreamPtr read_rows(const Client& client, const ReadRequest& request) {
  return std::make_unique<Rows>(client, request);
}

}  // namespace tufa::postgres
