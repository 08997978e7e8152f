#include "adapters/query_reader.h"

namespace tufa {
namespace {

class ChannelStream final : public Stream {
 public:
  ChannelStream(ReadChannel& channel, ReadRequest request)
      : channel_(channel), number_(channel.add(std::move(request))) {}
  ChannelStream(const ChannelStream&) = delete;
  ChannelStream& operator=(const ChannelStream&) = delete;
  ~ChannelStream() override { channel_.abandon(number_); }

  std::optional<Batch> next() override { return channel_.pull(number_); }

 private:
  ReadChannel& channel_;
  size_t number_;
};

}  // namespace

StreamPtr QueryReader::read(ReadRequest request) {
  std::shared_ptr<ReadChannel>& channel = channels_[request.tables[0]->source];
  if (channel == nullptr) channel = std::make_shared<ReadChannel>(memory_, cancellation_);
  return std::make_unique<ChannelStream>(*channel, std::move(request));
}

// Every query takes its connections in the order of the sources' names, so no two can wait for each other.
void QueryReader::start() {
  for (auto& [name, channel] : channels_)
    channel->start(std::make_shared<Lease>(find_source_(name).pool(), cancellation_));
}

}  // namespace tufa
