#include "adapters/mysql/rows.h"

#include <cppconn/datatype.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include "adapters/mysql/values.h"
#include "adapters/row_stream.h"
#include "core/types/scalar_text.h"

namespace tufa::mysql {
namespace {

int sent_type(sql::ResultSet& result, uint32_t column) {
  try {
    return result.getMetaData()->getColumnType(column + 1);
  } catch (const sql::SQLException&) {
    return sql::DataType::LONGVARCHAR;  // The connector fails on long text in a collation that is newer than itself.
  }
}

/// The types that a result column of a table can be planned as.
TypeSet types_read_from(int sent) {
  switch (sent) {
    case sql::DataType::TINYINT:
    case sql::DataType::YEAR: return TypeId::int2;
    case sql::DataType::SMALLINT: return TypeSet(TypeId::int2) | TypeId::int4;
    case sql::DataType::MEDIUMINT: return TypeId::int4;
    case sql::DataType::INTEGER: return TypeSet(TypeId::int4) | TypeId::int8;
    case sql::DataType::BIGINT: return TypeSet(TypeId::int8) | TypeId::numeric;
    case sql::DataType::DECIMAL:
    case sql::DataType::NUMERIC: return TypeId::numeric;
    case sql::DataType::DOUBLE: return TypeId::float8;
    case sql::DataType::DATE: return TypeId::date;
    case sql::DataType::TIMESTAMP: return TypeSet(TypeId::timestamp) | TypeId::timestamptz;
    case sql::DataType::TIME: return TypeId::interval;
    case sql::DataType::BIT:
    case sql::DataType::REAL: return {};
    default: return text_types | TypeId::bytea | TypeId::jsonb | TypeId::uuid | TypeId::geometry;
  }
}

class Rows final : public RowStream {
 public:
  // Only a plain statement that is set to forward-only streams. The connector buffers any other.
  Rows(const Client& client, const ReadRequest& request)
      : RowStream(request), client_(client), statement_(client.handle().createStatement()) {
    statement_->setResultSetType(sql::ResultSet::TYPE_FORWARD_ONLY);
    ++client.wire().round_trips;
    result_.reset(statement_->executeQuery(request.labelled_statement()));
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  // The connector reads a result to its end before it frees it.
  ~Rows() override {
    if (result_ != nullptr) client_.killer()();
  }

  void check_types() const {
    const Dialect& forms = dialect(client_.flavor());
    for (uint32_t i = 0; i < request().columns.size(); ++i) {
      const TableColumn* column = request().columns[i].origin;
      if (column == nullptr || forms.read_form(*column, column->name) != column->name) continue;
      TypeSet readable = types_read_from(sent_type(*result_, i));
      constexpr TypeSet exact_numbers = integer_types | TypeId::numeric;
      if ((request().regroups || native(*column).is_of_a_view) && readable.intersects(exact_numbers))
        readable = exact_numbers;
      if (!readable.contains(column->type.id)) throw type_changed(i);
    }
  }

 private:
  // The connector reports a stream that the server broke off with an error as one that ended well.
  bool advance() override {
    if (with_connector([&] { return result_->next(); })) {
      constexpr size_t row_header = 4;
      client_.wire().bytes += row_header + std::max<size_t>(request().columns.size(), 1);
      return true;
    }
    result_.reset();
    // The list itself holds only max_error_count entries, and warnings may have filled it.
    if (client_.query("SHOW COUNT(*) ERRORS").at(0).at(0) == "0") return false;
    const std::vector<std::vector<std::string>> errors = client_.query("SHOW ERRORS");
    if (errors.empty()) throw SqlError(sqlstate::source_error, "the query has failed, and max_error_count hides why");
    throw server_error(parse_number<int32_t>(errors[0][1]), errors[0][2]);
  }

  void append(size_t column, Vector& out) override {
    sql::SQLString text = result_->getString(column + 1);
    if (result_->wasNull()) return out.append_null();
    client_.wire().bytes += text.length();
    append_value(text.asStdString(), out);
  }

  const Client& client_;
  std::unique_ptr<sql::Statement> statement_;
  std::unique_ptr<sql::ResultSet> result_;
};

// A server moves a condition below a view's grouping, and MyISAM and Aria test it on what their index holds. Turning
// that off can cost an index, so it is done only where the statement may look at the bytes of text.
bool needs_distrust(const ReadRequest& request) {
  const bool is_all_innodb =
      std::ranges::all_of(request.tables, [](const TablePtr& table) { return native(table->columns[0]).is_of_innodb; });
  auto mentions = [&](std::string_view word) { return request.statement.find(word) != std::string::npos; };
  return !is_all_innodb && (mentions("BINARY") || mentions("COLLATE") || mentions("LENGTH"));
}

}  // namespace

StreamPtr read_rows(const Client& client, const ReadRequest& request) {
  client.distrust_collations(needs_distrust(request));
  return with_connector([&] {
    auto rows = std::make_unique<Rows>(client, request);
    rows->check_types();
    return rows;
  });
}

}  // namespace tufa::mysql
