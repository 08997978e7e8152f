#pragma once

#include <mutex>

#include "core/error.h"
#include "server/access/grants.h"
#include "server/access/scram.h"

namespace tufa {

struct User {
  bool operator==(const User&) const = default;

  std::string name;
  std::optional<Verifier> password;  // With none, a client certificate of that name is the only way in.
  bool is_admin = false;
  Grants grants;
};

/// Who a session is for.
struct Login {
  enum class Standing : uint8_t {
    owner,     // The program that has made the engine.
    unproven,  // A client that was let in while there were no users.
    proven,
  };

  std::string user = "tufa";
  std::string database = "tufa";
  std::string client;  // Its address.
  Standing standing = Standing::owner;
};

/// What a login may do under one set of users. It points into both.
struct Rights {
  /// With no users, everyone is one.
  bool is_admin() const { return account == nullptr || account->is_admin; }
  /// Throws SQLSTATE 42501 unless it is.
  void require_admin() const;
  const Grants& grants() const { return is_admin() ? Grants::everything() : account->grants; }
  /// Whether it may see and cancel that user's queries.
  bool oversees(std::string_view other) const { return is_admin() || user == other; }

  std::string_view user;
  const User* account = nullptr;
};

/// All threads share it.
class Users {
 public:
  explicit Users(const std::vector<User>& users);

  /// See Grants. It is called before any thread shares this.
  void name_own_schema(const std::string& source, const std::string& name) {
    for (auto& [its_name, user] : users_) user.grants.name_own_schema(source, name);
  }

  bool empty() const { return users_.empty(); }
  /// These give null if there is no such user, or that is not the way in.
  const User* find(std::string_view name) const;
  const User* find_by_certificate(std::string_view name, std::string_view certified_name) const;
  const User* find_by_password(std::string_view name, std::string_view password);
  /// A name that has none gets a decoy, so that a stranger cannot tell.
  Verifier verifier_for(std::string_view name) const;

  /// Throws SQLSTATE 28000 if the login would not be admitted now.
  Rights rights_of(const Login& login) const;

  /// It is the same whatever was wrong.
  static SqlError refusal(std::string_view name);

 private:
  std::map<std::string, User, std::less<>> users_;
  std::string decoy_secret_;  // The same after a restart, and on every replica.
  std::mutex mutex_;
  std::map<const User*, std::string> known_passwords_;  // Hashed. Each gRPC call brings one, and a full check is slow.
};

}  // namespace tufa
