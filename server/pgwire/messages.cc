#include "server/pgwire/messages.h"

#include "core/big_endian.h"
#include "core/binary_format.h"

namespace tufa::pgwire {
namespace {

constexpr size_t full_buffer_bytes = size_t{128} << 10;

/// Fills in the four bytes at `place` with the length of what follows them, plus `extra`.
void patch_length(std::string& out, size_t place, size_t extra) {
  size_t length = out.size() - place - sizeof(int32_t) + extra;
  if (!std::in_range<int32_t>(length)) throw SqlError(sqlstate::program_limit_exceeded, "row is too large to send");
  std::ranges::copy(to_big_endian(static_cast<int32_t>(length)), &out[place]);
}

}  // namespace

RowEncoder::RowEncoder(const Batch& batch, const TextStyle& style, Formats formats) : batch_(batch), style_(style) {
  for (const Column& column : batch.columns) {
    const TypeId type = column.vector->type();
    writers_.push_back(formats.is_binary(writers_.size()) ? binary_writer(type) : text_writer(type));
  }
}

void RowEncoder::append(std::string& out, size_t row) const {
  put_big_endian(out, static_cast<int16_t>(writers_.size()));
  for (size_t i = 0; i < writers_.size(); ++i) {
    const Column& column = batch_.columns[i];
    const size_t place = out.size();
    put_big_endian<int32_t>(out, -1);
    if (column.is_null(row)) continue;
    writers_[i](out, *column.vector, column.selection[row], style_);
    patch_length(out, place, 0);
  }
}

template <class Number>
void MessageWriter::put(Number number) {
  put_big_endian(buffer_, number);
}

void MessageWriter::put_string(std::string_view text) { buffer_.append(text).push_back('\0'); }

template <class Body>
void MessageWriter::message(char type, Body body) {
  const size_t start = buffer_.size();
  try {
    buffer_ += type;
    put<int32_t>(0);
    body();
    patch_length(buffer_, start + 1, sizeof(int32_t));
  } catch (...) {
    buffer_.resize(start);  // Half a message would garble the error that follows.
    throw;
  }
  if (buffer_.size() >= full_buffer_bytes) flush();
}

void MessageWriter::negotiate_version(std::span<const std::string> unknown_options) {
  message('v', [&] {
    put<int32_t>(protocol_version);
    put(static_cast<int32_t>(unknown_options.size()));
    for (const std::string& option : unknown_options) put_string(option);
  });
}

void MessageWriter::authentication(Authentication step, std::string_view data) {
  message('R', [&] {
    put(static_cast<int32_t>(step));
    buffer_ += data;
  });
}

void MessageWriter::parameter_status(std::string_view name, std::string_view value) {
  message('S', [&] {
    put_string(name);
    put_string(value);
  });
}

void MessageWriter::backend_key(CancelKey key) {
  message('K', [&] {
    put(key.process);
    put(key.secret);
  });
}

void MessageWriter::ready_for_query(char status) {
  message('Z', [&] { buffer_ += status; });
}

void MessageWriter::signal(Signal signal) {
  message(static_cast<char>(signal), [] {});
}

void MessageWriter::parameter_description(std::span<const uint32_t> types) {
  message('t', [&] {
    put(static_cast<uint16_t>(types.size()));
    for (uint32_t type : types) put(type);
  });
}

void MessageWriter::row_description(std::span<const ResultColumn> columns, Formats formats) {
  message('T', [&] {
    put(static_cast<int16_t>(columns.size()));
    for (size_t i = 0; const ResultColumn& column : columns) {
      put_string(column.name);
      put(column.table);
      put(column.position);
      put(info(column.type.id).oid);
      put(info(column.type.id).size);
      put(column.type.has_modifier() ? column.type.modifier : -1);
      put<int16_t>(formats.is_binary(i++) ? 1 : 0);
    }
  });
}

void MessageWriter::data_rows(const Batch& batch, const TextStyle& style, Formats formats) {
  const RowEncoder encoder(batch, style, formats);
  for (size_t row = 0; row < batch.rows; ++row) message('D', [&] { encoder.append(buffer_, row); });
}

void MessageWriter::copy_out(size_t columns, bool is_binary) {
  message('H', [&] {
    put<int8_t>(is_binary ? 1 : 0);
    put(static_cast<int16_t>(columns));
    for (size_t i = 0; i < columns; ++i) put<int16_t>(is_binary ? 1 : 0);
  });
}

void MessageWriter::copy_data(std::string_view bytes) {
  message('d', [&] { buffer_ += bytes; });
}

void MessageWriter::command_complete(std::string_view tag) {
  message('C', [&] { put_string(tag); });
}

void MessageWriter::error(std::string_view severity, const SqlError& error, size_t position) {
  report('E', severity, error, position);
}

void MessageWriter::notice(const Notice& notice) { report('N', notice.severity, notice.about, 0); }

void MessageWriter::report(char type, std::string_view severity, const SqlError& error, size_t position) {
  auto field = [&](char code, std::string_view text) {
    if (text.empty()) return;
    buffer_ += code;
    put_string(text);
  };
  message(type, [&] {
    field('S', severity);
    field('V', severity);
    field('C', error.state.code());
    field('M', error.message);
    field('D', error.detail);
    field('H', error.hint);
    field('P', position > 0 ? std::to_string(position) : "");
    field('R', error.routine);
    buffer_ += '\0';
  });
}

void MessageWriter::flush() {
  if (!buffer_.empty()) send_(buffer_);
  buffer_.clear();
}

}  // namespace tufa::pgwire
