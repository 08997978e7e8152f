#include "server/grpc/authentication.h"

#include <absl/strings/escaping.h>
#include <grpc/grpc_security_constants.h>

#include "core/types/text.h"

namespace tufa {
namespace {

SqlError no_credentials() {
  return SqlError(sqlstate::invalid_authorization, "the call does not say who it is from")
      .with_hint(R"(Send the header "authorization: Basic ", followed by user:password in base64.)");
}

Login as_login(const User* user, std::string_view name) {
  if (user == nullptr) throw Users::refusal(name);
  return {.user = user->name, .account = user};
}

Login by_header(Users& users, std::string_view header) {
  constexpr std::string_view scheme = "Basic ";
  std::string pair;
  if (!equals_ignoring_case(header.substr(0, scheme.size()), scheme) ||
      !absl::Base64Unescape(std::string(header.substr(scheme.size())), &pair) || pair.find(':') == std::string::npos) {
    throw no_credentials();
  }
  const std::string name = pair.substr(0, pair.find(':'));
  return as_login(users.find_by_password(name, pair.substr(name.size() + 1)), name);
}

}  // namespace

Login authenticate(Users& users, const grpc::CallbackServerContext& context) {
  if (users.empty()) return {};
  const auto& headers = context.client_metadata();
  if (const auto header = headers.find("authorization"); header != headers.end())
    return by_header(users, {header->second.data(), header->second.size()});
  const std::shared_ptr<const grpc::AuthContext> peer = context.auth_context();
  const auto names =
      peer != nullptr ? peer->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME) : std::vector<grpc::string_ref>();
  if (names.empty()) throw no_credentials();
  const std::string_view name(names[0].data(), names[0].size());
  return as_login(users.find_by_certificate(name, name), name);
}

}  // namespace tufa
