#include "server/listener.h"

#include <spdlog/spdlog.h>

#include <future>
#include <random>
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
using Clients = std::map<CancelKey, std::weak_ptr<Client>>;

class Client : public std::enable_shared_from_this<Client> {
 public:
  Client(Tcp::socket socket, std::shared_ptr<Engine> engine, CancelKey key, Clients& all)
      : socket_(std::move(socket)),
        key_(key),
        all_(all),
        conversation_(std::move(engine), key,
                      {[this](std::string_view bytes) { send(bytes); }, [this](CancelKey other) { cancel(other); }}) {}

  // Reading goes on while a query runs, since that is how a client that has left is noticed.
  void read() {
    constexpr size_t most_unanswered_bytes = size_t{1} << 20;
    if (is_reading_ || !socket_.is_open() || unanswered_.size() > most_unanswered_bytes) return;
    is_reading_ = true;
    socket_.async_read_some(asio::buffer(chunk_), [self = shared_from_this()](error_code failure, size_t count) {
      self->is_reading_ = false;
      self->unanswered_.append(self->chunk_.data(), count);
      self->answer();
      if (failure) self->close();
      self->read();
    });
  }

  void close() {
    conversation_.hang_up();
    all_.erase(key_);
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  void answer() {
    if (is_answering_ || unanswered_.empty() || !socket_.is_open()) return;
    is_answering_ = true;
    // The tracked executor keeps the I/O thread running for as long as the worker needs it.
    auto io = asio::prefer(socket_.get_executor(), asio::execution::outstanding_work.tracked);
    run_on_worker([self = shared_from_this(), io, bytes = std::exchange(unanswered_, {})]() mutable {
      bool goes_on = self->converse(bytes);
      asio::post(io, [self = std::move(self), goes_on] {
        self->is_answering_ = false;
        if (!goes_on) self->close();
        self->answer();
        self->read();
      });
    });
  }

  // The next three run on a worker.

  bool converse(std::string_view bytes) {
    try {
      return conversation_.receive(bytes);
    } catch (const std::exception&) {
      return false;  // Not even the error could be sent.
    }
  }

  void send(std::string_view bytes) {
    auto sent = std::make_shared<std::promise<error_code>>();
    std::future<error_code> outcome = sent->get_future();
    asio::post(socket_.get_executor(), [this, bytes, sent] {
      asio::async_write(socket_, asio::buffer(bytes), [sent](error_code failure, size_t) { sent->set_value(failure); });
    });
    if (outcome.get()) throw SqlError(sqlstate::query_canceled, "the client has gone");
  }

  void cancel(CancelKey other) {
    asio::post(socket_.get_executor(), [&all = all_, other] {
      if (auto client = all.contains(other) ? all.at(other).lock() : nullptr) client->conversation_.cancel();
    });
  }

  Tcp::socket socket_;
  CancelKey key_;
  Clients& all_;
  Conversation conversation_;
  std::array<char, 16384> chunk_{};
  std::string unanswered_;
  bool is_reading_ = false;
  bool is_answering_ = false;
};

class PostgresListener final : public Listener {
 public:
  PostgresListener(std::shared_ptr<Engine> engine, const ListenAddress& address)
      : engine_(std::move(engine)),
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
      for (const auto& [key, client] : Clients(clients_)) {
        if (auto alive = client.lock()) alive->close();
      }
    });
  }

  ListenAddress address() const override { return address_; }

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
      socket.set_option(Tcp::no_delay(true), failure);
      last_process_ = last_process_ % std::numeric_limits<int32_t>::max() + 1;
      CancelKey key{last_process_, static_cast<int32_t>(random_())};
      auto client = std::make_shared<Client>(std::move(socket), engine_, key, clients_);
      clients_[key] = client;
      client->read();
    });
  }

  // The usual cause is a lack of file descriptors, which trying again at once would not cure.
  void accept_after_a_pause(error_code failure) {
    spdlog::warn("cannot accept a connection: {}", failure.message());
    pause_.expires_after(std::chrono::milliseconds(200));
    pause_.async_wait([this](error_code) { accept(); });
  }

  std::shared_ptr<Engine> engine_;
  asio::io_context io_;
  Tcp::acceptor acceptor_;
  ListenAddress address_;
  asio::steady_timer pause_{io_};
  Clients clients_;
  int32_t last_process_ = 0;
  std::random_device random_;
  std::jthread thread_;
};

}  // namespace
}  // namespace pgwire

std::unique_ptr<Listener> listen_for_postgres(const std::shared_ptr<Engine>& engine, const ListenAddress& address) {
  try {
    return std::make_unique<pgwire::PostgresListener>(engine, address);
  } catch (const boost::system::system_error& error) {
    throw SqlError(sqlstate::system_error, "cannot listen on {}: {}", address.to_string(), error.code().message());
  }
}

}  // namespace tufa
