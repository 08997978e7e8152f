#include "adapters/cassandra/rows.h"

#include "adapters/cassandra/values.h"
#include "adapters/row_stream.h"

namespace tufa::cassandra {
namespace {

class Rows final : public RowStream {
 public:
  Rows(Client& client, Consistency consistency, const ReadRequest& request)
      : RowStream(request), client_(client), consistency_(consistency), cql_(request.labelled_statement()) {
    fetch_page();
  }

 private:
  // A page is asked for by its rows, which may be of any size.
  void fetch_page() {
    constexpr size_t wanted_bytes = size_t{2} << 20;
    constexpr size_t first_rows = 100;
    constexpr size_t most_rows = 5000;
    const size_t rows = page_.rows == 0 ? first_rows : wanted_bytes * page_.rows / (page_.cells.size() + 1);
    page_ = client_.fetch(cql_, consistency_, static_cast<int32_t>(std::clamp<size_t>(rows, 1, most_rows)), page_.next);
    for (size_t i = 0; i < request().columns.size(); ++i) {
      if (i == page_.columns.size() || page_.columns[i].type.sql_type() != request().columns[i].type.id)
        throw type_changed(i);
    }
    in_ = BigEndianReader(page_.cells);
    rows_left_ = page_.rows;
    cells_.resize(page_.columns.size());
  }

  bool advance() override {
    while (rows_left_ == 0 && page_.next) fetch_page();
    if (rows_left_ == 0) return false;
    --rows_left_;
    for (std::optional<std::string_view>& cell : cells_) cell = read_bytes(in_);
    return true;
  }

  // Cassandra would compare and sort such a key as a value, and not as NULL.
  void append(size_t column, Vector& out) override {
    const CqlType& type = page_.columns[column].type;
    if (cells_[column] && is_blank(type, *cells_[column]) && request().columns[column].origin->native.has_value())
      throw SqlError(sqlstate::invalid_binary_representation, "a key has an empty value, which SQL has no form for");
    append_value(type, cells_[column], out);
  }

  Client& client_;
  const Consistency consistency_;
  const std::string cql_;
  Page page_;
  BigEndianReader in_{""};
  size_t rows_left_ = 0;
  std::vector<std::optional<std::string_view>> cells_;
};

}  // namespace

StreamPtr read_rows(Client& client, Consistency consistency, const ReadRequest& request) {
  return std::make_unique<Rows>(client, consistency, request);
}

}  // namespace tufa::cassandra
