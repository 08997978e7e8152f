#pragma once

#include "adapters/postgres/client.h"
#include "adapters/row_stream.h"
#include "core/binary_format.h"

namespace tufa::postgres {

/// Runs the statement, and streams its result in binary form.
StreamPtr read_rows(const Client& client, const ReadRequest& request);

/// A request's arguments, as libpq takes them.
struct Arguments {
  explicit Arguments(const ReadRequest& request);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  int count;
  std::vector<::Oid> types;
  std::vector<std::string> texts;
  std::vector<const char*> values;
};

inline constexpr int binary_results = 1;

/// Rows whose values come in binary form. If it is destroyed before their end, the statement is cancelled.
class BinaryRows : public RowStream {
 public:
  BinaryRows(const BinaryRows&) = delete;
  BinaryRows& operator=(const BinaryRows&) = delete;
  ~BinaryRows() override;

 protected:
  BinaryRows(const Client& client, const ReadRequest& request);
  void check_types(const PGresult* description) const;
  void decode(size_t column, std::string_view bytes, Vector& out) const { decoders_[column](bytes, out, environment_); }

  const Client& client_;
  bool is_running_ = false;

 private:
  const Environment environment_;
  std::vector<BinaryReader> decoders_;
};

/// From libpq's single-row mode.
class ResultRows : public BinaryRows {
 public:
  ResultRows(const Client& client, const ReadRequest& request) : BinaryRows(client, request) {}
  void send();

 protected:
  /// Each row, then the end or an error, then null.
  virtual Result next_result() { return Result(PQgetResult(client_.handle())); }

 private:
  bool advance() override;
  void append(size_t column, Vector& out) override;

  bool has_own_transaction_ = false;
  Result row_;
};

}  // namespace tufa::postgres
