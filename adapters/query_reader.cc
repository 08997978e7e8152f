#include "adapters/query_reader.h"

#include <fmt/core.h>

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
  std::shared_ptr<ReadChannel>& channel = channels_[request.tables[0]->source];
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

// Every query takes its connections in the order of the sources' names, so no two can wait for each other.
void QueryReader::start(const TablesBySource& tables) {
  for (const auto& [name, unread] : tables) {
    if (!channels_.contains(name)) find_source_(name).check_versions(unread, cancellation_);
  }
  for (auto& [name, channel] : channels_) {
    const auto own = tables.find(name);
    channel->start(std::make_shared<Lease>(find_source_(name).pool(), cancellation_),
                   own != tables.end() ? own->second : std::vector<TablePtr>());
  }
}

}  // namespace tufa
