#pragma once

#include <functional>
#include <string>

#include "core/error.h"
#include "server/engine/result.h"

namespace tufa::pgwire {

inline constexpr int32_t protocol_version = 3 << 16;

/// Lets one connection cancel another's query.
struct CancelKey {
  int32_t process = 0;
  int32_t secret = 0;
  auto operator<=>(const CancelKey&) const = default;
};

/// Writes the messages that a server sends, in version 3 of PostgreSQL's protocol.
class MessageWriter {
 public:
  /// `send` blocks until the bytes are on their way, and throws if the client is gone.
  explicit MessageWriter(std::function<void(std::string_view)> send) : send_(std::move(send)) {}

  void no_encryption() { buffer_ += 'N'; }
  void negotiate_version(std::span<const std::string> unknown_options);
  void authentication_ok();
  void parameter_status(std::string_view name, std::string_view value);
  void backend_key(CancelKey key);
  void ready_for_query();
  void row_description(std::span<const ResultColumn> columns);
  /// Sends as it goes, so that a large batch is never held as text.
  void data_rows(const Batch& batch, const TimeZone& zone);
  void command_complete(std::string_view tag);
  void empty_query();
  /// `position` counts characters from 1, and is 0 for none.
  void error(std::string_view severity, const SqlError& error, size_t position = 0);
  void flush();

 private:
  template <class Body>
  void message(char type, Body body);
  template <class Number>
  void put(Number number);
  void put_string(std::string_view text);
  /// Fills in the four bytes at `place` with the length of what follows them, plus `extra`.
  void patch_length(size_t place, size_t extra);

  std::function<void(std::string_view)> send_;
  std::string buffer_;
};

}  // namespace tufa::pgwire
