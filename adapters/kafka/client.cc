#include "adapters/kafka/client.h"

#include <thread>

#include "core/types/text.h"

namespace tufa::kafka {
namespace {

using Topic = std::unique_ptr<rd_kafka_topic_t, Destroyer<rd_kafka_topic_destroy>>;
using Metadata = std::unique_ptr<const rd_kafka_metadata_t, Destroyer<rd_kafka_metadata_destroy>>;

bool passes_by_itself(rd_kafka_resp_err_t code) {
  return contains(
      std::array{RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR__TIMED_OUT, RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
                 RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN, RD_KAFKA_RESP_ERR__RESOLVE, RD_KAFKA_RESP_ERR__SSL,
                 RD_KAFKA_RESP_ERR__WAIT_CACHE, RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION, RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC,
                 RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                 RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
                 RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE, RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
                 RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION, RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
                 RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE},
      code);
}

std::map<std::string, std::string> properties_for(const Settings& settings, size_t feed_bytes,
                                                  std::chrono::milliseconds fetch_wait) {
  const bool has_tls = settings.tls.mode != ClientTls::Mode::off;
  const bool has_login = !settings.url.user.empty();
  std::map<std::string, std::string> all{
      {"bootstrap.servers", join(settings.url.hosts, ",", &Host::to_string)},
      {"client.id", "tufa"},
      {"security.protocol", fmt::format("{}{}", has_login ? "sasl_" : "", has_tls ? "ssl" : "plaintext")},
      {"log_level", "0"},
      {"socket.keepalive.enable", "true"},
      {"socket.nagle.disable", "true"},
      {"socket.timeout.ms", "30000"},
      {"reconnect.backoff.max.ms", "1000"},
      {"allow.auto.create.topics", "false"},
      {"isolation.level", "read_committed"},
      {"check.crcs", "true"},
      {"enable.partition.eof", "true"},
      {"fetch.wait.max.ms", std::to_string(fetch_wait.count())},
      {"fetch.error.backoff.ms", "100"},
      {"fetch.max.bytes", std::to_string(size_t{4} << 20)},
      {"max.partition.fetch.bytes", std::to_string(feed_bytes / 2)},
      {"queued.max.messages.kbytes", std::to_string(feed_bytes >> 10)},
      {"queued.min.messages", std::to_string(feed_bytes / 200)},  // It keeps some hundred bytes beside each.
  };
  if (has_login) {
    all.insert({{"sasl.mechanism", settings.sasl_mechanism},
                {"sasl.username", settings.url.user},
                {"sasl.password", settings.config.password().value_or(settings.url.password)}});
  }
  if (!has_tls) return all;
  const bool verifies = settings.tls.mode == ClientTls::Mode::verified;
  all.insert({{"enable.ssl.certificate.verification", verifies ? "true" : "false"},
              {"ssl.endpoint.identification.algorithm", verifies ? "https" : "none"}});
  for (const auto& [key, file] : {std::pair("ssl.ca.location", settings.tls.authority),
                                  {"ssl.certificate.location", settings.tls.certificate},
                                  {"ssl.key.location", settings.tls.key}}) {
    if (!file.empty()) all.emplace(key, file);
  }
  return all;
}

Topic open_topic(rd_kafka_t* handle, const std::string& name) {
  rd_kafka_topic_conf_t* conf = rd_kafka_topic_conf_new();
  // By default it would jump to the end, without a word, from an offset that has expired.
  rd_kafka_topic_conf_set(conf, "auto.offset.reset", "error", nullptr, 0);
  rd_kafka_topic_conf_set(conf, "auto.commit.enable", "false", nullptr, 0);
  Topic topic(rd_kafka_topic_new(handle, name.c_str(), conf));
  if (topic == nullptr)
    throw SqlError(sqlstate::source_error, R"(topic "{}": {})", name, rd_kafka_err2str(rd_kafka_last_error()));
  return topic;
}

Offsets all_at(const std::vector<int32_t>& partitions, int64_t value) {
  Offsets all;
  for (const int32_t partition : partitions) all.emplace(partition, value);
  return all;
}

}  // namespace

Client::Client(const Settings& settings, size_t feed_bytes, std::chrono::milliseconds fetch_wait) {
  std::array<char, 512> problem{};
  std::unique_ptr<rd_kafka_conf_t, Destroyer<rd_kafka_conf_destroy>> conf(rd_kafka_conf_new());
  for (const auto& [key, value] : properties_for(settings, feed_bytes, fetch_wait)) {
    if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), problem.data(), problem.size()) != RD_KAFKA_CONF_OK)
      throw SqlError(sqlstate::cannot_connect, "{}", problem.data());
  }
  rd_kafka_conf_set(conf.get(), "fetch.queue.backoff.ms", "10", nullptr, 0);  // Only from version 2.2.
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* reason, void* self) {
    static_cast<Client*>(self)->note_error(static_cast<rd_kafka_resp_err_t>(code), reason);
  });
  handle_ = rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), problem.data(), problem.size());
  if (handle_ == nullptr) throw SqlError(sqlstate::cannot_connect, "{}", printable(problem.data()));
  std::ignore = conf.release();
}

Client::~Client() { rd_kafka_destroy(handle_); }

void Client::note_error(rd_kafka_resp_err_t code, const char* reason) {
  are_all_down_ |= code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
  is_refused_ |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
  if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) last_error_ = printable(reason);
}

