#include "server/pgwire/messages.h"

#include "core/big_endian.h"
#include "core/lists.h"
#include "core/text_format.h"

namespace tufa::pgwire {
namespace {

constexpr size_t full_buffer_bytes = size_t{128} << 10;

}  // namespace

template <class Number>
void MessageWriter::put(Number number) {
  buffer_.append(to_big_endian(number).data(), sizeof number);
}

void MessageWriter::put_string(std::string_view text) { buffer_.append(text).push_back('\0'); }

void MessageWriter::patch_length(size_t place, size_t extra) {
  size_t length = buffer_.size() - place - sizeof(int32_t) + extra;
  if (!std::in_range<int32_t>(length)) throw SqlError(sqlstate::program_limit_exceeded, "row is too large to send");
  std::ranges::copy(to_big_endian(static_cast<int32_t>(length)), &buffer_[place]);
}

template <class Body>
void MessageWriter::message(char type, Body body) {
  const size_t start = buffer_.size();
  try {
    buffer_ += type;
    put<int32_t>(0);
    body();
    patch_length(start + 1, sizeof(int32_t));
  } catch (...) {
    buffer_.resize(start);  // Half a message would garble the error that follows.
    throw;
  }
}

void MessageWriter::negotiate_version(std::span<const std::string> unknown_options) {
  message('v', [&] {
    put<int32_t>(protocol_version);
    put(static_cast<int32_t>(unknown_options.size()));
    for (const std::string& option : unknown_options) put_string(option);
  });
}

void MessageWriter::authentication_ok() {
  message('R', [&] { put<int32_t>(0); });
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

void MessageWriter::ready_for_query() {
  message('Z', [&] { buffer_ += 'I'; });
}

void MessageWriter::row_description(std::span<const ResultColumn> columns) {
  message('T', [&] {
    put(static_cast<int16_t>(columns.size()));
    for (const ResultColumn& column : columns) {
      put_string(column.name);
      put<int32_t>(0);  // No table,
      put<int16_t>(0);  // and no place in one.
      put(info(column.type.id).oid);
      put(info(column.type.id).size);
      put(column.type.has_modifier() ? column.type.modifier : -1);
      put<int16_t>(0);  // As text.
    }
  });
}

void MessageWriter::data_rows(const Batch& batch, const TimeZone& zone) {
  auto writers = map_to_vector(batch.columns, [](const Column& column) { return text_writer(column.vector->type()); });
  for (size_t row = 0; row < batch.rows; ++row) {
    message('D', [&] {
      put(static_cast<int16_t>(writers.size()));
      for (size_t i = 0; i < writers.size(); ++i) {
        const Column& column = batch.columns[i];
        const size_t place = buffer_.size();
        put<int32_t>(-1);
        if (column.is_null(row)) continue;
        writers[i](buffer_, *column.vector, column.selection[row], zone);
        patch_length(place, 0);
      }
    });
    if (buffer_.size() >= full_buffer_bytes) flush();
  }
}

void MessageWriter::command_complete(std::string_view tag) {
  message('C', [&] { put_string(tag); });
}

void MessageWriter::empty_query() {
  message('I', [] {});
}

void MessageWriter::error(std::string_view severity, const SqlError& error, size_t position) {
  auto field = [&](char code, std::string_view text) {
    if (text.empty()) return;
    buffer_ += code;
    put_string(text);
  };
  message('E', [&] {
    field('S', severity);
    field('V', severity);
    field('C', error.state.code());
    field('M', error.message);
    field('D', error.detail);
    field('H', error.hint);
    field('P', position > 0 ? std::to_string(position) : "");
    buffer_ += '\0';
  });
}

void MessageWriter::flush() {
  if (!buffer_.empty()) send_(buffer_);
  buffer_.clear();
}

}  // namespace tufa::pgwire
