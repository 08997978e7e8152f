#include "adapters/mysql/address.h"

#include <map>

#include "core/types/text.h"

namespace tufa::mysql {
namespace {

// They have the names that MySQL's own client gives them.
void read_options(const Url& url, Address& address) {
  std::string mode;
  const std::map<std::string_view, std::string*> options{{"socket", &address.socket},
                                                         {"ssl-mode", &mode},
                                                         {"ssl-ca", &address.tls_authority},
                                                         {"ssl-cert", &address.tls_certificate},
                                                         {"ssl-key", &address.tls_key}};
  for (const Option& option : url.options.entries()) {
    if (!options.contains(option.name))
      url.fail("has an option other than socket, ssl-mode, ssl-ca, ssl-cert and ssl-key");
    *options.at(option.name) = option.value;
  }
  const bool names_files =
      !address.tls_authority.empty() || !address.tls_certificate.empty() || !address.tls_key.empty();
  if (mode.empty() ? names_files : equals_ignoring_case(mode, "verify_identity")) {
    address.tls = Address::Tls::verified;
  } else if (equals_ignoring_case(mode, "required")) {
    address.tls = Address::Tls::required;
  } else if (!mode.empty() && !equals_ignoring_case(mode, "disabled")) {
    url.fail("has an ssl-mode other than DISABLED, REQUIRED and VERIFY_IDENTITY");
  }
}

}  // namespace

Address Address::parse(std::string_view text) {
  constexpr uint16_t usual_port = 3306;
  const Url url = Url::parse(text, usual_port, "mysql://user:password@host:port/database");
  if (url.hosts.size() > 1) url.fail("names more than one host");
  if (url.path.empty()) url.fail("names no database");
  Address address{.user = url.user, .password = url.password, .host = url.hosts[0], .database = url.path};
  read_options(url, address);
  return address;
}

}  // namespace tufa::mysql