// It has no word for a broker that is down, but a timeout. So the first tries are short.
void Client::ask(std::string_view topic, const std::function<rd_kafka_resp_err_t(int)>& request) {
  constexpr std::chrono::milliseconds longest_try(4000);
  rd_kafka_poll(handle_, 0);
  are_all_down_ = is_refused_ = false;
  for (std::chrono::milliseconds timeout(250);; timeout *= 2) {
    check_interrupt();
    const auto began = std::chrono::steady_clock::now();
    const rd_kafka_resp_err_t code = request(static_cast<int>(timeout.count()));
    rd_kafka_poll(handle_, 0);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return last_error_.clear();
    if (is_refused_) throw SqlError(sqlstate::invalid_password, "{}", last_error_);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && timeout.count() >= 1000)
      throw SqlError(sqlstate::source_error, R"(topic "{}" does not exist)", topic);
    if (!passes_by_itself(code))
      throw SqlError(sqlstate::source_error, R"(topic "{}": {})", topic, rd_kafka_err2str(code));
    if (are_all_down_ || timeout >= longest_try)
      throw SqlError(sqlstate::connection_failure, "{}", last_error_.empty() ? rd_kafka_err2str(code) : last_error_);
    std::this_thread::sleep_until(began + timeout / 2);
  }
}

void Client::greet() try {
  ask("", [&](int timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(handle_, 0, nullptr, &answer, timeout);
    const Metadata owned(answer);
    return code;
  });
} catch (SqlError& error) {
  if (error.state == sqlstate::connection_failure) error.state = sqlstate::cannot_connect;
  throw;
}

std::vector<int32_t> Client::partitions(const std::string& topic) {
  const Topic handle = open_topic(handle_, topic);
  std::vector<int32_t> numbers;
  ask(topic, [&](int timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(handle_, 0, handle.get(), &answer, timeout);
    const Metadata owned(answer);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    if (answer->topic_cnt != 1) return RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    numbers = map_to_vector(std::span(answer->topics->partitions, answer->topics->partition_cnt),
                            &rd_kafka_metadata_partition_t::id);
    return answer->topics->err;
  });
  return numbers;
}

Offsets Client::starts(const std::string& topic, const std::vector<int32_t>& partitions) {
  return offsets_at(topic, all_at(partitions, RD_KAFKA_OFFSET_BEGINNING));
}

Offsets Client::ends(const std::string& topic, const std::vector<int32_t>& partitions) {
  return offsets_at(topic, all_at(partitions, RD_KAFKA_OFFSET_END));
}

Offsets Client::offsets_at(const std::string& topic, const Offsets& times) {
  Offsets found;
  if (times.empty()) return found;
  ask(topic, [&](int timeout) {
    const std::unique_ptr<rd_kafka_topic_partition_list_t, Destroyer<rd_kafka_topic_partition_list_destroy>> list(
        rd_kafka_topic_partition_list_new(static_cast<int>(times.size())));
    for (const auto& [partition, time] : times)
      rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = time;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle_, list.get(), timeout);
    for (const rd_kafka_topic_partition_t& each : std::span(list->elems, list->cnt)) {
      found[each.partition] = each.offset;
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = each.err;
      // A partition whose leader was not asked keeps what it was given.
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR && each.offset == times.at(each.partition) && each.offset < 0)
        code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    return code;
  });
  return found;
}

std::function<void()> Client::interrupter() const {
  return [flag = is_interrupted_] { *flag = true; };
}

void Client::check_interrupt() const {
  if (*is_interrupted_) throw SqlError(sqlstate::query_canceled, "the read was stopped");
}

Feed::Feed(Client& client, const std::string& topic, const Offsets& starts)
    : topic_(open_topic(client.handle_, topic)), queue_(rd_kafka_queue_new(client.handle_)) {
  for (const auto& [partition, offset] : starts) {
    if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue_.get()) == 0) {
      running_.push_back(partition);
      continue;
    }
    const char* reason = rd_kafka_err2str(rd_kafka_last_error());
    while (!running_.empty()) stop(running_.back());
    throw SqlError(sqlstate::source_error, R"(topic "{}": {})", topic, reason);
  }
}

Feed::~Feed() {
  while (!running_.empty()) stop(running_.back());
}

void Feed::stop(int32_t partition) {
  if (std::erase(running_, partition) > 0) rd_kafka_consume_stop(topic_.get(), partition);
}

std::vector<Message> Feed::take(std::chrono::milliseconds patience) {
  std::array<rd_kafka_message_t*, 512> taken{};
  std::vector<Message> messages;
  messages.reserve(taken.size());
  ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), 0, taken.data(), taken.size());
  if (count <= 0 && patience.count() > 0)
    count = rd_kafka_consume_batch_queue(queue_.get(), static_cast<int>(patience.count()), taken.data(), 1);
  for (ssize_t i = 0; i < count; ++i) messages.emplace_back(taken.at(i));
  return messages;
}

bool is_in_sequence(const rd_kafka_message_t& message) {
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR || message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return true;
  if (passes_by_itself(message.err)) return false;
  const std::string topic = message.rkt != nullptr ? rd_kafka_topic_name(message.rkt) : "";
  if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || message.err == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE) {
    throw SqlError(sqlstate::source_error, R"(partition {} of topic "{}" has lost messages that were still to be read)",
                   message.partition, topic)
        .with_detail(printable(rd_kafka_message_errstr(&message)));
  }
  throw SqlError(sqlstate::source_error, R"(partition {} of topic "{}": {})", message.partition, topic,
                 printable(rd_kafka_message_errstr(&message)));
}

}  // namespace tufa::kafka
