#pragma once

#include <string>
#include <vector>

#include "core/batch.h"
#include "core/environment.h"
#include "core/error.h"
#include "optimizer/explain.h"
#include "sql/copy_format.h"

namespace tufa {

struct ResultColumn {
  std::string name;
  Type type;
  Oid table{};           // If it is a table's column as it stands,
  int16_t position = 0;  // and its place there, from 1.
};

/// What a client is told that does not stop its statement.
struct Notice {
  std::string_view severity;  // "WARNING" or "NOTICE".
  SqlError about;
};

struct Result {
  std::string command;  // "SELECT", "SET" and so on.
  std::vector<ResultColumn> columns;
  StreamPtr rows;  // Null for a command that gives none.
  TextStyle style;
  uint64_t query_id = 0;  // As in the comment on each statement that a source is sent.
  std::function<Traffic()> traffic = [] { return Traffic(); };  // So far. Call it only while `rows` lives.
  std::optional<CopyFormat> copy;                               // How COPY is to send the rows.
  bool is_binary = false;                                       // They come from a binary cursor.
  std::vector<ViewUse> views;                                   // With their ages when the query began.
  bool is_stream = false;                                       // Its rows may never end.

  std::optional<Batch> next() const { return rows != nullptr ? rows->next() : std::nullopt; }
};

/// The same if it is valid text, and otherwise with escapes.
std::string as_valid_text(std::string_view bytes);

using TextRow = std::vector<std::optional<std::string>>;
/// Each value is read as its column's type.
Result result_from_text(std::vector<ResultColumn> columns, std::vector<TextRow> rows);
std::vector<ResultColumn> text_columns(const std::vector<std::string>& names);
/// A result whose columns are all text.
Result text_result(std::string command, const std::vector<std::string>& names,
                   const std::vector<std::vector<std::string>>& rows);

}  // namespace tufa
