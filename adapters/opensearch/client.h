#pragma once

#include "adapters/http_client.h"
#include "adapters/json_object.h"

namespace tufa::opensearch {

/// A response, which owns the text that its parts view.
struct Answer : JsonObject {
  std::shared_ptr<const std::string> owner;
};

/// The user lacks a permission.
struct Forbidden : SqlError {
  explicit Forbidden(SqlError error) : SqlError(std::move(error)) {}
};

/// Talks to OpenSearch or Elasticsearch. Indexes are named as a path would have them, encoded.
class Client {
 public:
  /// `prefix` goes before each path. Throws SQLSTATE 28P01 if the login is refused.
  Client(HttpClient http, std::string prefix, bool may_use_points_in_time);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { release(); }

  const std::string& version() const { return version_; }
  const HttpClient& http() const { return http_; }
  /// Names the requests from now on, in the server's list of tasks and in its slow log.
  void set_label(const std::string& label) { label_ = label; }

  /// Throws SQLSTATE HV021 if an index is missing.
  Answer ask(std::string_view method, const std::string& target, std::string json = "");

  // These three throw unless every shard has answered in full.

  /// At the index's point in time, if it is `frozen` or all reads are to see the same, and there are such points.
  Answer search(const std::string& index, JsonFields body, bool frozen);
  Answer start_scroll(const std::string& index, const JsonFields& body);
  Answer scroll_on();

  bool has_points_in_time() const { return has_points_in_time_; }
  bool is_in_snapshot() const { return is_in_snapshot_; }
  void begin_snapshot() { is_in_snapshot_ = true; }
  void end_snapshot();
  /// Frees what the server holds for a read that is over.
  void end_read();

 private:
  const std::string& point_in_time(const std::string& index);
  Answer scrolled(Answer answer);
  void release() noexcept;

  HttpClient http_;
  std::string prefix_;
  std::string label_ = "tufa";
  std::string version_;
  bool is_elasticsearch_ = false;
  bool has_points_in_time_ = false;
  bool is_in_snapshot_ = false;
  std::map<std::string, std::string> points_in_time_;  // By index.
  std::string scroll_;
};

}  // namespace tufa::opensearch
