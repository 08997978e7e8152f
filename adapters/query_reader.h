#pragma once

#include "adapters/read_channel.h"
#include "adapters/source.h"

namespace tufa {

/// Reads the sources of one query, all at the same time. It must outlive the streams that it gives.
class QueryReader final : public SourceReader {
 public:
  using FindSource = std::function<Source&(const std::string& name)>;

  QueryReader(FindSource find_source, std::shared_ptr<MemoryPool> memory, Cancellation cancellation)
      : find_source_(std::move(find_source)), memory_(std::move(memory)), cancellation_(std::move(cancellation)) {}

  StreamPtr read(ReadRequest request) override;
  /// Takes a connection to each source that has been asked for rows, and starts reading.
  void start();

 private:
  FindSource find_source_;
  std::shared_ptr<MemoryPool> memory_;
  Cancellation cancellation_;
  std::map<std::string, std::shared_ptr<ReadChannel>> channels_;
};

}  // namespace tufa
