#pragma once

#include <deque>

#include "adapters/source.h"
#include "core/memory.h"
#include "server/engine/config.h"

namespace tufa {

/// What all sessions share. Making it connects to nothing.
class Engine {
 public:
  Engine(const Config& config, std::span<const AdapterKind> kinds);

  const std::vector<AdapterKind>& adapter_kinds() const { return kinds_; }
  /// In the order of the configuration.
  std::deque<Source>& sources() { return sources_; }
  std::vector<std::string> source_names() const;
  /// By its exact name, which must exist.
  Source& source(const std::string& name);
  /// Of all that a query might use, sorted.
  std::vector<std::string> rule_names() const;
  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }

 private:
  std::vector<AdapterKind> kinds_;
  std::deque<Source> sources_;
  std::shared_ptr<MemoryPool> memory_;
};

}  // namespace tufa
