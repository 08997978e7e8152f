#pragma once

#include <mutex>

#include "server/pgwire/queries.h"
#include "server/pgwire/startup.h"
#include "server/pgwire/tls.h"

namespace tufa::pgwire {

/// The server's side of one connection, apart from the socket: bytes come in, and bytes go out. One thread uses it at a
/// time.
class Conversation {
 public:
  /// `send` is as for MessageWriter. With `tls`, it takes no client in the clear. `client` is the address.
  Conversation(std::shared_ptr<Engine> engine, std::shared_ptr<const TlsServer> tls, std::string client,
               std::function<void(std::string_view)> send);

  /// Answers each message that these bytes complete, which may take long. Returns false if the connection must close.
  bool receive(std::string_view bytes);
  /// Tells the client why its connection is about to close.
  void end(const SqlError& reason);
  /// Stops the running query, and any that follows. It may be called on any thread.
  void hang_up();

  struct Patience {
    Cancellation::Clock::time_point until;
    SqlError reason;
  };
  /// How long to wait for the client's next bytes, if not for ever.
  std::optional<Patience> patience() const;
  bool has_session() const { return session_.has_value(); }
  /// Whether closing the connection would cut no work short.
  bool is_at_rest() const;

 private:
  enum class State : uint8_t { starting, authenticating, ready, skipping_to_sync, closed };

  /// Returns how many bytes it used, or 0 if the first message is not whole yet.
  size_t handle_first_message(std::string_view bytes);
  void handle_startup(BigEndianReader body, bool has_more);
  void answer_encryption(bool is_tls, bool has_more);
  void ask_who_it_is();
  void handle_password(char type, BigEndianReader body);
  void open_session(Login::Standing standing);
  void handle(char type, BigEndianReader body);
  void become_ready();
  /// So that a request to cancel which came too late does not hit what comes next.
  void renew_cancellation();

  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const TlsServer> tls_server_;
  std::string client_;
  std::function<void(std::string_view)> send_;
  const Cancellation::Clock::time_point began_ = Cancellation::Clock::now();
  std::optional<TlsChannel> tls_;
  MessageWriter out_;
  std::optional<Startup> startup_;
  std::optional<ScramExchange> scram_;
  std::optional<Session> session_;
  std::optional<Queries> queries_;
  State state_ = State::starting;
  std::string unread_;
  Reservation memory_;
  std::shared_ptr<const Settings> reported_;  // As the client knows them.

  std::mutex mutex_;
  Cancellation cancellation_;
  bool has_hung_up_ = false;
};

}  // namespace tufa::pgwire
