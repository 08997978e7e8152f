#include "server/listener.h"

#include <future>
#include <set>
#include <thread>
#include <utility>  // Boost 1.74's Asio uses it without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "core/workers.h"
#include "server/pgwire/client_socket.h"
#include "server/pgwire/conversation.h"

// One thread accepts clients and watches the idle ones, and owns all the state in this file. A client that has
// something to say gets a worker, which reads and writes the socket itself and stays for as long as requests keep
// coming. So an idle client costs no thread, and a busy one no switch between threads.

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
  std::shared_ptr<const TlsServer> tls;
  std::set<std::shared_ptr<Client>> clients;
  std::optional<std::promise<void>> emptied;  // Set while the listener is waiting for its clients to finish.
  std::atomic<bool> is_draining = false;

  void note_if_empty() {
    if (clients.empty() && emptied) std::exchange(emptied, std::nullopt)->set_value();
  }
};

class Client : public std::enable_shared_from_this<Client> {
 public:
  Client(Tcp::socket socket, const ListenAddress& peer, Hall& hall)
      : socket_(socket.release(), linger, hall.engine->limits().idle_timeout),
        watch_(socket.get_executor()),
        timer_(socket.get_executor()),
        hall_(hall),
        conversation_(hall.engine, hall.tls, peer.to_string(),
                      [this](std::string_view bytes) { socket_.send(bytes); }) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { stop_watching(); }

  /// Waits for the client's next bytes, for as long as that is allowed.
  void go_on() {
    if (is_answering_ || is_closed_) return;
    timer_.cancel();
    if (hall_.is_draining && conversation_.is_at_rest())
      return end({sqlstate::admin_shutdown, "terminating connection because the gateway is stopping"});
    if (std::optional<Conversation::Patience> patience = conversation_.patience()) {
      timer_.expires_at(patience->until);
      timer_.async_wait([self = shared_from_this(), reason = std::move(patience->reason)](error_code failure) {
        // It may have fired just as bytes came.
        if (!failure && !self->is_answering_ && self->timer_.expiry() <= std::chrono::steady_clock::now())
          self->end(reason);
      });
    }
    if (watch_.is_open()) return;
    if (error_code failure; watch_.assign(socket_.descriptor(), failure)) return close();
    watch_.async_wait(Watch::wait_read, [self = shared_from_this()](error_code failure) {
      if (failure || self->is_answering_ || self->is_closed_) return;
      self->look_out();
      self->on_worker([client = self.get()] { return client->serve(); });
    });
  }

  void close() {
    is_closed_ = true;
    conversation_.hang_up();
    hall_.clients.erase(shared_from_this());
    hall_.note_if_empty();
    timer_.cancel();
    stop_watching();
    socket_.shut_down();
  }

 private:
  using Watch = asio::posix::stream_descriptor;
  static constexpr std::chrono::milliseconds linger{20};

  // Asio's thread would otherwise wake for each message that the worker reads.
  void stop_watching() {
    if (watch_.is_open()) watch_.release();
  }

  /// While a query runs nobody reads, so this is how a client that has left is noticed.
  void look_out() {
    timer_.expires_after(std::chrono::milliseconds(50));
    timer_.async_wait([self = shared_from_this()](error_code failure) {
      if (failure || !self->is_answering_ || self->is_closed_ ||
          self->timer_.expiry() > std::chrono::steady_clock::now())
        return;
      self->socket_.has_hung_up() ? self->close() : self->look_out();
    });
  }

  // A client that does not read must not keep its connection by that.
  void end(const SqlError& reason) {
    if (is_closed_) return;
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
    stop_watching();
    // The tracked executor keeps the I/O thread running for as long as the worker needs it.
    auto io = asio::prefer(timer_.get_executor(), asio::execution::outstanding_work.tracked);
    try {
      run_on_worker([self = shared_from_this(), io, step = std::move(step)]() mutable {
        const bool goes_on = attempt(step);
        asio::post(io, [self = std::move(self), goes_on] {
          self->is_answering_ = false;
          goes_on ? self->go_on() : self->close();
        });
      });
    } catch (const std::exception&) {
      close();
      throw;
    }
  }

  // The next two run on a worker.

  static bool attempt(const std::function<bool()>& step) {
    try {
      return step();
    } catch (const std::exception&) {
      return false;  // Not even the error could be sent.
    }
  }

  // It does not stay for a login, whose time limit is kept by the other thread.
  bool serve() {
    std::array<char, 16384> buffer{};
    socket_.make_blocking();
    do {
      const std::optional<std::string_view> bytes = socket_.receive(buffer);
      if (!bytes || bytes->empty()) return bytes.has_value();
      if (!conversation_.receive(*bytes)) return false;
    } while (conversation_.has_session() && !hall_.is_draining);
    return true;
  }

  const ClientSocket socket_;
  Watch watch_;
  asio::steady_timer timer_;
  Hall& hall_;
  Conversation conversation_;
  bool is_answering_ = false;
  bool is_closed_ = false;
};

class PostgresListener final : public Listener {
 public:
  PostgresListener(std::shared_ptr<Engine> engine, const ListenAddress& address, const std::optional<TlsConfig>& tls)
      : hall_{std::move(engine), tls ? std::make_shared<TlsServer>(*tls) : nullptr},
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

  void use_certificates(const TlsConfig& tls) override {
    asio::post(io_, [this, server = std::make_shared<TlsServer>(tls)] { hall_.tls = server; });
  }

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
        write_log(LogLevel::error, fmt::format("Postgres listener: {}", error.what()));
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
      const Tcp::endpoint peer = socket.remote_endpoint(failure);
      (*hall_.clients
            .insert(std::make_shared<Client>(std::move(socket), ListenAddress{peer.address().to_string(), peer.port()},
                                             hall_))
            .first)
          ->go_on();
    });
  }

  // The usual cause is a lack of file descriptors, which trying again at once would not cure.
  void accept_after_a_pause(error_code failure) {
    write_log(LogLevel::warning, "cannot accept a connection: " + failure.message());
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
