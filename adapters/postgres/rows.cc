#include "adapters/postgres/rows.h"

#include <thread>

#include "core/big_endian.h"

namespace tufa::postgres {
namespace {

/// From a binary COPY, which spares libpq making a result for each row. COPY does not tell the types, so a query that
/// gives no rows goes before it, in the same transaction.
class CopiedRows final : public BinaryRows {
 public:
  CopiedRows(const Client& client, const ReadRequest& request)
      : BinaryRows(client, request), has_own_transaction_(client.begin_if_pooled()) {
    const std::string sql =
        fmt::format("/* {0} */ SELECT * FROM ({1}) AS described WHERE false; COPY ({1}) TO STDOUT (FORMAT binary)",
                    request.label, request.statement);
    ++client.wire().round_trips;
    if (PQsendQuery(client.handle(), sql.c_str()) == 0) throw client.error();
  }

 private:
  Result expect(ExecStatusType status) {
    Result result(PQgetResult(client_.handle()));
    if (PQresultStatus(result.get()) != status) throw client_.error(result.get());
    return result;
  }

  /// Returns false at the end, or at an error.
  bool take_message() {
    constexpr size_t envelope = 5;
    char* bytes = nullptr;
    int size = PQgetCopyData(client_.handle(), &bytes, 1);
    if (size == 0 && PQconsumeInput(client_.handle()) != 0) size = PQgetCopyData(client_.handle(), &bytes, 1);
    if (size == 0) {
      // Postgres sends 8 KB at a time, and pays for waking whoever waits on the socket.
      std::this_thread::sleep_for(std::chrono::microseconds(300));
      size = PQgetCopyData(client_.handle(), &bytes, 0);
    }
    message_.reset(bytes);
    if (size < 0) return false;
    rest_ = BigEndianReader({bytes, static_cast<size_t>(size)});
    client_.wire().bytes += envelope + size;
    return true;
  }

  bool advance() override {
    constexpr size_t signature_and_flags = 15;
    const bool is_first = !std::exchange(has_begun_, true);
    if (is_first) {
      const Result description = expect(PGRES_TUPLES_OK);
      is_running_ = true;
      check_types(description.get());
      expect(PGRES_COPY_OUT);
    }
    if (take_message()) {
      if (is_first) {
        rest_.take(signature_and_flags);
        rest_.take(rest_.read<uint32_t>());
      }
      if (rest_.read<int16_t>() >= 0) return true;
      if (take_message()) throw SqlError(sqlstate::source_error, "it has sent rows after their end");
    }
    is_running_ = false;
    expect(PGRES_COMMAND_OK);
    if (Result unexpected(PQgetResult(client_.handle())); unexpected != nullptr) throw client_.error(unexpected.get());
    if (has_own_transaction_) client_.commit();
    return false;
  }

  void append(size_t column, Vector& out) override {
    const auto size = rest_.read<int32_t>();
    size < 0 ? out.append_null() : decode(column, rest_.take(size), out);
  }

  bool has_own_transaction_;
  bool has_begun_ = false;
  std::unique_ptr<char, decltype(&PQfreemem)> message_{nullptr, PQfreemem};
  BigEndianReader rest_{{}};
};

}  // namespace

Arguments::Arguments(const ReadRequest& request) : count(static_cast<int>(request.arguments.size())) {
  for (const Value& value : request.arguments) {
    types.push_back(info(value.type().id == TypeId::varchar ? TypeId::text : value.type().id).oid);  // As in a literal.
    texts.push_back(value.to_string());
  }
  values = map_to_vector(texts, &std::string::c_str);
}

BinaryRows::BinaryRows(const Client& client, const ReadRequest& request)
    : RowStream(request), client_(client), decoders_(map_to_vector(request.columns, [](const ColumnInfo& column) {
        return binary_reader(column.type.id);
      })) {}

// A server notices a closed connection only when it next sends.
BinaryRows::~BinaryRows() {
  if (is_running_) client_.canceller()();
}

void BinaryRows::check_types(const PGresult* description) const {
  for (size_t i = 0; i < decoders_.size(); ++i) {
    const TypeId own = request().columns[i].type.id;
    const TypeId planned = own == TypeId::geometry ? TypeId::bytea : own;
    const ::Oid oid = PQftype(description, static_cast<int>(i));
    const TypeId sent = oid == info(planned).oid ? planned : type_with_oid(oid).value_or(TypeId::unknown);
    if (sent != planned && !(text_types.contains(sent) && text_types.contains(planned))) throw type_changed(i);
  }
}

void ResultRows::send() {
  has_own_transaction_ = client_.begin_if_pooled();
  const Arguments arguments(request());
  const std::string sql = request().labelled_statement();
  ++client_.wire().round_trips;
  if (PQsendQueryParams(client_.handle(), sql.c_str(), arguments.count, arguments.types.data(), arguments.values.data(),
                        nullptr, nullptr, binary_results) == 0 ||
      PQsetSingleRowMode(client_.handle()) == 0) {
    throw client_.error();
  }
}

bool ResultRows::advance() {
  const bool is_first = row_ == nullptr;
  row_ = next_result();
  const ExecStatusType status = PQresultStatus(row_.get());
  is_running_ = status == PGRES_SINGLE_TUPLE && PQtransactionStatus(client_.handle()) == PQTRANS_ACTIVE;
  if (status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK) throw client_.error(row_.get());
  if (is_first) check_types(row_.get());
  if (status == PGRES_SINGLE_TUPLE) {
    constexpr size_t row_header = 7;
    client_.wire().bytes += row_header + sizeof(int32_t) * PQnfields(row_.get());
    return true;
  }
  if (const Result unexpected = next_result(); unexpected != nullptr) throw client_.error(unexpected.get());
  if (has_own_transaction_) client_.commit();
  return false;
}

void ResultRows::append(size_t column, Vector& out) {
  const int field = static_cast<int>(column);
  if (PQgetisnull(row_.get(), 0, field) != 0) return out.append_null();
  const std::string_view bytes(PQgetvalue(row_.get(), 0, field), PQgetlength(row_.get(), 0, field));
  client_.wire().bytes += bytes.size();
  decode(column, bytes, out);
}

// COPY takes no arguments, and has its text parsed twice.
StreamPtr read_rows(const Client& client, const ReadRequest& request) {
  constexpr double many_rows = 5000;
  constexpr size_t longest_copied_sql = 16 << 10;
  if (request.expected_rows >= many_rows && request.arguments.empty() && request.statement.size() <= longest_copied_sql)
    return std::make_unique<CopiedRows>(client, request);
  auto rows = std::make_unique<ResultRows>(client, request);
  rows->send();
  return rows;
}

}  // namespace tufa::postgres
