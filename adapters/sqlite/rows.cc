#include "adapters/sqlite/rows.h"

#include "adapters/row_stream.h"
#include "adapters/sqlite/dialect.h"
#include "core/types/scalar_text.h"

namespace tufa::sqlite {
namespace {

class Rows final : public RowStream {
 public:
  Rows(const Database& database, const ReadRequest& request)
      : RowStream(request), database_(database), statement_(database.prepare(request.labelled_statement())) {}

 private:
  bool advance() override {
    bool has_row = database_.step(statement_);
    // Not before the first step, which prepares the statement again if the schema has changed.
    if (!std::exchange(has_checked_types_, true)) check_types();
    return has_row;
  }

  void check_types() const {
    for (size_t i = 0; i < request().columns.size(); ++i) {
      const TableColumn* column = request().columns[i].origin;
      const char* declared = sqlite3_column_decltype(statement_.get(), static_cast<int>(i));
      if (column == nullptr || declared == nullptr || !native(*column).is_of_a_table) continue;
      if (!equals_ignoring_case(declared, native(*column).declared_type)) throw type_changed(i);
    }
  }

  void append(size_t column, Vector& out) override {
    const int field = static_cast<int>(column);
    const int stored_as = sqlite3_column_type(statement_.get(), field);
    if (stored_as == SQLITE_NULL) return out.append_null();
    Type type = request().columns[column].type;
    if (!append_if_it_fits(field, stored_as, type, out)) {
      throw SqlError(sqlstate::invalid_text_representation, "{} is not a value of type {}",
                     stored_as == SQLITE_BLOB ? "a blob" : enquote(printable(text_of(statement_, field)), '"'),
                     type.to_string());
    }
  }

  bool append_if_it_fits(int field, int stored_as, Type type, Vector& out) const {
    if ((stored_as == SQLITE_BLOB) != (type.id == TypeId::bytea)) return false;
    auto integer = [&] { return static_cast<int64_t>(sqlite3_column_int64(statement_.get(), field)); };
    switch (type.id) {
      case TypeId::int8: out.append(integer()); return stored_as == SQLITE_INTEGER;
      case TypeId::boolean: out.append(integer() == 1); return stored_as == SQLITE_INTEGER && (integer() | 1) == 1;
      case TypeId::float8: out.append(sqlite3_column_double(statement_.get(), field)); return stored_as != SQLITE_TEXT;
      case TypeId::numeric: return append_decimal(field, stored_as, type, out);
      case TypeId::date:
      case TypeId::timestamp: return append_time(text_of(statement_, field), out);
      case TypeId::bytea: out.append(text_of(statement_, field)); return true;
      default:
        check_text(text_of(statement_, field));
        out.append(text_of(statement_, field));
        return true;
    }
  }

  // A decimal is stored as a double. Its shortest digits are tried first, then the 15 that SQLite prints, which hide
  // the noise of sums such as 0.1 + 0.2.
  bool append_decimal(int field, int stored_as, Type type, Vector& out) const {
    auto append_exactly = [&](std::string_view digits) {
      Numeric stored = Numeric::parse(digits);
      Numeric fitted = type.has_modifier() ? stored.fitted(type.precision(), type.scale()) : stored;
      if (fitted == stored) out.append(fitted);
      return fitted == stored;
    };
    std::string shortest;
    if (stored_as == SQLITE_FLOAT) append_float(shortest, sqlite3_column_double(statement_.get(), field));
    return (!shortest.empty() && append_exactly(shortest)) || append_exactly(text_of(statement_, field));
  }

  // Only ISO 8601, which is what SQLite's own functions use, and what makes dates compare as text.
  bool append_time(std::string_view text, Vector& out) const {
    constexpr size_t date_length = 10;
    if (text.size() < date_length || !is_digit(text[0]) || text[4] != '-' || text[7] != '-' || !is_digit(text[9]))
      return false;
    if (out.type() == TypeId::date) {
      out.append(parse_date(text, utc_));
      return text.size() == date_length;
    }
    out.append(to_local(parse_timestamptz(text, utc_), utc_.zone));
    return true;
  }

  const Database& database_;
  Prepared statement_;
  Environment utc_;
  bool has_checked_types_ = false;
};

}  // namespace

StreamPtr read_rows(const Database& database, const ReadRequest& request) {
  return std::make_unique<Rows>(database, request);
}

}  // namespace tufa::sqlite
