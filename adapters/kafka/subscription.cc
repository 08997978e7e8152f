#include "adapters/kafka/subscription.h"

#include <deque>

#include "adapters/kafka/decoder.h"
#include "adapters/kafka/lookout.h"
#include "adapters/kafka/spans.h"

namespace tufa::kafka {
namespace {

using Clock = Cancellation::Clock;

struct Partition {
  Partition(Client& client, const std::string& topic, int32_t number, int64_t start)
      : number(number), position(start), feed(client, topic, {{number, start}}) {}

  int32_t number;
  int64_t position;  // Of the next message.
  Feed feed;
  bool is_at_end = false;
  int64_t latest = INT64_MIN;  // Of its event times.
  // The broker has said that it had no message between these two.
  Clock::time_point quiet_since = Clock::now();
  Clock::time_point quiet_until;
};

class TopicSubscription final : public Subscription {
 public:
  TopicSubscription(std::shared_ptr<const Settings> settings, const StreamRequest& request,
                    std::shared_ptr<void> ticket)
      : ticket_(std::move(ticket)),
        settings_(std::move(settings)),
        table_(settings_->tables.at(request.table->name)),
        is_timed_(request.is_timed),
        spans_(request.hints, request.columns),
        feed_bytes_(std::clamp((size_t{16} << 20) / std::any_cast<size_t>(request.table->native), size_t{128} << 10,
                               size_t{2} << 20)),
        decoder_(table_, map_to_vector(request.outputs, [&](ColumnId id) { return request.columns[id].origin->name; }),
                 is_timed_) {}

  void open() override {
    client_.emplace(*settings_, feed_bytes_, std::chrono::milliseconds(100)).greet();
    const Offsets ends = client_->ends(table_.topic, client_->partitions(table_.topic));
    for (const auto& [number, start] : find_starts(*client_, table_.topic, spans_, ends, true))
      partitions_.emplace_back(*client_, table_.topic, number, start);
    known_partitions_ = static_cast<int32_t>(ends.size());
    lookout_.emplace(*client_, table_.topic);
  }

  size_t buffer_bytes() const override { return 2 * feed_bytes_ * partitions_.size(); }

  Arrivals poll(size_t most_rows, int64_t of_others) override {
    if (failure_) std::rethrow_exception(failure_);
    Arrivals arrivals;
    if (const std::optional<Lookout::Sighting> sighting = lookout_->take()) heed(*sighting, arrivals);
    try {
      read(most_rows, arrivals);
    } catch (const SqlError&) {
      failure_ = std::current_exception();
    }
    if (std::optional<Batch> batch = decoder_.take()) arrivals.batches.push_back(std::move(*batch));
    arrivals.is_idle =
        std::ranges::all_of(partitions_, [&](const Partition& each) { return idle_for(each).has_value(); });
    if (is_timed_) watermark_ = std::max({watermark_, watermark_now(), arrivals.is_idle ? of_others : INT64_MIN});
    if (watermark_ != INT64_MIN)
      arrivals.watermark =
          Value::of(watermark_, std::ranges::find(table_.columns, table_.event_time, &TableColumn::name)->type);
    return arrivals;
  }

 private:
  // A timed query reads the partition that is furthest behind, and waits for that one. Or, while it catches up with an
  // old topic, it would have to keep open all windows between that and the first.
  void read(size_t most_rows, Arrivals& arrivals) {
    constexpr size_t bytes_per_row = 512;
    std::vector<Partition*> open = map_to_vector(partitions_, [](Partition& each) { return &each; });
    for (size_t rows = 0; !open.empty();) {
      if (arrivals.may_have_more = rows >= most_rows || arrivals.bytes >= most_rows * bytes_per_row;
          arrivals.may_have_more)
        return lookout_->hurry();
      Partition* partition =
          is_timed_ ? *std::ranges::min_element(open, {}, &Partition::latest) : open[turn_++ % open.size()];
      const std::vector<Message> messages = partition->feed.take({});
      for (const Message& message : messages) {
        if (is_in_sequence(*message)) take_in(*message, *partition, arrivals);
      }
      rows += messages.size();
      if (!messages.empty()) {
        partition->quiet_since = Clock::now();
        continue;
      }
      std::erase(open, partition);
      if (partition->is_at_end) continue;
      arrivals.may_have_more = !outage_since_;
      lookout_->hurry();
      if (is_timed_) return;
    }
  }

