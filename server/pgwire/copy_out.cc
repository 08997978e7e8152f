#include "server/pgwire/copy_out.h"

#include "core/big_endian.h"
#include "core/lists.h"

// Each row is a message of its own, which clients rely on.

namespace tufa::pgwire {
namespace {

using namespace std::string_view_literals;

class LineWriter {
 public:
  LineWriter(const CopyFormat& format, std::span<const ResultColumn> columns)
      : format_(format), is_always_quoted_(columns.size(), format.quotes_all) {
    const std::vector<std::string> names = map_to_vector(columns, &ResultColumn::name);
    for (const std::string& name : format.quoted_columns) {
      if (!contains(names, name)) throw SqlError(sqlstate::undefined_column, R"(column "{}" does not exist)", name);
      is_always_quoted_[std::ranges::find(names, name) - names.begin()] = true;
    }
  }

  void add_name(size_t column, std::string_view name) { add(column, name, false); }
  void add_value(size_t column, std::optional<std::string_view> value) {
    add(column, value, is_always_quoted_[column]);
  }

  void send(MessageWriter& out) {
    line_ += '\n';
    out.copy_data(line_);
    line_.clear();
  }

 private:
  void add(size_t column, std::optional<std::string_view> text, bool must_quote) {
    if (column > 0) line_ += format_.delimiter;
    if (!text) {
      line_ += format_.null;
    } else if (format_.kind == CopyFormat::Kind::text) {
      add_escaped(*text);
    } else if (must_quote || needs_quotes(*text)) {
      add_quoted(*text);
    } else {
      line_ += *text;
    }
  }

  void add_escaped(std::string_view text) {
    constexpr std::string_view letters = "btnvfr";  // For the control characters from \b on.
    for (char c : text) {
      const bool is_control = c >= '\b' && c <= '\r';
      if (is_control || c == '\\' || c == format_.delimiter) line_ += '\\';
      line_ += is_control ? letters[c - '\b'] : c;
    }
  }

  // Alone on its line, \. would end the data.
  bool needs_quotes(std::string_view text) const {
    auto is_special = [&](char c) { return c == format_.delimiter || c == format_.quote || c == '\n' || c == '\r'; };
    return text == format_.null || std::ranges::any_of(text, is_special) ||
           (is_always_quoted_.size() == 1 && text == "\\.");
  }

  void add_quoted(std::string_view text) {
    line_ += format_.quote;
    for (char c : text) {
      if (c == format_.quote || c == format_.escape) line_ += format_.escape;
      line_ += c;
    }
    line_ += format_.quote;
  }

  const CopyFormat& format_;
  std::vector<bool> is_always_quoted_;
  std::string line_;
};

size_t send_lines(MessageWriter& out, const Result& result) {
  LineWriter line(*result.copy, result.columns);
  out.copy_out(result.columns.size(), false);
  if (result.copy->has_header) {
    for (size_t i = 0; i < result.columns.size(); ++i) line.add_name(i, result.columns[i].name);
    line.send(out);
  }
  const auto writers =
      map_to_vector(result.columns, [](const ResultColumn& column) { return text_writer(column.type.id); });
  size_t rows = 0;
  std::string text;
  while (std::optional<Batch> batch = result.next()) {
    for (size_t row = 0; row < batch->rows; ++row, ++rows) {
      for (size_t i = 0; i < writers.size(); ++i) {
        const Column& column = batch->columns[i];
        text.clear();
        if (!column.is_null(row)) writers[i](text, *column.vector, column.selection[row], result.style);
        line.add_value(i, column.is_null(row) ? std::nullopt : std::optional<std::string_view>(text));
      }
      line.send(out);
    }
  }
  return rows;
}

size_t send_binary(MessageWriter& out, const Result& result) {
  constexpr std::array<int16_t, 1> all_binary{1};
  out.copy_out(result.columns.size(), true);
  std::string bytes("PGCOPY\n\377\r\n\0"sv);
  put_big_endian<int64_t>(bytes, 0);  // No flags, and no more header. It goes out with the first row.
  size_t rows = 0;
  while (std::optional<Batch> batch = result.next()) {
    const RowEncoder encoder(*batch, result.style, {all_binary});
    for (size_t row = 0; row < batch->rows; ++row, ++rows) {
      encoder.append(bytes, row);
      out.copy_data(bytes);
      bytes.clear();
    }
  }
  put_big_endian<int16_t>(bytes, -1);
  out.copy_data(bytes);
  return rows;
}

}  // namespace

size_t send_copy(MessageWriter& out, const Result& result) {
  const size_t rows =
      result.copy->kind == CopyFormat::Kind::binary ? send_binary(out, result) : send_lines(out, result);
  out.signal(Signal::copy_done);
  return rows;
}

}  // namespace tufa::pgwire
