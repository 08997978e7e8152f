#include "server/access/users.h"

#include "core/types/text.h"

namespace tufa {

void Rights::require_admin() const {
  if (!is_admin()) throw SqlError(sqlstate::insufficient_privilege, R"(user "{}" is no admin)", user);
}

Users::Users(const std::vector<User>& users) {
  for (const User& user : users) {
    users_.emplace(user.name, user);
    decoy_secret_ += user.password ? user.password->server_key : "";
  }
}

const User* Users::find(std::string_view name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : &found->second;
}

const User* Users::find_by_certificate(std::string_view name, std::string_view certified_name) const {
  const User* user = find(name);
  return user != nullptr && !user->password && certified_name == name ? user : nullptr;
}

const User* Users::find_by_password(std::string_view name, std::string_view password) {
  const User* user = find(name);
  const Verifier verifier = verifier_for(name);
  const std::string hash = sha256(verifier.server_key + std::string(password));
  std::unique_lock lock(mutex_);
  if (known_passwords_.contains(user) && same_secret(known_passwords_.at(user), hash)) return user;
  lock.unlock();
  if (!verifier.fits(password)) return nullptr;
  lock.lock();
  known_passwords_[user] = hash;
  return user;
}

Verifier Users::verifier_for(std::string_view name) const {
  if (const User* user = find(name); user != nullptr && user->password) return *user->password;
  return Verifier::decoy(decoy_secret_ + std::string(name));
}

Rights Users::rights_of(const Login& login) const {
  const bool is_unproven = login.standing == Login::Standing::unproven;
  if (login.standing == Login::Standing::owner || (is_unproven && empty())) return {login.user};
  if (is_unproven)
    throw SqlError(sqlstate::invalid_authorization, "the gateway now asks for a login").with_hint("Connect again.");
  if (const User* account = find(login.user)) return {login.user, account};
  throw SqlError(sqlstate::invalid_authorization, R"(user "{}" has been removed)", login.user);
}

SqlError Users::refusal(std::string_view name) {
  return {sqlstate::invalid_password, R"(authentication failed for user "{}")", printable(name)};
}

}  // namespace tufa
