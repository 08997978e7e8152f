#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string_view>

namespace tufa::pgwire {

/// A client's socket, for a thread that may block on it.
class ClientSocket {
 public:
  /// It takes the descriptor over. `receive` waits for as long as `linger`, and `send` for as long as `patience`,
  /// which is zero for ever.
  ClientSocket(int descriptor, std::chrono::milliseconds linger, std::chrono::milliseconds patience);
  ClientSocket(const ClientSocket&) = delete;
  ClientSocket& operator=(const ClientSocket&) = delete;
  ~ClientSocket();

  int descriptor() const { return descriptor_; }
  /// Must come before `receive`, once others have had the descriptor.
  void make_blocking() const;
  /// What has come, which may be nothing. No value if the client has gone.
  std::optional<std::string_view> receive(std::span<char> buffer) const;
  /// Throws if the client has gone, or takes no more bytes.
  void send(std::string_view bytes) const;

  // These two do not block, and may be called on any thread.

  bool has_hung_up() const;
  /// Ends the connection, and any wait for it.
  void shut_down() const;

 private:
  int descriptor_;
  std::chrono::milliseconds patience_;
};

}  // namespace tufa::pgwire
