#include "server/access/scram.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "core/error.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

constexpr size_t key_bytes = SHA256_DIGEST_LENGTH;
constexpr size_t salt_bytes = 16;

const unsigned char* raw(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* room_in(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

void check(bool has_worked) {
  if (!has_worked) throw SqlError(sqlstate::internal_error, "OpenSSL has failed");
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  check(RAND_bytes(room_in(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

std::string hmac(std::string_view key, std::string_view message) {
  std::string code(key_bytes, '\0');
  check(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), raw(message), message.size(), room_in(code),
             nullptr) != nullptr);
  return code;
}

std::string base64(const std::string& bytes) { return absl::Base64Escape(bytes); }

// Clients normalise a password that is text.
Verifier derive(std::string_view password, std::string salt, int iterations) {
  const std::string prepared = is_valid_text(password) ? normalized(password, "NFKC") : std::string(password);
  std::string salted(key_bytes, '\0');
  check(PKCS5_PBKDF2_HMAC(prepared.data(), static_cast<int>(prepared.size()), raw(salt), static_cast<int>(salt.size()),
                          iterations, EVP_sha256(), key_bytes, room_in(salted)) == 1);
  return {iterations, std::move(salt), sha256(hmac(salted, "Client Key")), hmac(salted, "Server Key")};
}

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw SqlError(sqlstate::protocol_violation, "malformed SCRAM message: {}", otherwise);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string hash(key_bytes, '\0');
  SHA256(raw(bytes), bytes.size(), room_in(hash));
  return hash;
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

Verifier Verifier::of(std::string_view password) {
  return derive(password, random_bytes(salt_bytes), Verifier().iterations);
}

Verifier Verifier::decoy(std::string_view seed) {
  return {.salt = sha256(seed).substr(0, salt_bytes),
          .stored_key = random_bytes(key_bytes),
          .server_key = random_bytes(key_bytes)};
}

std::optional<Verifier> Verifier::parse(std::string_view text) {
  constexpr int most_iterations = 10'000'000;
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), absl::ByAnyChar("$:"));
  Verifier verifier;
  const bool is_valid =
      parts.size() == 5 && parts[0] == ScramExchange::plain_mechanism &&
      absl::SimpleAtoi(parts[1], &verifier.iterations) && absl::Base64Unescape(parts[2], &verifier.salt) &&
      absl::Base64Unescape(parts[3], &verifier.stored_key) && absl::Base64Unescape(parts[4], &verifier.server_key) &&
      verifier.iterations > 0 && verifier.iterations <= most_iterations && !verifier.salt.empty() &&
      verifier.stored_key.size() == key_bytes && verifier.server_key.size() == key_bytes;
  return is_valid ? std::optional(verifier) : std::nullopt;
}

std::string Verifier::to_string() const {
  return fmt::format("{}${}:{}${}:{}", ScramExchange::plain_mechanism, iterations, base64(salt), base64(stored_key),
                     base64(server_key));
}

bool Verifier::fits(std::string_view password) const {
  return same_secret(derive(password, salt, iterations).stored_key, stored_key);
}

// The message is "binding,identity,n=user,r=nonce". The user is the one that the startup message named.
std::string ScramExchange::answer_first(std::string_view mechanism, std::string_view message) {
  constexpr size_t nonce_bytes = 18;
  const bool is_bound = mechanism == bound_mechanism && !certificate_hash_.empty();
  require(is_bound || mechanism == plain_mechanism, "that mechanism was not offered");
  Scanner in(message);
  auto field = [&] {
    const std::string_view value = in.take_while([](char c) { return c != ','; });
    in.skip(',');
    return value;
  };
  // "y" says that the client would have bound had it been offered that, so if it was, someone has taken the offer out.
  const std::string_view binding = field();
  require(
      is_bound ? binding == "p=tls-server-end-point" : binding == "n" || (binding == "y" && certificate_hash_.empty()),
      "its channel binding does not fit the connection");
  require(field().empty(), "it names another identity");
  const std::string_view bare = in.rest();
  require(field().starts_with("n="), "it has no user");
  const std::string_view nonce = field();
  require(nonce.starts_with("r=") && nonce.size() > 2, "it has no nonce");

  const std::string whole_nonce = std::string(nonce) + base64(random_bytes(nonce_bytes));
  std::string answer = fmt::format("{},s={},i={}", whole_nonce, base64(verifier_.salt), verifier_.iterations);
  expected_ =
      fmt::format("c={},{},", base64(fmt::format("{},,{}", binding, is_bound ? certificate_hash_ : "")), whole_nonce);
  transcript_ = fmt::format("{},{},", bare, answer);
  return answer;
}

std::optional<std::string> ScramExchange::answer_last(std::string_view message) const {
  constexpr std::string_view before_proof = ",p=";
  const size_t end = message.rfind(before_proof);
  std::string key;
  require(message.starts_with(expected_), "its channel binding or its nonce is wrong");
  require(end != std::string_view::npos &&
              absl::Base64Unescape(std::string(message.substr(end + before_proof.size())), &key) &&
              key.size() == key_bytes,
          "it has no proof");
  const std::string signed_part = transcript_ + std::string(message.substr(0, end));
  const std::string signature = hmac(verifier_.stored_key, signed_part);
  for (size_t i = 0; i < key_bytes; ++i) key[i] = static_cast<char>(key[i] ^ signature[i]);
  if (!same_secret(sha256(key), verifier_.stored_key)) return std::nullopt;
  return "v=" + base64(hmac(verifier_.server_key, signed_part));
}

}  // namespace tufa
