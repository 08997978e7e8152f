#pragma once

#include <mutex>

#include "core/big_endian.h"
#include "server/engine/session.h"
#include "server/pgwire/messages.h"

namespace tufa::pgwire {

/// The server's side of one connection, apart from the socket: bytes come in, and bytes go out.
class Conversation {
 public:
  struct Hooks {
    std::function<void(std::string_view)> send;  // As for MessageWriter.
    std::function<void(CancelKey)> cancel_other;
  };

  Conversation(std::shared_ptr<Engine> engine, CancelKey key, Hooks hooks);

  /// Answers each message that these bytes complete, which may take long. Returns false if the connection must close.
  bool receive(std::string_view bytes);
  /// Stops the running query, if there is one. This and `hang_up` may be called on any thread.
  void cancel();
  /// Stops it and any that follows.
  void hang_up();

 private:
  enum class State : uint8_t { starting, ready, skipping_to_sync, closed };

  /// Returns how many bytes it used, or 0 if the first message is not whole yet.
  size_t handle_first_message(std::string_view bytes);
  void handle_startup(BigEndianReader body);
  void apply_startup_options(std::string_view options);
  void handle(char type, BigEndianReader body);
  void run_query(std::string_view sql);
  void send_result(const Result& result);
  void become_ready();
  Cancellation renew_cancellation();

  Session session_;
  CancelKey key_;
  std::function<void(CancelKey)> cancel_other_;
  MessageWriter out_;
  State state_ = State::starting;
  std::string unread_;
  std::map<std::string, std::string> reported_;  // The settings as the client knows them.

  std::mutex mutex_;
  Cancellation cancellation_;
  bool has_hung_up_ = false;
};

}  // namespace tufa::pgwire
