#include "server/grpc/authentication.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <grpc/grpc_security_constants.h>

#include "core/types/text.h"

namespace tufa {
namespace {

SqlError no_credentials() {
  return SqlError(sqlstate::invalid_authorization, "the call does not say who it is from")
      .with_hint(R"(Send the header "authorization: Basic ", followed by user:password in base64.)");
}

std::string name_of(const User* user, std::string_view name) {
  if (user == nullptr) throw Users::refusal(name);
  return user->name;
}

std::string by_header(Users& users, std::string_view header) {
  constexpr std::string_view scheme = "Basic ";
  std::string pair;
  if (!equals_ignoring_case(header.substr(0, scheme.size()), scheme) ||
      !absl::Base64Unescape(std::string(header.substr(scheme.size())), &pair) || pair.find(':') == std::string::npos) {
    throw no_credentials();
  }
  const std::string name = pair.substr(0, pair.find(':'));
  return name_of(users.find_by_password(name, pair.substr(name.size() + 1)), name);
}

std::string proven_name(Users& users, const grpc::CallbackServerContext& context) {
  const auto& headers = context.client_metadata();
  if (const auto header = headers.find("authorization"); header != headers.end())
    return by_header(users, {header->second.data(), header->second.size()});
  const std::shared_ptr<const grpc::AuthContext> peer = context.auth_context();
  const auto names =
      peer != nullptr ? peer->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME) : std::vector<grpc::string_ref>();
  if (names.empty()) throw no_credentials();
  const std::string_view name(names[0].data(), names[0].size());
  return name_of(users.find_by_certificate(name, name), name);
}

}  // namespace

Login authenticate(const Engine& engine, const grpc::CallbackServerContext& context) {
  const std::shared_ptr<Setup> setup = engine.setup();
  if (setup->users().empty()) return {.client = client_of(context), .standing = Login::Standing::unproven};
  return {
      .user = proven_name(setup->users(), context), .client = client_of(context), .standing = Login::Standing::proven};
}

std::string client_of(const grpc::CallbackServerContext& context) {
  return absl::StrReplaceAll(context.peer(), {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
}

}  // namespace tufa
