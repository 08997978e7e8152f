#include "server/http/listener.h"

#include <list>
#include <thread>
#include <utility>  // Boost 1.74's Asio uses it without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace tufa {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

/// One request and its answer, after which the connection is closed.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Tcp::socket socket, const HttpListener::Pages& pages)
      : socket_(std::move(socket)), timer_(socket_.get_executor(), std::chrono::seconds(10)), pages_(pages) {}

  void begin() {
    timer_.async_wait([weak = weak_from_this()](error_code /*failure*/) {
      if (const std::shared_ptr<Exchange> self = weak.lock()) self->close();
    });
    http::async_read(socket_, buffer_, request_,
                     [self = shared_from_this()](error_code failure, size_t /*bytes*/) { self->answer(failure); });
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  HttpPage page_for(error_code failure) const {
    if (failure) return {400, failure.message() + "\n"};
    if (request_.method() != http::verb::get && request_.method() != http::verb::head)
      return {405, "only GET and HEAD are answered\n"};
    const std::string_view target(request_.target().data(), request_.target().size());
    try {
      return pages_(target.substr(0, target.find('?')));
    } catch (const std::exception& error) {
      return {500, error.what()};
    }
  }

  void answer(error_code failure) {
    HttpPage page = page_for(failure);
    response_.result(page.status);
    response_.set(http::field::content_type, page.type);
    response_.set(http::field::allow, "GET, HEAD");
    response_.keep_alive(false);
    response_.content_length(page.text.size());
    if (request_.method() != http::verb::head) response_.body() = std::move(page.text);
    http::async_write(socket_, response_, [self = shared_from_this()](error_code /*failure*/, size_t /*bytes*/) {});
  }

  Tcp::socket socket_;
  asio::steady_timer timer_;
  const HttpListener::Pages& pages_;
  boost::beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  http::response<http::string_body> response_;
};

}  // namespace

class HttpListener::Server {
 public:
  Server(const ListenAddress& wanted, Pages pages)
      : pages_(std::move(pages)),
        acceptor_(io_, {asio::ip::make_address(wanted.host), wanted.port}),
        address_{wanted.host, acceptor_.local_endpoint().port()} {
    accept();
    thread_ = std::jthread([this] { io_.run(); });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { io_.stop(); }

  const ListenAddress& address() const { return address_; }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code failure, Tcp::socket socket) {
      if (!failure) admit(std::make_shared<Exchange>(std::move(socket), pages_));
      // The usual cause of a failure is a lack of file descriptors, which trying again at once would not cure.
      pause_.expires_after(std::chrono::milliseconds(failure ? 200 : 0));
      pause_.async_wait([this](error_code /*failure*/) { accept(); });
    });
  }

  // The oldest makes way, so that clients who say nothing cannot keep a probe out.
  void admit(const std::shared_ptr<Exchange>& exchange) {
    constexpr size_t most_open = 64;
    std::erase_if(open_, [](const std::weak_ptr<Exchange>& each) { return each.expired(); });
    if (open_.size() == most_open) {
      open_.front().lock()->close();
      open_.pop_front();
    }
    open_.push_back(exchange);
    exchange->begin();
  }

  const Pages pages_;
  asio::io_context io_;
  Tcp::acceptor acceptor_;
  const ListenAddress address_;
  asio::steady_timer pause_{io_};
  std::list<std::weak_ptr<Exchange>> open_;
  std::jthread thread_;
};

HttpListener::HttpListener(const ListenAddress& address, Pages pages) {
  try {
    server_ = std::make_unique<Server>(address, std::move(pages));
  } catch (const boost::system::system_error& error) {
    throw SqlError(sqlstate::system_error, "cannot listen on {}: {}", address.to_string(), error.code().message());
  }
}

HttpListener::~HttpListener() = default;

ListenAddress HttpListener::address() const { return server_->address(); }

}  // namespace tufa
