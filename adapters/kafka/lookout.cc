#include "adapters/kafka/lookout.h"

namespace tufa::kafka {

Lookout::Lookout(Client& client, std::string topic)
    : client_(client), topic_(std::move(topic)), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

std::optional<Lookout::Sighting> Lookout::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(latest_, std::nullopt);
}

void Lookout::hurry() {
  const std::scoped_lock lock(mutex_);
  is_hurried_ = true;
  changed_.notify_all();
}

void Lookout::watch(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  std::vector<int32_t> partitions;
  for (Cancellation::Clock::time_point listed; !stop.stop_requested();) {
    Sighting sighting{Cancellation::Clock::now()};
    try {
      if (sighting.asked - listed >= 1s) {
        partitions = client_.partitions(topic_);
        listed = sighting.asked;
      }
      sighting.ends = client_.ends(topic_, partitions);
    } catch (const std::exception&) {
      sighting.error = current_error();
    }
    std::this_thread::sleep_until(sighting.asked + 5ms);
    std::unique_lock lock(mutex_);
    const bool has_failed = sighting.error.has_value();
    latest_ = std::move(sighting);
    changed_.wait_for(lock, stop, 1s, [&] { return is_hurried_ && !has_failed; });
    is_hurried_ = false;
  }
}

}  // namespace tufa::kafka
