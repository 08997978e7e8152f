#include "server/engine/engine.h"

#include <unistd.h>

#include <fstream>

#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"

namespace tufa {
namespace {

constexpr size_t most_bytes_of_plans = size_t{32} << 20;

/// The machine's, or the container's if that is less.
size_t available_memory() {
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

SpillSpace spill_space(const Config& config) {
  std::error_code failure;
  const std::filesystem::path directory =
      config.spill_directory.empty() ? std::filesystem::temp_directory_path(failure) : config.spill_directory;
  return {directory, config.spill_limit.value_or(std::filesystem::space(directory, failure).available / 2)};
}

}  // namespace

Engine::Engine(const Config& config, std::span<const AdapterKind> kinds, OptimizerOptions extensions)
    : kinds_(kinds.begin(), kinds.end()),
      optimizer_options_(std::move(extensions)),
      views_(config.views),
      views_schema_(config.views_schema()),
      memory_(std::make_shared<MemoryPool>(config.memory_limit.value_or(available_memory() / 2), spill_space(config))),
      plans_(std::min(memory_->limit() / 32, most_bytes_of_plans)),
      users_(config.users),
      limits_(config.limits),
      backends_(limits_.max_clients) {
  append_all(optimizer_options_.rules, enumerable().rules());
  for (const SourceConfig& source : config.sources) {
    std::shared_ptr<const Adapter> adapter = adapter_named(source.adapter, kinds).make(source);
    users_.name_own_schema(source.name, adapter->own_schema());
    sources_.emplace_back(source, std::move(adapter));
  }
  for (View& view : views_)
    view.search_path = map_to_vector(sources_, [](const Source& source) { return Identifier{source.name(), true}; });
}

std::vector<std::string> Engine::source_names(const Grants& grants) const {
  std::vector<std::string> names = map_to_vector(sources_, &Source::name);
  std::erase_if(names, [&](const std::string& name) { return !grants.has_source(name); });
  return names;
}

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
