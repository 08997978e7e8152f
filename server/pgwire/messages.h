#pragma once

#include <functional>
#include <string>

#include "core/text_format.h"
#include "server/engine/backends.h"
#include "server/engine/result.h"

namespace tufa::pgwire {

inline constexpr int32_t protocol_version = 3 << 16;

/// Text or binary, for each of a list of values: none for all text, one for all alike, or one each.
struct Formats {
  bool is_binary(size_t i) const { return !codes.empty() && codes[codes.size() == 1 ? 0 : i] != 0; }
  bool fits(size_t count) const { return codes.size() <= 1 || codes.size() == count; }

  std::span<const int16_t> codes;
};

enum class Authentication : uint8_t { ok = 0, sasl = 10, sasl_continue = 11, sasl_final = 12 };

/// The messages that have no content.
enum class Signal : char {
  parse_complete = '1',
  bind_complete = '2',
  close_complete = '3',
  copy_done = 'c',
  no_data = 'n',
  portal_suspended = 's',
  empty_query = 'I',
};

/// Writes the messages that a server sends, in version 3 of PostgreSQL's protocol.
class MessageWriter {
 public:
  /// `send` blocks until the bytes are on their way, and throws if the client is gone.
  explicit MessageWriter(std::function<void(std::string_view)> send) : send_(std::move(send)) {}

  void answer_encryption(bool agrees) { buffer_ += agrees ? 'S' : 'N'; }
  void negotiate_version(std::span<const std::string> unknown_options);
  void authentication(Authentication step, std::string_view data = {});
  void parameter_status(std::string_view name, std::string_view value);
  void backend_key(CancelKey key);
  /// `status` is I, T or E.
  void ready_for_query(char status);
  void signal(Signal signal);
  void parameter_description(std::span<const uint32_t> types);
  void row_description(std::span<const ResultColumn> columns, Formats formats = {});
  /// Sends as it goes, so that a large batch is never held as text.
  void data_rows(const Batch& batch, const TextStyle& style, Formats formats);
  void copy_out(size_t columns, bool is_binary);
  void copy_data(std::string_view bytes);
  void command_complete(std::string_view tag);
  /// `position` counts characters from 1, and is 0 for none.
  void error(std::string_view severity, const SqlError& error, size_t position = 0);
  void notice(const Notice& notice);
  void flush();

 private:
  template <class Body>
  void message(char type, Body body);
  template <class Number>
  void put(Number number);
  void put_string(std::string_view text);
  void report(char type, std::string_view severity, const SqlError& error, size_t position);

  std::function<void(std::string_view)> send_;
  std::string buffer_;
};

/// Lays a row out as DataRow and binary COPY both do: the number of its values, then each after its length.
class RowEncoder {
 public:
  /// It must not outlive its arguments.
  RowEncoder(const Batch& batch, const TextStyle& style, Formats formats);
  void append(std::string& out, size_t row) const;

 private:
  const Batch& batch_;
  const TextStyle& style_;
  std::vector<TextWriter> writers_;
};

}  // namespace tufa::pgwire
