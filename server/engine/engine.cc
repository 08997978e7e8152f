#include "server/engine/engine.h"

#include <unistd.h>

#include <fstream>

#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// The machine's, or the container's if that is less.
size_t available_memory() {
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

Engine::Engine(const Config& config, std::span<const AdapterKind> kinds, OptimizerOptions extensions)
    : kinds_(kinds.begin(), kinds.end()),
      optimizer_options_(std::move(extensions)),
      views_(config.views),
      memory_(std::make_shared<MemoryPool>(config.memory_limit.value_or(available_memory() / 2))) {
  append_all(optimizer_options_.rules, enumerable().rules());
  for (const SourceConfig& source : config.sources)
    sources_.emplace_back(source, adapter_named(source.adapter, kinds).make(source));
  for (View& view : views_)
    view.search_path = map_to_vector(sources_, [](const Source& source) { return Identifier{source.name(), true}; });
}

std::vector<std::string> Engine::source_names() const { return map_to_vector(sources_, &Source::name); }

std::vector<std::string> Engine::rule_names() const {
  OptimizerOptions options = optimizer_options_;
  for (const Source& source : sources_) {
    append_all(options.rules, source.convention().scan_rules());
    append_all(options.rules, source.convention().pushdown_rules());
  }
  return options.rule_names();
}

Source& Engine::source(const std::string& name) { return *std::ranges::find(sources_, name, &Source::name); }

}  // namespace tufa