  void take_in(const rd_kafka_message_t& message, Partition& partition, Arrivals& arrivals) {
    partition.is_at_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    partition.position = message.offset + (partition.is_at_end ? 0 : 1);
    if (partition.is_at_end) return;
    arrivals.bytes += message.len + message.key_len;
    if (decoder_.is_full()) {
      if (std::optional<Batch> batch = decoder_.take()) arrivals.batches.push_back(std::move(*batch));
    }
    if (const std::optional<SqlError> fault = decoder_.add(message)) {
      if (arrivals.malformed.count++ == 0) arrivals.malformed.first = fault->message;
      return;
    }
    if (!is_timed_) return;
    const int64_t time = decoder_.event_time();
    // By its own partition too, so that which are late does not depend on how fast they are read.
    const int64_t bound = std::max(watermark_, less_lateness(partition.latest));
    partition.latest = std::max(partition.latest, time);
    if (time >= bound) return;
    decoder_.drop_last_row();
    if (table_.skips_late && arrivals.late.count++ > 0) return;
    arrivals.late.first =
        fmt::format("{} is late: its time is {}, and the stream has passed {}", name_of(message),
                    Value::of(TimestampTz{time}).to_string(), Value::of(TimestampTz{bound}).to_string());
    if (table_.skips_late) return;
    throw SqlError(sqlstate::data_exception, "{}", arrivals.late.first)
        .with_hint(R"(Raise the table's lateness, or set on_late = "skip".)");
  }

  int64_t less_lateness(int64_t time) const {
    const int64_t first = ticks(checked_timestamp(Int128{julian_epoch_days} * micros_per_day));
    return Int128{time} - table_.lateness.count() < first ? INT64_MIN : time - table_.lateness.count();
  }

  std::optional<Clock::duration> idle_for(const Partition& partition) const {
    const Clock::duration past_timeout = partition.quiet_until - partition.quiet_since - table_.idle_timeout;
    return past_timeout.count() >= 0 && table_.idle_timeout.count() > 0 ? std::optional(past_timeout) : std::nullopt;
  }

  // An idle partition holds nothing back. Once all are, event time is taken to pass as the clock does.
  int64_t watermark_now() const {
    std::optional<int64_t> slowest;
    int64_t fastest = INT64_MIN;
    auto all_idle_for = Clock::duration::max();
    for (const Partition& each : partitions_) {
      if (!idle_for(each)) slowest = std::min(slowest.value_or(INT64_MAX), each.latest);
      fastest = std::max(fastest, each.latest);
      all_idle_for = std::min(all_idle_for, idle_for(each).value_or(Clock::duration()));
    }
    if (slowest || fastest == INT64_MIN) return less_lateness(slowest.value_or(fastest));
    return less_lateness(fastest + all_idle_for / std::chrono::microseconds(1));
  }

  void heed(const Lookout::Sighting& sighting, Arrivals& arrivals) {
    if (sighting.error) return endure(*sighting.error, sighting.asked, arrivals);
    const bool is_back = std::exchange(outage_since_, std::nullopt).has_value();
    if (is_back) arrivals.warnings.push_back({sqlstate::warning, "it answers again"});
    for (; sighting.ends.contains(known_partitions_); ++known_partitions_) {
      if (!spans_.in(known_partitions_).is_empty())
        partitions_.emplace_back(*client_, table_.topic, known_partitions_, 0);
    }
    for (Partition& each : partitions_) {
      // Producers need time to find a broker that is back.
      const bool is_quiet =
          !is_back && sighting.ends.contains(each.number) && sighting.ends.at(each.number) <= each.position;
      is_quiet ? each.quiet_until = sighting.asked : each.quiet_since = Clock::now();
    }
  }

  void endure(const SqlError& error, Clock::time_point asked, Arrivals& arrivals) {
    if (error.state != sqlstate::connection_failure) throw SqlError(error);
    if (!outage_since_) {
      outage_since_ = asked;
      arrivals.warnings.push_back(
          {sqlstate::warning, "it does not answer, and the stream waits for it: {}", error.message});
    }
    if (Clock::now() - *outage_since_ >= settings_->outage_timeout)
      throw SqlError(error).with_hint("The stream has waited for the source's outage_timeout.");
  }

  const std::shared_ptr<void> ticket_;
  const std::shared_ptr<const Settings> settings_;
  const DeclaredTable& table_;
  const bool is_timed_;
  const SpanFinder spans_;
  const size_t feed_bytes_;
  Decoder decoder_;
  std::optional<Client> client_;
  std::deque<Partition> partitions_;
  int32_t known_partitions_ = 0;
  std::optional<Lookout> lookout_;
  size_t turn_ = 0;
  int64_t watermark_ = INT64_MIN;
  std::optional<Clock::time_point> outage_since_;
  std::exception_ptr failure_;
};

}  // namespace

std::shared_ptr<Subscription> subscribe(std::shared_ptr<const Settings> settings, const StreamRequest& request,
                                        std::shared_ptr<void> ticket) {
  return std::make_shared<TopicSubscription>(std::move(settings), request, std::move(ticket));
}

}  // namespace tufa::kafka
