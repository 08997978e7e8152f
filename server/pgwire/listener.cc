#include "server/listener.h"

#include <spdlog/spdlog.h>

#include <future>
#include <set>
#include <thread>
#include <utility>  // Boost 1.74's Asio uses it without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "core/workers.h"
#include "server/pgwire/conversation.h"

// One thread does all network I/O, and owns all the state in this file. Conversations run on workers, and only while
// they have something to answer, so an idle client costs no thread.

namespace tufa {
namespace pgwire {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

class Client;

/// What a listener's clients share.
struct Hall {
  std::shared_ptr<Engine> engine;
  std::optional<TlsServer> tls;
  std::set<std::shared_ptr<Client>> clients;
  std::optional<std::promise<void>> emptied;  // Set while the listener is waiting for its clients to finish.
  bool is_draining = false;

  void note_if_empty() {
    if (clients.empty() && emptied) std::exchange(emptied, std::nullopt)->set_value();
  }
};

class Client : public std::enable_shared_from_this<Client> {
 public:
  Client(Tcp::socket socket, Hall& hall)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        hall_(hall),
        conversation_(hall.engine, hall.tls ? &*hall.tls : nullptr, [this](std::string_view bytes) { send(bytes); }) {}

  /// Answers what has come, or else waits for more for as long as that is allowed.
  void go_on() {
    if (is_answering_ || !socket_.is_open()) return;
    timer_.cancel();
    if (!unanswered_.empty()) {
      on_worker([this, bytes = std::exchange(unanswered_, {})] { return conversation_.receive(bytes); });
    } else if (hall_.is_draining && conversation_.is_at_rest()) {
      end({sqlstate::admin_shutdown, "terminating connection because the gateway is stopping"});
    } else if (std::optional<Conversation::Patience> patience = conversation_.patience()) {
      timer_.expires_at(patience->until);
      timer_.async_wait([self = shared_from_this(), reason = std::move(patience->reason)](error_code failure) {
        // It may have fired just as bytes came.
        if (!failure && !self->is_answering_ && self->timer_.expiry() <= std::chrono::steady_clock::now())
          self->end(reason);
      });
    }
    read();
  }

  void close() {
    conversation_.hang_up();
    hall_.clients.erase(shared_from_this());
    hall_.note_if_empty();
    timer_.cancel();
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  // Reading goes on while a query runs, since that is how a client that has left is noticed.
  void read() {
    constexpr size_t most_unanswered_bytes = size_t{1} << 20;
    if (is_reading_ || !socket_.is_open() || unanswered_.size() > most_unanswered_bytes) return;
    is_reading_ = true;
    socket_.async_read_some(asio::buffer(chunk_), [self = shared_from_this()](error_code failure, size_t count) {
      self->is_reading_ = false;
      self->unanswered_.append(self->chunk_.data(), count);
      self->go_on();
      if (failure) self->close();
      self->read();
    });
  }

  // A client that does not read must not keep its connection by that.
  void end(const SqlError& reason) {
    if (!socket_.is_open()) return;
    timer_.expires_after(std::chrono::seconds(1));
    timer_.async_wait([self = shared_from_this()](error_code /*failure*/) { self->close(); });
    on_worker([this, reason] {
      conversation_.end(reason);
      return false;
    });
  }

  /// `step` returns whether the connection goes on.
  void on_worker(std::function<bool()> step) {
    is_answering_ = true;
    // The tracked executor keeps the I/O thread running for as long as the worker needs it.
    auto io = asio::prefer(socket_.get_executor(), asio::execution::outstanding_work.tracked);
    run_on_worker([self = shared_from_this(), io, step = std::move(step)]() mutable {
      const bool goes_on = attempt(step);
      asio::post(io, [self = std::move(self), goes_on] {
        self->is_answering_ = false;
        goes_on ? self->go_on() : self->close();
      });
    });
  }

  // The next two run on a worker.

  static bool attempt(const std::function<bool()>& step) {
    try {
      return step();
    } catch (const std::exception&) {
      return false;  // Not even the error could be sent.
    }
  }

  void send(std::string_view bytes) {
    auto sent = std::make_shared<std::promise<error_code>>();
    std::future<error_code> outcome = sent->get_future();
    asio::post(socket_.get_executor(), [this, bytes, sent] {
      if (const auto patience = hall_.engine->limits().idle_timeout; patience.count() > 0) {
        stall_.expires_after(patience);
        stall_.async_wait([self = shared_from_this()](error_code failure) {
          if (!failure) self->close();
        });
      }
      asio::async_write(socket_, asio::buffer(bytes), [this, sent](error_code failure, size_t) {
        stall_.cancel();
        sent->set_value(failure);
      });
    });
    if (outcome.get()) throw SqlError(sqlstate::query_canceled, "the client has gone");
  }

  Tcp::socket socket_;
  asio::steady_timer timer_;
  asio::steady_timer stall_{socket_.get_executor()};  // For a client that takes no more of its answer.
  Hall& hall_;
  Conversation conversation_;
  std::array<char, 16384> chunk_{};
  std::string unanswered_;
  bool is_reading_ = false;
  bool is_answering_ = false;
};

class PostgresListener final : public Listener {
 public:
  PostgresListener(std::shared_ptr<Engine> engine, const ListenAddress& address, const std::optional<TlsConfig>& tls)
      : hall_{std::move(engine), tls ? std::optional(TlsServer(*tls)) : std::nullopt},
        acceptor_(io_, {asio::ip::make_address(address.host), address.port}),
        address_{address.host, acceptor_.local_endpoint().port()} {
    accept();
    thread_ = std::jthread([this] { run(); });
  }

