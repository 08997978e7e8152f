#include "adapters/postgres/rows.h"

#include "adapters/row_stream.h"
#include "core/binary_format.h"

namespace tufa::postgres {
namespace {

class Rows final : public RowStream {
 public:
  Rows(const Client& client, const ReadRequest& request)
      : RowStream(request), client_(client), has_own_transaction_(client.begin_if_pooled()) {
    for (const ColumnInfo& column : request.columns) decoders_.push_back(binary_reader(column.type.id));
    constexpr int binary = 1;
    ++client.wire().round_trips;
    if (PQsendQueryParams(client.handle(), request.sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, binary) == 0 ||
        PQsetSingleRowMode(client.handle()) == 0) {
      throw client.error();
    }
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  // A server notices a closed connection only when it next sends.
  ~Rows() override {
    if (PQresultStatus(row_.get()) == PGRES_SINGLE_TUPLE) client_.canceller()();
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
    if (has_own_transaction_) client_.commit();
    return false;
  }

  void append(size_t column, Vector& out) override {
    int field = static_cast<int>(column);
    if (PQgetisnull(row_.get(), 0, field) != 0) return out.append_null();
    const std::string_view bytes(PQgetvalue(row_.get(), 0, field), PQgetlength(row_.get(), 0, field));
    client_.wire().bytes += bytes.size();
    decoders_[column](bytes, out, environment_);
  }

  void check_types() const {
    for (size_t i = 0; i < decoders_.size(); ++i) {
      TypeId planned = request().columns[i].type.id;
      TypeId sent = type_with_oid(PQftype(row_.get(), static_cast<int>(i))).value_or(TypeId::unknown);
      if (sent != planned && !(text_types.contains(sent) && text_types.contains(planned))) throw type_changed(i);
    }
  }

  const Client& client_;
  bool has_own_transaction_;
  const Environment environment_;
  std::vector<BinaryReader> decoders_;
  Result row_;
};

}  // namespace

StreamPtr read_rows(const Client& client, const ReadRequest& request) {
  return std::make_unique<Rows>(client, request);
}

}  // namespace tufa::postgres
