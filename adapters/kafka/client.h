#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>

#include "adapters/kafka/settings.h"

namespace tufa::kafka {

/// By partition.
using Offsets = std::map<int32_t, int64_t>;

template <auto destroy>
struct Destroyer {
  template <class T>
  void operator()(T* object) const {
    destroy(object);
  }
};
using Message = std::unique_ptr<rd_kafka_message_t, Destroyer<rd_kafka_message_destroy>>;

/// A consumer that belongs to no group, and commits nothing. One thread at a time may ask it things, while another
/// reads its feeds.
class Client {
 public:
  /// Each feed reads ahead by about `feed_bytes`. A broker may hold a fetch back for `fetch_wait` if it has nothing,
  /// and other requests wait behind that. It connects when it is first asked something.
  Client(const Settings& settings, size_t feed_bytes, std::chrono::milliseconds fetch_wait);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  /// Throws SQLSTATE 08001 or 28P01 unless a broker answers.
  void greet();
  std::vector<int32_t> partitions(const std::string& topic);
  Offsets starts(const std::string& topic, const std::vector<int32_t>& partitions);
  /// Past the last committed messages.
  Offsets ends(const std::string& topic, const std::vector<int32_t>& partitions);
  /// For milliseconds since 1970: the first message that is not older, or -1.
  Offsets offsets_at(const std::string& topic, const Offsets& times);

  /// Makes all that it is asked from then on fail soon.
  std::function<void()> interrupter() const;
  void check_interrupt() const;

 private:
  friend class Feed;

  /// `request` takes a timeout in milliseconds.
  void ask(std::string_view topic, const std::function<rd_kafka_resp_err_t(int)>& request);
  void note_error(rd_kafka_resp_err_t code, const char* reason);

  rd_kafka_t* handle_ = nullptr;
  const std::shared_ptr<std::atomic<bool>> is_interrupted_ = std::make_shared<std::atomic<bool>>();
  std::string last_error_;
  bool are_all_down_ = false;
  bool is_refused_ = false;
};

/// The messages of some partitions of one topic. It must not outlive its client.
class Feed {
 public:
  Feed(Client& client, const std::string& topic, const Offsets& starts);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  /// Those that have come, waiting so long for the first. One whose `err` is set marks the end of its partition.
  std::vector<Message> take(std::chrono::milliseconds patience);
  void stop(int32_t partition);

 private:
  std::unique_ptr<rd_kafka_topic_t, Destroyer<rd_kafka_topic_destroy>> topic_;
  std::unique_ptr<rd_kafka_queue_t, Destroyer<rd_kafka_queue_destroy>> queue_;
  std::vector<int32_t> running_;
};

/// Whether the message is one, or the end of a partition. Throws if it is an error that does not pass by itself.
bool is_in_sequence(const rd_kafka_message_t& message);

}  // namespace tufa::kafka
