#pragma once

#include <mutex>

#include "core/error.h"
#include "server/access/grants.h"
#include "server/access/scram.h"

namespace tufa {

struct User {
  std::string name;
  std::optional<Verifier> password;  // With none, a client certificate of that name is the only way in.
  bool is_admin = false;
  Grants grants;
};

/// Who a session is for.
struct Login {
  const Grants& grants() const {
    return account == nullptr || account->is_admin ? Grants::everything() : account->grants;
  }
  /// Whether it may see and cancel the other's queries.
  bool oversees(const Login& other) const { return user == other.user || (account != nullptr && account->is_admin); }

  std::string user = "tufa";
  std::string database = "tufa";
  const User* account = nullptr;  // Null where there are no users, so that the name is taken on trust.
};

/// All threads share it.
class Users {
 public:
  explicit Users(std::vector<User> users) : users_(std::move(users)) {}

  /// See Grants. It is called before any thread shares this.
  void name_own_schema(const std::string& source, const std::string& name) {
    for (User& user : users_) user.grants.name_own_schema(source, name);
  }

  bool empty() const { return users_.empty(); }
  /// These give null if there is no such user, or that is not the way in.
  const User* find(std::string_view name) const;
  const User* find_by_certificate(std::string_view name, std::string_view certified_name) const;
  const User* find_by_password(std::string_view name, std::string_view password);
  /// A name that has none gets a decoy, so that a stranger cannot tell.
  Verifier verifier_for(std::string_view name) const;

  /// It is the same whatever was wrong.
  static SqlError refusal(std::string_view name);

 private:
  std::vector<User> users_;
  std::mutex mutex_;
  std::map<const User*, std::string> known_passwords_;  // Hashed. Each gRPC call brings one, and a full check is slow.
};

}  // namespace tufa
