#include "adapters/query_reader.h"

#include <fmt/core.h>

#include "adapters/loan.h"
#include "adapters/random_id.h"
#include "conventions/cluster/delivery.h"

namespace tufa {
namespace {

class ChannelStream final : public Stream {
 public:
  ChannelStream(ReadChannel& channel, size_t number, SourceReader::LateStatements late)
      : channel_(channel), number_(number), late_(std::move(late)) {}
  ChannelStream(const ChannelStream&) = delete;
  ChannelStream& operator=(const ChannelStream&) = delete;
  ~ChannelStream() override { channel_.abandon(number_); }

  std::optional<Batch> next() override {
    if (late_ != nullptr) channel_.release(number_, std::exchange(late_, nullptr)());
    return channel_.pull(number_);
  }

 private:
  ReadChannel& channel_;
  size_t number_;
  SourceReader::LateStatements late_;
};

}  // namespace

StreamPtr QueryReader::read(const Converter& converter, ReadRequest request, LateStatements late) {
  std::shared_ptr<ReadChannel>& channel =
      channels_[request.tables.empty() ? source_convention(*converter.input.traits().convention).source()
                                       : request.tables[0]->source];
  for (const std::shared_ptr<Delivery>& delivery : request.deliveries) {
    if (delivery->is_by_jdbc()) jdbc_reads_[delivery->source].push_back(delivery);
  }
  if (channel == nullptr)
    channel = std::make_shared<ReadChannel>(memory_, cancellation_, fmt::format("tufa query {}", query_id_), meter_);
  const size_t number = channel->add(std::move(request), late != nullptr);
  reads_.push_back({&converter, channel.get(), number});
  return std::make_unique<ChannelStream>(*channel, number, std::move(late));
}

Remarks QueryReader::report(const Converter* converter) const {
  Remarks remarks;
  for (const Read& read : reads_) {
    if (converter == nullptr || read.converter == converter) read.channel->report(read.number, remarks);
  }
  return remarks;
}

std::vector<std::string> QueryReader::statements_of(const Import& import) const {
  for (const auto& [source, deliveries] : jdbc_reads_) {
    const auto found = std::ranges::find(deliveries, &import, [](const auto& each) { return each->import; });
    if (found != deliveries.end()) return (*found)->statements;
  }
  return {};
}

// Every query takes its connections in the order of the sources' names, so no two can wait for each other.
void QueryReader::start(const TablesBySource& tables) {
  for (const auto& [name, unread] : tables) {
    if (!channels_.contains(name) || jdbc_reads_.contains(name))
      find_source_(name).check_versions(unread, cancellation_);
  }
  auto shared = jdbc_reads_.begin();
  for (auto& [name, channel] : channels_) {
    for (; shared != jdbc_reads_.end() && shared->first < name; ++shared)
      lend_places(find_source_(shared->first), shared->second, false);
    Source& source = find_source_(name);
    const bool is_shared = shared != jdbc_reads_.end() && shared->first == name;
    std::shared_ptr<Lease> lease = is_shared ? lend_places(source, (shared++)->second, true)
                                             : std::make_shared<Lease>(source.pool(), cancellation_);
    const auto own = tables.find(name);
    channel->start(std::move(lease), own != tables.end() ? own->second : std::vector<TablePtr>());
  }
  for (; shared != jdbc_reads_.end(); ++shared) lend_places(find_source_(shared->first), shared->second, false);
}

// Each read is sure of one place, and gets more for its ranges while others are left enough.
std::shared_ptr<Lease> QueryReader::lend_places(Source& source, const Deliveries& deliveries,
                                                bool is_read_by_tufa) const {
  const auto places = Lease::gather(source.pool(), deliveries.size() + (is_read_by_tufa ? 1 : 0), cancellation_);
  for (size_t i = 0; const std::shared_ptr<Delivery>& delivery : deliveries) {
    delivery->label = fmt::format("tufa query {} {}", query_id_, random_id());
    delivery->loan = std::make_shared<Loan>(delivery->label);
    delivery->loan->add(places[i++]);
  }
  auto shortfall = [](const std::shared_ptr<Delivery>& each) { return each->wanted_ranges - each->loan->size(); };
  while (source.pool()->has_place_to_spare()) {
    const std::shared_ptr<Delivery>& neediest = *std::ranges::max_element(deliveries, {}, shortfall);
    if (shortfall(neediest) == 0) break;
    neediest->loan->add(std::make_shared<Lease>(source.pool(), cancellation_));
  }
  for (const std::shared_ptr<Delivery>& delivery : deliveries) {
    delivery->login = source.adapter().jdbc_endpoint()->login();
    delivery->statements = std::exchange(delivery->write, nullptr)(delivery->loan->size());
  }
  return is_read_by_tufa ? places.back() : nullptr;
}

}  // namespace tufa
