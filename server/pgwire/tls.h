#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>

#include "server/engine/config.h"

namespace tufa::pgwire {

/// What all of a listener's TLS connections share.
class TlsServer {
 public:
  /// Throws if the certificate or the key cannot be used.
  explicit TlsServer(const TlsConfig& config);

  /// For SCRAM's channel binding. Empty for a kind of certificate that has none.
  const std::string& certificate_hash() const { return certificate_hash_; }

 private:
  friend class TlsChannel;

  std::shared_ptr<SSL_CTX> context_;
  std::string certificate_hash_;
};

/// One connection's TLS, apart from the socket.
class TlsChannel {
 public:
  /// `send` is given all that has to go to the client.
  TlsChannel(const TlsServer& server, std::function<void(std::string_view)> send);

  /// Returns the client's own bytes, if these complete any. Throws if the handshake fails.
  std::string receive(std::string_view bytes);
  /// Does nothing until the handshake is complete.
  void send(std::string_view bytes);
  /// The common name in the client's certificate. Empty if it has shown none.
  std::string certified_name() const;

 private:
  void flush();

  std::shared_ptr<SSL> connection_;
  std::function<void(std::string_view)> send_;
};

}  // namespace tufa::pgwire
