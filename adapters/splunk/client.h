#pragma once

#include "adapters/http_client.h"
#include "adapters/json_object.h"

namespace tufa::splunk {

using Form = std::vector<std::pair<std::string_view, std::string>>;

/// A connection to a search head that has logged in.
class Client {
 public:
  /// With no user, the secret is a token. Otherwise it is a password.
  Client(HttpClient http, std::string user, std::string secret);

  const std::string& version() const { return version_; }
  /// Asks the server what it is.
  void greet();
  /// How many events an index has, if Splunk tells.
  std::optional<double> count_events(const std::string& index);

  /// Its rows are then read from `http`. Returns its id.
  std::string start_search(const std::string& search);
  /// For one that is not read to its end. It does not throw, and may not succeed.
  void cancel_search(const std::string& id) noexcept;

  HttpClient& http() { return http_; }
  const HttpClient& http() const { return http_; }

 private:
  void log_in();
  HttpClient::Request request(std::string_view method, std::string path, const Form& form) const;
  /// Returns the status. It logs in again if the session has ended.
  long open(std::string_view method, const std::string& path, const Form& form = {});
  std::string rest_of_body();
  SqlError refusal(long status);

  HttpClient http_;
  std::string user_;
  std::string secret_;
  std::string authorization_;
  std::string version_;
  std::string jobs_;  // The path.
};

/// Throws SQLSTATE HV000 unless it is JSON.
JsonObject parse_answer(std::string_view text);

}  // namespace tufa::splunk
