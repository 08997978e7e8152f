#include "adapters/splunk/client.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "adapters/random_id.h"

namespace tufa::splunk {
namespace {

constexpr long ok = 200;
constexpr long unauthorized = 401;

/// Of the first entry in an answer.
JsonObject content_of(std::string_view body) {
  const std::vector<JsonValue> entries = parse_answer(body).list("entry");
  return entries.empty() ? JsonObject() : JsonObject(entries[0]).object("content");
}

bool has_second_api(const std::string& version, bool is_cloud) {
  std::vector<int> parts;
  for (const absl::string_view part : absl::StrSplit(version, '.')) {
    if (!absl::SimpleAtoi(part, &parts.emplace_back())) parts.back() = 0;
  }
  return parts >= std::vector{9, 0, is_cloud ? 2209 : 2};
}

std::string header_for(std::string_view scheme, std::string_view key) {
  if (key.empty() || !std::ranges::all_of(key, [](char c) { return c > ' ' && c <= '~'; }))
    throw SqlError(sqlstate::invalid_password, "its token or session key is empty, or is not printable ASCII");
  return fmt::format("Authorization: {} {}", scheme, key);
}

}  // namespace

JsonObject parse_answer(std::string_view text) try { return JsonValue::parse(text); } catch (const SqlError&) {
  constexpr size_t shown_characters = 100;
  throw SqlError(sqlstate::source_error, "its answer is not JSON: {}",
                 printable(text.substr(0, character_bytes(text, shown_characters))));
}

Client::Client(HttpClient http, std::string user, std::string secret)
    : http_(std::move(http)), user_(std::move(user)), secret_(std::move(secret)) {
  try {
    log_in();
    greet();
  } catch (SqlError& error) {
    if (error.state != sqlstate::invalid_password) error.state = sqlstate::cannot_connect;
    throw;
  }
}

void Client::greet() {
  if (const long status = open("GET", "/services/server/info"); status != ok) throw refusal(status);
  const std::string body = rest_of_body();
  const JsonObject about = content_of(body);
  version_ = printable(about.at("version").as_text().value_or(""));
  jobs_ = has_second_api(version_, about.text("instance_type") == "cloud") ? "/services/search/v2/jobs"
                                                                           : "/services/search/jobs";
}

void Client::log_in() {
  authorization_ = user_.empty() ? header_for("Bearer", secret_) : "";
  if (user_.empty()) return;
  const long status = http_.open(request("POST", "/services/auth/login", {{"username", user_}, {"password", secret_}}));
  if (status != ok) throw refusal(status);
  const std::string body = rest_of_body();
  authorization_ = header_for("Splunk", parse_answer(body).text("sessionKey"));
}

HttpClient::Request Client::request(std::string_view method, std::string path, const Form& form) const {
  HttpClient::Request made{
      .method = method, .target = std::move(path), .content_type = "application/x-www-form-urlencoded"};
  std::string& fields = method == "GET" ? made.target += '?' : made.body;
  fields += "output_mode=json";
  for (const auto& [name, value] : form) fields += fmt::format("&{}={}", name, percent_encoded(value));
  if (!authorization_.empty()) made.headers.push_back(authorization_);
  return made;
}

long Client::open(std::string_view method, const std::string& path, const Form& form) {
  const long status = http_.open(request(method, path, form));
  if (status != unauthorized || user_.empty() || version_.empty()) return status;
  rest_of_body();
  log_in();
  return http_.open(request(method, path, form));
}

std::string Client::rest_of_body() {
  constexpr size_t longest = size_t{16} << 20;
  std::string body;
  while (body.size() < longest && http_.read_more(body)) continue;
  return body;
}

SqlError Client::refusal(long status) {
  constexpr long unavailable = 503;
  const std::string body = rest_of_body();
  std::vector<std::string> reasons;
  try {
    for (const JsonValue message : parse_answer(body).list("messages"))
      reasons.push_back(JsonObject(message).text("text"));
  } catch (const SqlError&) {
    reasons.clear();  // It comes from a proxy, say.
  }
  // A password that is refused in the middle of a query is not the client's.
  const SqlState state = status == unauthorized && version_.empty()        ? sqlstate::invalid_password
                         : status == unauthorized || status == unavailable ? sqlstate::cannot_connect
                                                                           : sqlstate::source_error;
  return {state, "{} (HTTP status {})", reasons.empty() ? "it refused the request" : printable(join(reasons, "; ")),
          status};
}

std::optional<double> Client::count_events(const std::string& index) {
  const long status = open("GET", "/services/data/indexes/" + percent_encoded(index));
  const std::string body = rest_of_body();
  double count = 0;
  return status == ok && absl::SimpleAtod(content_of(body).text("totalEventCount"), &count) && count > 0
             ? std::optional(count)
             : std::nullopt;
}

std::string Client::start_search(const std::string& search) {
  std::string id = "tufa_" + random_id();
  const Form form{{"search", search},       {"id", id},        {"preview", "0"},
                  {"segmentation", "none"}, {"max_time", "0"}, {"allow_partial_results", "false"}};
  try {
    if (const long status = open("POST", jobs_ + "/export", form); status != ok) throw refusal(status);
  } catch (const SqlError& error) {
    if (error.state == sqlstate::query_canceled) cancel_search(id);
    throw;
  }
  return id;
}

// This also closes the search's own connection, which may be all that is needed.
void Client::cancel_search(const std::string& id) noexcept try {
  HttpClient::Request cancel =
      request("POST", fmt::format("/services/search/jobs/{}/control", id), {{"action", "cancel"}});
  cancel.timeout = std::chrono::seconds(2);
  http_.send(cancel);
} catch (const std::exception&) {
  return;
}

}  // namespace tufa::splunk
