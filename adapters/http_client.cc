#include "adapters/http_client.h"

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
  static_cast<std::string*>(body)->append(bytes, count);
  return count;
} catch (...) {
  return 0;
}

void check(CURLMcode code) {
  if (code != CURLM_OK) throw SqlError(sqlstate::connection_failure, "{}", curl_multi_strerror(code));
}

}  // namespace

struct HttpClient::Handles {
  Handles() = default;
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() { end_transfer(); }

  void end_transfer() {
    if (std::exchange(is_transferring, false)) curl_multi_remove_handle(multi.get(), easy.get());
  }

  template <class T>
  void set(CURLoption option, T value) {
    if (const CURLcode code = curl_easy_setopt(easy.get(), option, value); code != CURLE_OK)
      throw SqlError(sqlstate::connection_failure, "{}", curl_easy_strerror(code));
  }

  std::array<char, CURL_ERROR_SIZE> problem{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  std::string arrived;
  bool is_transferring = false;
  bool may_be_interrupted = true;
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
  curl.set(CURLOPT_WRITEDATA, &curl.arrived);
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
  Response response{open(request)};
  while (read_more(response.body)) {
    if (response.body.size() > largest_body_megabytes << 20)
      throw SqlError(sqlstate::program_limit_exceeded, "a response is larger than {} MB", largest_body_megabytes);
  }
  return response;
}

long HttpClient::open(const Request& request) {
  Handles& curl = *handles_;
  curl.end_transfer();
  curl.arrived.clear();
  curl.headers.reset(made(curl_slist_append(nullptr, "Expect:")));
  for (const std::string& header :
       concatenated(request.headers, {fmt::format("Content-Type: {}", request.content_type)}))
    made(curl_slist_append(curl.headers.get(), header.c_str()));
  curl.set(CURLOPT_URL, (origin_ + request.target).c_str());
  curl.set(CURLOPT_HTTPHEADER, curl.headers.get());
  curl.set(CURLOPT_COPYPOSTFIELDS, request.body.c_str());
  if (request.method == "GET") curl.set(CURLOPT_HTTPGET, 1L);
  curl.set(CURLOPT_CUSTOMREQUEST, std::string(request.method).c_str());
  curl.set(CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
  curl.may_be_interrupted = request.timeout.count() == 0;
  check(curl_multi_add_handle(curl.multi.get(), curl.easy.get()));
  curl.is_transferring = true;
  ++wire_.round_trips;
  transfer();
  long status = 0;
  curl_easy_getinfo(curl.easy.get(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

bool HttpClient::read_more(std::string& body) {
  transfer();
  std::string& arrived = handles_->arrived;
  if (arrived.empty()) return false;
  wire_.bytes += arrived.size();
  body += arrived;
  arrived.clear();
  return true;
}

void HttpClient::transfer() {
  constexpr int longest_nap_millis = 1000;
  Handles& curl = *handles_;
  int running = 1;
  while (running > 0) {
    if (!curl.is_transferring || !curl.arrived.empty()) return;
    if (curl.may_be_interrupted && curl.is_interrupted)
      throw SqlError(sqlstate::query_canceled, "the read was interrupted");
    check(curl_multi_perform(curl.multi.get(), &running));
    if (running > 0 && curl.arrived.empty())
      check(curl_multi_poll(curl.multi.get(), nullptr, 0, longest_nap_millis, nullptr));
  }
  int left = 0;
  const CURLcode code = made(curl_multi_info_read(curl.multi.get(), &left))->data.result;
  curl.end_transfer();
  if (code == CURLE_WRITE_ERROR) throw std::bad_alloc();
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

}  // namespace tufa
