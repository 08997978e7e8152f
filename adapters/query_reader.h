#pragma once

#include "adapters/read_channel.h"
#include "adapters/source.h"

namespace tufa {

/// Reads the sources of one query, all at the same time. It must outlive the streams that it gives.
class QueryReader final : public SourceReader {
 public:
  using FindSource = std::function<Source&(const std::string& name)>;

  QueryReader(FindSource find_source, std::shared_ptr<MemoryPool> memory, Cancellation cancellation, uint64_t query_id,
              std::shared_ptr<Meter> meter)
      : find_source_(std::move(find_source)),
        memory_(std::move(memory)),
        cancellation_(std::move(cancellation)),
        query_id_(query_id),
        meter_(std::move(meter)) {}

  StreamPtr read(const Converter& converter, ReadRequest request, LateStatements late) override;
  /// Takes a connection to each source that has been asked for rows, and starts reading. `tables` are all that the
  /// query names, since a plan may rely on one that it does not read.
  void start(const TablesBySource& tables);
  /// Forgets its reads, none of whose streams may be left, so that it can start again.
  void clear() {
    channels_.clear();
    jdbc_reads_.clear();
    reads_.clear();
  }
  /// Says whether the query is waiting for its client.
  void set_resting(bool rests) {
    for (auto& [name, channel] : channels_) channel->set_resting(rests);
  }

  /// The statements and the traffic so far of one converter, or with null of all.
  Remarks report(const Converter* converter) const;
  /// Those that a cluster has been given, to read a source with.
  std::vector<std::string> statements_of(const Import& import) const;

 private:
  struct Read {
    const Converter* converter;
    ReadChannel* channel;
    size_t number;
  };

  using Deliveries = std::vector<std::shared_ptr<Delivery>>;

  /// Returns one more place, if the query reads the source itself too.
  std::shared_ptr<Lease> lend_places(Source& source, const Deliveries& deliveries, bool is_read_by_tufa) const;

  FindSource find_source_;
  std::shared_ptr<MemoryPool> memory_;
  Cancellation cancellation_;
  uint64_t query_id_;
  std::shared_ptr<Meter> meter_;
  std::map<std::string, std::shared_ptr<ReadChannel>> channels_;
  std::map<std::string, Deliveries> jdbc_reads_;  // By their sources.
  std::vector<Read> reads_;
};

}  // namespace tufa
