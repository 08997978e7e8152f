#pragma once

#include <thread>

#include "adapters/kafka/client.h"
#include "core/cancellation.h"

namespace tufa::kafka {

/// Asks each second where a topic's partitions end, on a thread of its own. A feed that is quiet does not tell whether
/// there is nothing to read, or no broker to read it from.
class Lookout {
 public:
  struct Sighting {
    Cancellation::Clock::time_point asked;
    Offsets ends;
    std::optional<SqlError> error;
  };

  /// Nothing else may ask the client things meanwhile, nor afterwards.
  Lookout(Client& client, std::string topic);
  Lookout(const Lookout&) = delete;
  Lookout& operator=(const Lookout&) = delete;
  ~Lookout() { client_.interrupter()(); }

  /// The latest, once.
  std::optional<Sighting> take();
  /// Has it ask at once. That wakes librdkafka, which before version 2.2 rests for a second once a queue was full.
  void hurry();

 private:
  void watch(const std::stop_token& stop);

  Client& client_;
  const std::string topic_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_hurried_ = false;
  std::optional<Sighting> latest_;
  std::jthread thread_;
};

}  // namespace tufa::kafka
