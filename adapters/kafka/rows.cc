#include "adapters/kafka/rows.h"

#include "adapters/kafka/decoder.h"
#include "core/cancellation.h"

namespace tufa::kafka {
namespace {

class Rows final : public Stream {
 public:
  Rows(Client& client, const DeclaredTable& table, const ReadRequest& request, const Offsets& starts, Offsets ends,
       Wire& wire)
      : client_(client),
        topic_(table.topic),
        wire_(wire),
        decoder_(table, map_to_vector(request.columns, [](const ColumnInfo& column) { return column.origin->name; }),
                 false),
        ends_(std::move(ends)),
        feed_(client, table.topic, starts) {}

  std::optional<Batch> next() override {
    for (;;) {
      while (!ends_.empty() && !decoder_.is_full())
        next_ < messages_.size() ? heed(*messages_[next_++]) : wait_for_messages();
      std::optional<Batch> batch = decoder_.take();
      if (batch || ends_.empty()) return batch;
    }
  }

 private:
  void wait_for_messages() {
    constexpr std::chrono::seconds patience(60);
    const auto began = Cancellation::Clock::now();
    next_ = 0;
    client_.check_interrupt();
    for (std::chrono::milliseconds wait(2); (messages_ = feed_.take(wait)).empty();
         wait = std::chrono::milliseconds(100)) {
      // That fails if the broker is down. It also wakes librdkafka, which rests for a second once its queue was full.
      client_.ends(topic_, map_to_vector(ends_, [](const auto& entry) { return entry.first; }));
      if (Cancellation::Clock::now() - began > patience)
        throw SqlError(sqlstate::connection_failure, R"(topic "{}" has given no message for {} seconds)", topic_,
                       patience.count());
    }
  }

  // Compaction and transactions leave gaps, so the last offset may never come.
  void heed(const rd_kafka_message_t& message) {
    const auto end = ends_.find(message.partition);
    if (end == ends_.end() || !is_in_sequence(message)) return;
    const bool is_message = message.err == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (is_message && message.offset < end->second) {
      wire_.bytes += message.len + message.key_len;
      if (decoder_.add(message)) ++wire_.malformed;
    }
    if (message.offset + (is_message ? 1 : 0) < end->second) return;
    ends_.erase(end);
    feed_.stop(message.partition);
  }

  Client& client_;
  const std::string& topic_;
  Wire& wire_;
  Decoder decoder_;
  Offsets ends_;  // Of the partitions that are not done.
  Feed feed_;
  std::vector<Message> messages_;
  size_t next_ = 0;
};

}  // namespace

StreamPtr read_rows(Client& client, const DeclaredTable& table, const ReadRequest& request, Offsets ends, Wire& wire) {
  const auto& spans = std::any_cast<const SpanFinder&>(request.native);
  Offsets starts = find_starts(client, table.topic, spans, ends, false);
  ++wire.round_trips;
  for (auto& [partition, end] : ends) end = std::min(end, spans.in(partition).to);
  std::erase_if(starts, [&](const auto& start) { return start.second >= ends.at(start.first); });
  std::erase_if(ends, [&](const auto& end) { return !starts.contains(end.first); });
  return std::make_unique<Rows>(client, table, request, starts, std::move(ends), wire);
}

}  // namespace tufa::kafka
