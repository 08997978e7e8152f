#include "adapters/host_list.h"

namespace tufa {

std::unique_ptr<Connection> HostList::connect(
    const std::function<std::unique_ptr<Connection>(const Host&)>& attempt) const {
  constexpr std::chrono::seconds time_out_of_favour(30);
  std::deque<size_t> order;
  for (size_t i = 0, first = turn_++; i < hosts_.size(); ++i) {
    const size_t each = (first + hosts_.size() - i) % hosts_.size();
    Clock::now() < retry_times_[each].load() ? order.push_back(each) : order.push_front(each);
  }
  std::vector<std::string> failures;
  for (const size_t each : order) {
    try {
      return attempt(hosts_[each]);
    } catch (const SqlError& error) {
      if (error.state == sqlstate::invalid_password) throw;
      retry_times_[each] = Clock::now() + time_out_of_favour;
      failures.push_back(fmt::format("{}: {}", printable(hosts_[each].to_string()), error.message));
    }
  }
  throw SqlError(sqlstate::cannot_connect, "cannot connect to {}", join(failures, "; nor to "));
}

}  // namespace tufa
