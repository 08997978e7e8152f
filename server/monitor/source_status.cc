#include "server/monitor/source_status.h"

#include <future>

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {
namespace {

constexpr std::chrono::seconds patience(3);

SourceStatus try_source(Source* source, const Cancellation& cancellation) {
  SourceStatus status{source, source->pool()->usage()};
  try {
    status.server_version = printable(source->check_health(cancellation));
  } catch (const SqlError& error) {
    const bool is_late = error.state == sqlstate::query_canceled;
    const bool is_busy = error.state == sqlstate::too_many_connections;
    status.health = is_late || is_busy ? SourceStatus::Health::slow : SourceStatus::Health::down;
    status.problem = is_late ? fmt::format("no answer in {} seconds", patience.count()) : printable(error.message);
  }
  return status;
}

}  // namespace

std::vector<SourceStatus> try_sources(const Setup& setup, const Cancellation& cancellation) {
  auto tries = map_to_vector(setup.sources(), [&](const std::shared_ptr<Source>& source) {
    return std::async(std::launch::async, try_source, source.get(), cancellation.with_timeout(patience));
  });
  std::vector<SourceStatus> statuses = map_to_vector(tries, [](std::future<SourceStatus>& each) { return each.get(); });
  cancellation.check();
  return statuses;
}

}  // namespace tufa
