#include "server/access/users.h"

#include <algorithm>

#include "core/types/text.h"

namespace tufa {

const User* Users::find(std::string_view name) const {
  const auto found = std::ranges::find(users_, name, &User::name);
  return found == users_.end() ? nullptr : &*found;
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
  std::string secret;  // The same after a restart, and on every replica.
  for (const User& user : users_) secret += user.password ? user.password->server_key : "";
  return Verifier::decoy(secret + std::string(name));
}

SqlError Users::refusal(std::string_view name) {
  return {sqlstate::invalid_password, R"(authentication failed for user "{}")", printable(name)};
}

}  // namespace tufa
