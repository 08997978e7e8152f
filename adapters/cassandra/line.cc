#include "adapters/cassandra/line.h"

#include <utility>  // Asio needs it first.

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

namespace tufa::cassandra {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

void check(const error_code& failure, std::string_view context = "") {
  if (failure == asio::error::eof) throw SqlError(sqlstate::connection_failure, "the server closed the connection");
  if (failure) throw SqlError(sqlstate::connection_failure, "{}{}", context, failure.message());
}

asio::ssl::context context_for(const ClientTls& tls) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  error_code failure;
  if (tls.mode == ClientTls::Mode::verified) {
    context.set_verify_mode(asio::ssl::verify_peer);
    tls.authority.empty() ? context.set_default_verify_paths(failure)
                          : context.load_verify_file(tls.authority, failure);
    check(failure, "cannot use its tls_ca: ");
  }
  if (!tls.certificate.empty()) {
    context.use_certificate_chain_file(tls.certificate, failure);
    check(failure, "cannot use its tls_cert: ");
    context.use_private_key_file(tls.key, asio::ssl::context::pem, failure);
    check(failure, "cannot use its tls_key: ");
  }
  return context;
}

void expect_name(SSL* session, const std::string& name) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) == 1) return;
  if (SSL_set1_host(session, name.c_str()) != 1 || SSL_set_tlsext_host_name(session, name.c_str()) != 1)
    throw SqlError(sqlstate::connection_failure, "the host's name cannot be checked");
}

}  // namespace

struct Line::State {
  asio::io_context io{1};
  tcp::socket socket{io};
  std::optional<asio::ssl::stream<tcp::socket&>> tls;
};

template <class Start>
void Line::run(Start start) {
  std::optional<error_code> outcome;
  start([&](const error_code& failure, const auto&... /*result*/) { outcome = failure; });
  state_->io.restart();
  state_->io.run_for(patience_);
  if (outcome) return check(*outcome);
  error_code ignored;
  state_->socket.close(ignored);
  state_->io.restart();
  state_->io.run();  // The operation has to end while its buffers are there.
  throw SqlError(sqlstate::connection_failure, "no answer in {} seconds", patience_.count());
}

Line::Line(const Host& host, const ClientTls& tls) : state_(std::make_shared<State>()) {
  error_code failure;
  const auto addresses = tcp::resolver(state_->io).resolve(host.name, std::to_string(host.port), failure);
  check(failure);
  run([&](auto done) { asio::async_connect(state_->socket, addresses, done); });
  state_->socket.set_option(tcp::no_delay(true), failure);
  state_->socket.set_option(tcp::socket::keep_alive(true), failure);
  if (tls.mode == ClientTls::Mode::off) return;

  asio::ssl::context context = context_for(tls);
  SSL* session = state_->tls.emplace(state_->socket, context).native_handle();
  expect_name(session, host.name);
  try {
    run([&](auto done) { state_->tls->async_handshake(asio::ssl::stream_base::client, done); });
  } catch (const SqlError& error) {
    const bool is_distrusted = tls.mode == ClientTls::Mode::verified && SSL_get_verify_result(session) != X509_V_OK;
    throw SqlError(error.state, "TLS failed: {}",
                   is_distrusted ? X509_verify_cert_error_string(SSL_get_verify_result(session)) : error.message);
  }
}

void Line::send(std::string_view bytes) {
  const auto buffer = asio::buffer(bytes.data(), bytes.size());
  run([&](auto done) {
    state_->tls ? asio::async_write(*state_->tls, buffer, done) : asio::async_write(state_->socket, buffer, done);
  });
}

std::string Line::receive(size_t count) {
  std::string bytes(count, '\0');
  run([&](auto done) {
    state_->tls ? asio::async_read(*state_->tls, asio::buffer(bytes), done)
                : asio::async_read(state_->socket, asio::buffer(bytes), done);
  });
  return bytes;
}

std::function<void()> Line::interrupter() const {
  return [weak = std::weak_ptr(state_)] {
    const std::shared_ptr<State> state = weak.lock();
    if (state == nullptr) return;
    asio::post(state->io, [&socket = state->socket] {
      error_code ignored;
      socket.close(ignored);
    });
  };
}

}  // namespace tufa::cassandra
