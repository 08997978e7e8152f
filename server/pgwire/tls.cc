#include "server/pgwire/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/error.h"

namespace tufa::pgwire {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Pem = std::unique_ptr<BIO, decltype(&BIO_free)>;

std::string last_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason is given";
}

void require(bool has_worked, std::string_view key) {
  if (!has_worked) throw SqlError(sqlstate::config_file_error, "server.tls.{} cannot be used: {}", key, last_reason());
}

Pem open_pem(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

std::vector<Certificate> certificates_in(const std::string& text, std::string_view key) {
  std::vector<Certificate> found;
  for (const Pem pem = open_pem(text); X509* next = PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr);)
    found.emplace_back(next, X509_free);
  require(!found.empty(), key);
  ERR_clear_error();
  return found;
}

// By RFC 5929: with the hash that signed it, unless that is a broken one.
std::string hash_of(X509* certificate) {
  int kind = NID_undef;
  X509_get_signature_info(certificate, &kind, nullptr, nullptr, nullptr);
  const EVP_MD* digest = kind == NID_md5 || kind == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(kind);
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  if (digest != nullptr) X509_digest(certificate, digest, hash.data(), &size);
  return {hash.begin(), hash.begin() + size};
}

}  // namespace

TlsServer::TlsServer(const TlsConfig& config) : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);

  const std::vector<Certificate> chain = certificates_in(config.certificate, "certificate");
  require(SSL_CTX_use_certificate(context, chain[0].get()) == 1, "certificate");
  for (const Certificate& link : std::span(chain).subspan(1))
    require(SSL_CTX_add1_chain_cert(context, link.get()) == 1, "certificate");
  certificate_hash_ = hash_of(chain[0].get());

  auto no_passphrase = [](char* /*room*/, int /*size*/, int /*is_for_writing*/, void* /*context*/) { return -1; };
  const std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(open_pem(config.key).get(), nullptr, no_passphrase, nullptr), EVP_PKEY_free);
  require(key != nullptr && SSL_CTX_use_PrivateKey(context, key.get()) == 1 && SSL_CTX_check_private_key(context) == 1,
          "key");

  if (config.client_authority.empty()) return;
  for (const Certificate& authority : certificates_in(config.client_authority, "client_ca")) {
    require(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get()) == 1 &&
                SSL_CTX_add_client_CA(context, authority.get()) == 1,
            "client_ca");
  }
  SSL_CTX_set_verify(
      context, SSL_VERIFY_PEER | (config.requires_client_certificate ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
}

TlsChannel::TlsChannel(const TlsServer& server, std::function<void(std::string_view)> send)
    : connection_(SSL_new(server.context_.get()), SSL_free), send_(std::move(send)) {
  if (connection_ == nullptr) throw std::bad_alloc();
  SSL_set_bio(connection_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(connection_.get());
}

std::string TlsChannel::receive(std::string_view bytes) {
  ERR_clear_error();
  BIO_write(SSL_get_rbio(connection_.get()), bytes.data(), static_cast<int>(bytes.size()));
  std::string plain;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record{};
  int count = 0;
  while ((count = SSL_read(connection_.get(), record.data(), record.size())) > 0) plain.append(record.data(), count);
  const int outcome = SSL_get_error(connection_.get(), count);
  const std::string reason = last_reason();
  flush();
  if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_ZERO_RETURN) return plain;
  throw SqlError(sqlstate::protocol_violation, "TLS has failed: {}", reason);
}

void TlsChannel::send(std::string_view bytes) {
  if (SSL_is_init_finished(connection_.get()) == 0) return;
  if (size_t written = 0; SSL_write_ex(connection_.get(), bytes.data(), bytes.size(), &written) != 1)
    throw SqlError(sqlstate::query_canceled, "the client has gone");
  flush();
}

void TlsChannel::flush() {
  BIO* pending = SSL_get_wbio(connection_.get());
  char* bytes = nullptr;
  if (const auto size = BIO_get_mem_data(pending, &bytes); size > 0) send_({bytes, static_cast<size_t>(size)});
  (void)BIO_reset(pending);
}

std::string TlsChannel::certified_name() const {
  X509* certificate = SSL_get0_peer_certificate(connection_.get());
  if (certificate == nullptr || SSL_get_verify_result(connection_.get()) != X509_V_OK) return "";
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int place = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  unsigned char* text = nullptr;
  const int size =
      place < 0 ? 0 : ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, place)));
  std::string name(text, text + std::max(size, 0));
  OPENSSL_free(text);
  return name;
}

}  // namespace tufa::pgwire
