#include "adapters/url.h"

#include <charconv>

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {
namespace {

/// Cuts `text` at the separator found at `place`, if any, and returns what followed it.
std::string_view cut_off(std::string_view& text, size_t place) {
  if (place == std::string_view::npos) return {};
  return std::exchange(text, text.substr(0, place)).substr(place + 1);
}

bool read_number(std::string_view digits, int base, uint16_t& number) {
  auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number, base);
  return failure == std::errc() && end == digits.end();
}

Host read_host(std::string_view name, uint16_t usual_port, const Url& url) {
  const std::string_view port = cut_off(name, name.find(':', name.starts_with('[') ? name.find(']') : 0));
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  Host host{name.empty() ? "127.0.0.1" : std::string(name), usual_port};
  if (!port.empty() && (!read_number(port, 10, host.port) || host.port == 0))
    url.fail("has a port that is not a number from 1 to 65535");
  return host;
}

}  // namespace

std::string Host::to_string() const {
  return name.find(':') == std::string::npos ? fmt::format("{}:{}", name, port) : fmt::format("[{}]:{}", name, port);
}

Url Url::parse(std::string_view text, uint16_t usual_port, std::string_view form) {
  Url url{std::string(form)};
  const size_t scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos)
    url.fail(fmt::format("does not start with {}//", form.substr(0, form.find('/'))));
  std::string_view login = text.substr(scheme_end + 3);
  const size_t at = login.rfind('@');
  std::string_view hosts = at == std::string_view::npos ? std::exchange(login, {}) : cut_off(login, at);
  const std::string_view password = cut_off(login, login.find(':'));
  const std::string_view query = cut_off(hosts, hosts.find('?'));
  const std::string_view path = cut_off(hosts, hosts.find('/'));
  do {
    std::string_view host = hosts;
    hosts = cut_off(host, host.find(','));
    url.hosts.push_back(read_host(host, usual_port, url));
  } while (!hosts.empty());
  url.user = percent_decoded(login);
  url.password = percent_decoded(password);
  url.path = percent_decoded(path);
  url.options = options_in_query(query);
  return url;
}

void Url::fail(std::string_view problem) const {
  throw SqlError(sqlstate::config_file_error, "the URL {}", problem)
      .with_hint(fmt::format("The form is {}, with special characters as %XX.", form));
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint16_t byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      if (i + 2 >= text.size() || !read_number(text.substr(i + 1, 2), 16, byte))
        throw SqlError(sqlstate::config_file_error, "the URL has a stray %").with_hint("Write % itself as %25.");
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = is_letter(c) || is_digit(c) || contains(std::string_view("-_.,*"), c);
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

Option options_in_query(std::string_view query) {
  Option options;
  while (!query.empty()) {
    std::string_view name = query;
    query = cut_off(name, name.find('&'));
    const std::string_view value = cut_off(name, name.find('='));
    options.children.push_back(
        {std::string(name), Option::Kind::text, percent_decoded(value), {}, fmt::format("the URL's option {}", name)});
  }
  return options;
}

Option all_options(Option of_config, const Option& of_url, const std::vector<std::string>& keys) {
  of_url.allow_only(keys);
  for (const Option& option : of_url.children) {
    if (const Option* other = of_config.find(option.name)) other->fail("is given twice");
    of_config.children.push_back(option);
  }
  return of_config;
}

ClientTls ClientTls::from(const Option& options, const std::filesystem::path& base_directory) {
  ClientTls tls;
  auto read_path = [&](std::string_view name) {
    const Option* option = options.find(name);
    if (option != nullptr) tls.mode = Mode::verified;
    return option != nullptr ? base_directory / option->text() : std::filesystem::path();
  };
  tls.authority = read_path("tls_ca");
  tls.certificate = read_path("tls_cert");
  tls.key = read_path("tls_key");
  if (tls.key.empty()) tls.key = tls.certificate;
  if (const Option* mode = options.find("tls"))
    tls.mode = static_cast<Mode>(mode->choice({"off", "require", "verify"}));
  return tls;
}

}  // namespace tufa
