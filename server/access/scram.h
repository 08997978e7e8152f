#pragma once

#include <optional>
#include <string>

// SCRAM-SHA-256, as in RFC 5802 and RFC 7677.

namespace tufa {

/// Enough to check a password, and not enough to log in with.
struct Verifier {
  /// With a new salt.
  static Verifier of(std::string_view password);
  /// One that no password fits, but whose salt is always the same for the same `seed`.
  static Verifier decoy(std::string_view seed);
  /// From PostgreSQL's form: SCRAM-SHA-256$iterations:salt$stored key:server key.
  static std::optional<Verifier> parse(std::string_view text);
  std::string to_string() const;

  /// It takes a few milliseconds.
  bool fits(std::string_view password) const;
  bool operator==(const Verifier&) const = default;

  int iterations = 4096;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

/// The server's side of one login. Malformed messages throw SQLSTATE 08P01.
class ScramExchange {
 public:
  static constexpr std::string_view plain_mechanism = "SCRAM-SHA-256";
  static constexpr std::string_view bound_mechanism = "SCRAM-SHA-256-PLUS";

  /// `certificate_hash` ties the login to its TLS connection. It is empty if there is none.
  ScramExchange(Verifier verifier, std::string certificate_hash)
      : verifier_(std::move(verifier)), certificate_hash_(std::move(certificate_hash)) {}

  bool has_begun() const { return !transcript_.empty(); }
  std::string answer_first(std::string_view mechanism, std::string_view message);
  /// Nothing if the client does not know the password.
  std::optional<std::string> answer_last(std::string_view message) const;

 private:
  Verifier verifier_;
  std::string certificate_hash_;
  std::string expected_;    // How the client's last message must start.
  std::string transcript_;  // The first two messages.
};

std::string sha256(std::string_view bytes);
/// Its time does not depend on where they differ.
bool same_secret(std::string_view a, std::string_view b);

}  // namespace tufa
