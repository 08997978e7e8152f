#pragma once

#include "server/engine/setup.h"

namespace tufa {

struct SourceStatus {
  /// A slow one gave no answer in time, or had no connection free to ask with.
  enum class Health : uint8_t { up, down, slow };

  const Source* source;
  Pool::Usage usage;  // From before it was tried.
  Health health = Health::up;
  std::string problem;
  std::string server_version;
};

/// Tries all the sources at once, for a few seconds at most.
std::vector<SourceStatus> try_sources(const Setup& setup, const Cancellation& cancellation);

}  // namespace tufa
