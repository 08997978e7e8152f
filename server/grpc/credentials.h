#pragma once

#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

#include <mutex>

#include "server/engine/config.h"

namespace tufa {

/// TLS whose certificates can be replaced while the server runs. gRPC's own C++ classes can do that only by watching
/// files, and so would take up half of a change, or one that the rest of a reload refuses.
class ReplaceableCredentials final : public grpc::ServerCredentials {
 public:
  explicit ReplaceableCredentials(const TlsConfig& tls);
  ReplaceableCredentials(const ReplaceableCredentials&) = delete;
  ReplaceableCredentials& operator=(const ReplaceableCredentials&) = delete;
  ~ReplaceableCredentials() override;

  /// Whether clients are asked for certificates stays as it was.
  void replace(const TlsConfig& tls);

 private:
  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}
  int AddPortToServer(const std::string& address, grpc_server* server) override;
  /// gRPC calls it before each handshake.
  static grpc_ssl_certificate_config_reload_status fetch(void* self, grpc_ssl_server_certificate_config** config);

  std::mutex mutex_;
  std::optional<TlsConfig> unfetched_;
  grpc_server_credentials* credentials_;
};

}  // namespace tufa
