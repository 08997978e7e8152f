#include "adapters/opensearch/client.h"

#include <charconv>

namespace tufa::opensearch {
namespace {

constexpr std::string_view keep_alive = "10m";  // So long may a client take over one page.
constexpr std::string_view no_partial_results = "allow_partial_search_results=false";
constexpr std::string_view whole_pattern = "expand_wildcards=open,closed";  // So a closed index is an error.

enum Status : uint16_t { ok = 200, unauthorized = 401, forbidden = 403 };

/// The innermost one says most.
std::string reason_in(const JsonObject& error) {
  if (error.text("type") == "index_closed_exception")
    return fmt::format(R"(index "{}" is closed)", printable(error.text("index")));
  const std::vector<JsonValue> shards = error.list("failed_shards");
  const std::string deeper = !shards.empty()           ? reason_in(JsonObject(shards[0]).object("reason"))
                             : error.find("caused_by") ? reason_in(error.object("caused_by"))
                                                       : "";
  return deeper.empty() ? printable(error.text("reason")) : deeper;
}

// A password that is refused on a connection that had worked may have been changed, so it is worth a new connection.
[[noreturn]] void throw_error(long status, const JsonObject& answer, bool is_login) {
  if (status == unauthorized) {
    throw SqlError(is_login ? sqlstate::invalid_password : sqlstate::connection_failure,
                   "the server refused the user or the password");
  }
  const JsonObject error = answer.object("error");
  const std::string reason = error.members().empty() ? printable(answer.text("error")) : reason_in(error);
  const bool is_missing = error.text("type") == "index_not_found_exception";
  SqlError failure(is_missing ? sqlstate::source_schema_changed : sqlstate::source_error, "{} (HTTP {})",
                   reason.empty() ? "the server gave no reason for an error" : reason, status);
  if (status == forbidden) throw Forbidden(std::move(failure));
  throw std::move(failure);
}

const Answer& complete(const Answer& answer) {
  const JsonObject shards = answer.at("_shards");
  if (shards.integer("failed") > 0 || shards.integer("successful") < shards.integer("total")) {
    const std::vector<JsonValue> failures = shards.list("failures");
    throw SqlError(sqlstate::source_error, "only {} of {} shards answered{}", shards.integer("successful"),
                   shards.integer("total"),
                   failures.empty() ? "" : ": " + reason_in(JsonObject(failures[0]).object("reason")));
  }
  if (answer.text("timed_out") == "true") throw SqlError(sqlstate::source_error, "the search timed out on the server");
  if (const JsonObject clusters = answer.object("_clusters");
      clusters.find("total") && clusters.integer("successful") < clusters.integer("total"))
    throw SqlError(sqlstate::source_error, "a remote cluster did not answer");
  return answer;
}

std::pair<int, int> major_and_minor(std::string_view number) {
  std::pair<int, int> version;
  const char* const dot = std::from_chars(number.begin(), number.end(), version.first).ptr;
  if (dot != number.end()) std::from_chars(dot + 1, number.end(), version.second);
  return version;
}

}  // namespace

// Paging at a point in time needs the sort key _shard_doc.
Client::Client(HttpClient http, std::string prefix, bool may_use_points_in_time)
    : http_(std::move(http)), prefix_(std::move(prefix)) {
  try {
    const Answer about = ask("GET", "/");
    const JsonObject version = about.at("version");
    is_elasticsearch_ = version.text("distribution") != "opensearch";
    version_ = (is_elasticsearch_ ? "Elasticsearch " : "OpenSearch ") + printable(version.text("number"));
    has_points_in_time_ = may_use_points_in_time && major_and_minor(version.text("number")) >=
                                                        (is_elasticsearch_ ? std::pair(7, 12) : std::pair(3, 3));
  } catch (const Forbidden&) {
    version_ = "OpenSearch or Elasticsearch";
  }
}

Answer Client::ask(std::string_view method, const std::string& target, std::string json) {
  constexpr std::chrono::seconds first_patience(10);  // No one can interrupt a connection before it is made.
  HttpClient::Response response = http_.send({method,
                                              prefix_ + target,
                                              std::move(json),
                                              {"X-Opaque-Id: " + label_},
                                              target == "/" ? first_patience : std::chrono::seconds()});
  auto text = std::make_shared<const std::string>(std::move(response.body));
  Answer answer;
  try {
    answer = {JsonValue::parse(*text), text};
  } catch (const SqlError& error) {
    if (response.status == ok)
      throw SqlError(sqlstate::source_error, "the server's answer cannot be read: {}", error.message);
  }
  if (response.status != ok) throw_error(response.status, answer, target == "/");
  return answer;
}

const std::string& Client::point_in_time(const std::string& index) {
  if (points_in_time_.contains(index)) return points_in_time_.at(index);
  const std::string_view target =
      is_elasticsearch_ ? "_pit?" : "_search/point_in_time?allow_partial_pit_creation=false&";
  const Answer answer = ask("POST", fmt::format("/{}/{}keep_alive={}&{}", index, target, keep_alive, whole_pattern));
  const std::string& id = points_in_time_[index] = answer.at(is_elasticsearch_ ? "id" : "pit_id").text();
  if (answer.find("_shards")) complete(answer);
  return id;
}

Answer Client::search(const std::string& index, JsonFields body, bool frozen) {
  if (!has_points_in_time_ || (!frozen && !is_in_snapshot_))
    return complete(
        ask("POST", fmt::format("/{}/_search?{}&{}", index, no_partial_results, whole_pattern), object_of(body)));
  body.emplace_back("pit", object_of({{"id", point_in_time(index)}, {"keep_alive", json_string(keep_alive)}}));
  const Answer answer = ask("POST", fmt::format("/_search?{}", no_partial_results), object_of(body));
  if (const std::optional<JsonValue> newer = answer.find("pit_id")) points_in_time_[index] = newer->text();
  return complete(answer);
}

Answer Client::start_scroll(const std::string& index, const JsonFields& body) {
  return scrolled(ask("POST",
                      fmt::format("/{}/_search?scroll={}&{}&{}", index, keep_alive, no_partial_results, whole_pattern),
                      object_of(body)));
}

Answer Client::scroll_on() {
  return scrolled(
      ask("POST", "/_search/scroll", object_of({{"scroll_id", scroll_}, {"scroll", json_string(keep_alive)}})));
}

Answer Client::scrolled(Answer answer) {
  if (const std::optional<JsonValue> id = answer.find("_scroll_id")) scroll_ = id->text();
  complete(answer);
  return answer;
}

void Client::end_snapshot() {
  is_in_snapshot_ = false;
  release();
}

void Client::end_read() {
  auto kept = is_in_snapshot_ ? std::exchange(points_in_time_, {}) : decltype(points_in_time_)();
  release();
  points_in_time_ = std::move(kept);
}

// What is not freed here expires.
void Client::release() noexcept try {
  auto remove = [&](const std::string& target, std::string json) {
    http_.send({"DELETE", prefix_ + target, std::move(json), {}, std::chrono::seconds(2)});
  };
  const auto points = std::exchange(points_in_time_, {});
  if (!scroll_.empty()) remove("/_search/scroll", object_of("scroll_id", std::exchange(scroll_, "")));
  for (const auto& [index, id] : points) {
    is_elasticsearch_ ? remove("/_pit", object_of("id", id))
                      : remove("/_search/point_in_time", object_of("pit_id", list_of({id})));
  }
} catch (...) {
  return;
}

}  // namespace tufa::opensearch
