#include "server/grpc/credentials.h"

namespace tufa {
namespace {

grpc_ssl_client_certificate_request_type request_for(const TlsConfig& tls) {
  return tls.requires_client_certificate ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
         : tls.client_authority.empty()  ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                         : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
}

}  // namespace

ReplaceableCredentials::ReplaceableCredentials(const TlsConfig& tls)
    : unfetched_(tls),
      credentials_(grpc_ssl_server_credentials_create_with_options(
          grpc_ssl_server_credentials_create_options_using_config_fetcher(request_for(tls), fetch, this))) {}

ReplaceableCredentials::~ReplaceableCredentials() { grpc_server_credentials_release(credentials_); }

void ReplaceableCredentials::replace(const TlsConfig& tls) {
  const std::scoped_lock lock(mutex_);
  unfetched_ = tls;
}

int ReplaceableCredentials::AddPortToServer(const std::string& address, grpc_server* server) {
  return grpc_server_add_http2_port(server, address.c_str(), credentials_);
}

grpc_ssl_certificate_config_reload_status ReplaceableCredentials::fetch(void* self,
                                                                        grpc_ssl_server_certificate_config** config) {
  auto& credentials = *static_cast<ReplaceableCredentials*>(self);
  const std::scoped_lock lock(credentials.mutex_);
  const std::optional<TlsConfig> tls = std::exchange(credentials.unfetched_, std::nullopt);
  if (!tls) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
  const grpc_ssl_pem_key_cert_pair pair{tls->key.c_str(), tls->certificate.c_str()};
  // gRPC insists on an authority, even where it asks no client for a certificate and so never uses it.
  const std::string& authority = tls->client_authority.empty() ? tls->certificate : tls->client_authority;
  *config = grpc_ssl_server_certificate_config_create(authority.c_str(), &pair, 1);
  return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

}  // namespace tufa
