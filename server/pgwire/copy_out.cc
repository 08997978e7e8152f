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
      : format_(format), is_always_quoted_(columns.size(), format.quotes_all ? 1 : 0) {
    const std::string special =
        format.kind == CopyFormat::Kind::text ? "\b\t\n\v\f\r\\" : std::string{'\n', '\r', format.quote};
    for (char c : special + format.delimiter) is_special_.at(static_cast<uint8_t>(c)) = true;
    const std::vector<std::string> names = map_to_vector(columns, &ResultColumn::name);
    for (const std::string& name : format.quoted_columns) {
      if (!contains(names, name)) throw SqlError(sqlstate::undefined_column, R"(column "{}" does not exist)", name);
      is_always_quoted_[std::ranges::find(names, name) - names.begin()] = 1;
    }
  }

  void add_name(size_t column, std::string_view name) {
    add(column, false, [&] { line_ += name; });
  }
  void add_null(size_t column) {
    if (column > 0) line_ += format_.delimiter;
    line_ += format_.null;
  }
  /// `write` appends the value's text to the string that it is given.
  template <class Write>
  void add_value(size_t column, Write write) {
    add(column, is_always_quoted_[column] != 0, [&] { write(line_); });
  }

  void send(MessageWriter& out) {
    line_ += '\n';
    out.copy_data(line_);
    line_.clear();
  }

 private:
  // Nearly all text can stay as it is written, so it goes straight into the line.
  template <class Append>
  void add(size_t column, bool must_quote, Append append) {
    if (column > 0) line_ += format_.delimiter;
    const size_t start = line_.size();
    append();
    const std::string_view text(line_.data() + start, line_.size() - start);
    const bool is_csv = format_.kind != CopyFormat::Kind::text;
    bool is_special = is_csv && (must_quote || could_be_mistaken(text));
    for (char c : text) is_special |= is_special_[static_cast<uint8_t>(c)];
    if (!is_special) return;
    const std::string plain(text);
    line_.resize(start);
    is_csv ? add_quoted(plain) : add_escaped(plain);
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
  bool could_be_mistaken(std::string_view text) const {
    return text == format_.null || (is_always_quoted_.size() == 1 && text == "\\.");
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
  std::vector<uint8_t> is_always_quoted_;
  std::array<bool, 256> is_special_{};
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
  while (std::optional<Batch> batch = result.next()) {
    for (size_t row = 0; row < batch->rows; ++row, ++rows) {
      for (size_t i = 0; i < writers.size(); ++i) {
        const Column& column = batch->columns[i];
        auto write = [&](std::string& text) { writers[i](text, *column.vector, column.selection[row], result.style); };
        column.is_null(row) ? line.add_null(i) : line.add_value(i, write);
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
