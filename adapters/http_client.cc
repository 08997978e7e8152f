#include "adapters/http_client.h"

#include <absl/cleanup/cleanup.h>
#include <curl/curl.h>

#include <atomic>

namespace tufa {
namespace {

constexpr size_t largest_body_megabytes = 512;

template <class T>
T* made(T* handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

CURL* new_easy_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  return made(started == CURLE_OK ? curl_easy_init() : nullptr);
}

// To take fewer bytes than were given ends the transfer.
size_t take_bytes(char* bytes, size_t /*one*/, size_t count, void* body) noexcept try {
  std::string& text = *static_cast<std::string*>(body);
  if (text.size() > largest_body_megabytes << 20) return 0;
  text.append(bytes, count);
  return count;
} catch (...) {
  return 0;
}

}  // namespace

struct HttpClient::Handles {
  template <class T>
  void set(CURLoption option, T value) {
    if (const CURLcode code = curl_easy_setopt(easy.get(), option, value); code != CURLE_OK)
      throw SqlError(sqlstate::connection_failure, "{}", curl_easy_strerror(code));
  }

  std::array<char, CURL_ERROR_SIZE> problem{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{new_easy_handle(), curl_easy_cleanup};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{made(curl_multi_init()), curl_multi_cleanup};
  std::atomic<bool> is_interrupted = false;
};

HttpClient::HttpClient(const Host& host, const ClientTls& tls, const std::string& user, const std::string& password)
    : handles_(std::make_shared<Handles>()),
      origin_((tls.mode == ClientTls::Mode::off ? "http://" : "https://") + host.to_string()) {
  constexpr long connect_seconds = 5;
  const bool verifies = tls.mode == ClientTls::Mode::verified;
  Handles& curl = *handles_;
  curl.set(CURLOPT_ERRORBUFFER, curl.problem.data());
  curl.set(CURLOPT_WRITEFUNCTION, take_bytes);
  curl.set(CURLOPT_NOSIGNAL, 1L);
  curl.set(CURLOPT_PROXY, "");
  curl.set(CURLOPT_PATH_AS_IS, 1L);
  curl.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl.set(CURLOPT_USERAGENT, "tufa");
  curl.set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl.set(CURLOPT_TCP_KEEPALIVE, 1L);
  curl.set(CURLOPT_SSL_VERIFYPEER, verifies ? 1L : 0L);
  curl.set(CURLOPT_SSL_VERIFYHOST, verifies ? 2L : 0L);
  if (!tls.authority.empty()) {
    curl.set(CURLOPT_CAINFO, tls.authority.c_str());
    curl.set(CURLOPT_CAPATH, nullptr);  // Or the system's would be trusted too.
  }
  if (!tls.certificate.empty()) {
    curl.set(CURLOPT_SSLCERT, tls.certificate.c_str());
    curl.set(CURLOPT_SSLKEY, tls.key.c_str());
  }
  if (!user.empty()) {
    curl.set(CURLOPT_USERNAME, user.c_str());
    curl.set(CURLOPT_PASSWORD, password.c_str());
  }
}

HttpClient::Response HttpClient::send(const Request& request) {
  Handles& curl = *handles_;
  curl_slist* headers = nullptr;
  const absl::Cleanup free_headers = [&] { curl_slist_free_all(headers); };
  for (const std::string& header : concatenated(request.headers, {"Content-Type: application/json", "Expect:"}))
    headers = made(curl_slist_append(headers, header.c_str()));

  Response response;
  curl.set(CURLOPT_URL, (origin_ + request.target).c_str());
  curl.set(CURLOPT_HTTPHEADER, headers);
  curl.set(CURLOPT_POSTFIELDS, request.json.c_str());
  if (request.method == "GET") curl.set(CURLOPT_HTTPGET, 1L);
  curl.set(CURLOPT_CUSTOMREQUEST, std::string(request.method).c_str());
  curl.set(CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
  curl.set(CURLOPT_WRITEDATA, &response.body);
  transfer(request.timeout.count() == 0);
  curl_easy_getinfo(curl.easy.get(), CURLINFO_RESPONSE_CODE, &response.status);
  wire_ = {wire_.bytes + response.body.size(), wire_.round_trips + 1};
  return response;
}

void HttpClient::transfer(bool may_be_interrupted) {
  constexpr int longest_nap_millis = 1000;
  Handles& curl = *handles_;
  auto check = [](CURLMcode code) {
    if (code != CURLM_OK) throw SqlError(sqlstate::connection_failure, "{}", curl_multi_strerror(code));
  };
  check(curl_multi_add_handle(curl.multi.get(), curl.easy.get()));
  const absl::Cleanup remove = [&] { curl_multi_remove_handle(curl.multi.get(), curl.easy.get()); };
  for (int running = 1; running > 0;) {
    if (may_be_interrupted && curl.is_interrupted) throw SqlError(sqlstate::query_canceled, "the read was interrupted");
    check(curl_multi_perform(curl.multi.get(), &running));
    if (running > 0) check(curl_multi_poll(curl.multi.get(), nullptr, 0, longest_nap_millis, nullptr));
  }
  int left = 0;
  const CURLcode code = made(curl_multi_info_read(curl.multi.get(), &left))->data.result;
  if (code == CURLE_WRITE_ERROR) {
    throw SqlError(sqlstate::program_limit_exceeded, "a response is larger than {} MB, or than there is memory for",
                   largest_body_megabytes);
  }
  if (code != CURLE_OK) {
    throw SqlError(sqlstate::connection_failure, "{}",
                   printable(curl.problem[0] != '\0' ? curl.problem.data() : curl_easy_strerror(code)));
  }
}

std::function<void()> HttpClient::interrupter() const {
  return [weak = std::weak_ptr(handles_)] {
    const std::shared_ptr<Handles> handles = weak.lock();
    if (handles == nullptr) return;
    handles->is_interrupted = true;
    curl_multi_wakeup(handles->multi.get());
  };
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = is_letter(c) || is_digit(c) || contains(std::string_view("-_.,*"), c);
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

}  // namespace tufa