  PostgresListener(const PostgresListener&) = delete;
  PostgresListener& operator=(const PostgresListener&) = delete;

  ~PostgresListener() override {
    asio::post(io_, [this] {
      acceptor_.close();
      for (const std::shared_ptr<Client>& client : std::set(hall_.clients)) client->close();
    });
  }

  ListenAddress address() const override { return address_; }

  void drain(std::chrono::milliseconds patience) override {
    auto emptied = std::make_shared<std::promise<void>>();
    const std::future<void> is_empty = emptied->get_future();
    asio::post(io_, [this, emptied] {
      acceptor_.close();
      hall_.is_draining = true;
      hall_.emptied = std::move(*emptied);
      hall_.note_if_empty();
      for (const std::shared_ptr<Client>& client : std::set(hall_.clients)) client->go_on();
    });
    is_empty.wait_for(patience);
  }

 private:
  void run() {
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (const std::exception& error) {
        spdlog::error("Postgres listener: {}", error.what());
      }
    }
  }

  void accept() {
    acceptor_.async_accept([this](error_code failure, Tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      if (failure) return accept_after_a_pause(failure);
      accept();
      // Those a little past the limit are told so when they log in.
      constexpr size_t room_to_refuse = 1000;
      if (hall_.clients.size() >= hall_.engine->limits().max_clients + room_to_refuse) return;
      socket.set_option(Tcp::no_delay(true), failure);
      socket.set_option(Tcp::socket::keep_alive(true), failure);
      (*hall_.clients.insert(std::make_shared<Client>(std::move(socket), hall_)).first)->go_on();
    });
  }

  // The usual cause is a lack of file descriptors, which trying again at once would not cure.
  void accept_after_a_pause(error_code failure) {
    spdlog::warn("cannot accept a connection: {}", failure.message());
    pause_.expires_after(std::chrono::milliseconds(200));
    pause_.async_wait([this](error_code) { accept(); });
  }

  Hall hall_;
  asio::io_context io_;
  Tcp::acceptor acceptor_;
  ListenAddress address_;
  asio::steady_timer pause_{io_};
  std::jthread thread_;
};

}  // namespace
}  // namespace pgwire

void check_tls(const TlsConfig& tls) { const pgwire::TlsServer trial(tls); }

std::unique_ptr<Listener> listen_for_postgres(const std::shared_ptr<Engine>& engine, const ListenAddress& address,
                                              const std::optional<TlsConfig>& tls) {
  try {
    return std::make_unique<pgwire::PostgresListener>(engine, address, tls);
  } catch (const boost::system::system_error& error) {
    throw SqlError(sqlstate::system_error, "cannot listen on {}: {}", address.to_string(), error.code().message());
  }
}

}  // namespace tufa
