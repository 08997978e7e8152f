#include "adapters/mysql/address.h"

#include <charconv>
#include <map>

#include "core/error.h"
#include "core/types/text.h"

namespace tufa::mysql {
namespace {

SqlError malformed(std::string_view problem) {
  return SqlError(sqlstate::config_file_error, "the URL {}", problem)
      .with_hint("The form is mysql://user:password@host:port/database, with special characters as %XX.");
}

/// Cuts `text` at the separator found at `place`, if any, and returns what followed it.
std::string_view cut_off(std::string_view& text, size_t place) {
  if (place == std::string_view::npos) return {};
  return std::exchange(text, text.substr(0, place)).substr(place + 1);
}

bool read_number(std::string_view digits, int base, uint16_t& number) {
  auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number, base);
  return failure == std::errc() && end == digits.end();
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint16_t byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      if (i + 2 >= text.size() || !read_number(text.substr(i + 1, 2), 16, byte)) throw malformed("has a stray %");
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

// They have the names that MySQL's own client gives them.
void read_options(std::string_view query, Address& address) {
  std::string mode;
  const std::map<std::string_view, std::string*> options{{"socket", &address.socket},
                                                         {"ssl-mode", &mode},
                                                         {"ssl-ca", &address.tls_authority},
                                                         {"ssl-cert", &address.tls_certificate},
                                                         {"ssl-key", &address.tls_key}};
  while (!query.empty()) {
    std::string_view name = query;
    query = cut_off(name, name.find('&'));
    const std::string_view value = cut_off(name, name.find('='));
    if (!options.contains(name))
      throw malformed("has an option other than socket, ssl-mode, ssl-ca, ssl-cert and ssl-key");
    *options.at(name) = percent_decoded(value);
  }
  const bool names_files =
      !address.tls_authority.empty() || !address.tls_certificate.empty() || !address.tls_key.empty();
  if (mode.empty() ? names_files : equals_ignoring_case(mode, "verify_identity")) {
    address.tls = Address::Tls::verified;
  } else if (equals_ignoring_case(mode, "required")) {
    address.tls = Address::Tls::required;
  } else if (!mode.empty() && !equals_ignoring_case(mode, "disabled")) {
    throw malformed("has an ssl-mode other than DISABLED, REQUIRED and VERIFY_IDENTITY");
  }
}

}  // namespace

Address Address::parse(std::string_view url) {
  size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) throw malformed("does not start with mysql://");
  std::string_view login = url.substr(scheme_end + 3);
  size_t at = login.rfind('@');
  std::string_view host = at == std::string_view::npos ? std::exchange(login, {}) : cut_off(login, at);
  std::string_view password = cut_off(login, login.find(':'));
  std::string_view query = cut_off(host, host.find('?'));
  std::string_view database = cut_off(host, host.find('/'));
  std::string_view port = cut_off(host, host.find(':', host.starts_with('[') ? host.find(']') : 0));

  Address address{
      .user = percent_decoded(login), .password = percent_decoded(password), .database = percent_decoded(database)};
  if (!host.empty()) address.host = host;
  if (uint16_t number = 0; read_number(port, 10, number) && number != 0) {
    address.port = number;
  } else if (!port.empty()) {
    throw malformed("has a port that is not a number from 1 to 65535");
  }
  if (address.database.empty()) throw malformed("names no database");
  read_options(query, address);
  return address;
}

}  // namespace tufa::mysql
