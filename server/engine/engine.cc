#include "server/engine/engine.h"

#include <unistd.h>

#include <fstream>

#include "conventions/cluster/engine.h"
#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"

namespace tufa {
namespace {

constexpr size_t most_bytes_of_plans = size_t{32} << 20;

/// The machine's, or the container's or the service's if that is less.
size_t available_memory() {
  std::vector<std::filesystem::path> files{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  std::ifstream own_groups("/proc/self/cgroup");
  for (std::string line; std::getline(own_groups, line);) {
    for (std::filesystem::path group = line.starts_with("0::/") ? line.substr(4) : ""; group.has_relative_path();
         group = group.parent_path())
      files.push_back("/sys/fs/cgroup" / group / "memory.max");
  }
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const std::filesystem::path& file : files) {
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
      memory_(std::make_shared<MemoryPool>(config.memory_limit.value_or(available_memory() / 2), spill_space(config))),
      limits_(config.limits),
      backends_(limits_.max_clients) {
  append_all(optimizer_options_.rules, enumerable().rules());
  set_up(config);
}

std::vector<std::string> Engine::rule_names() const {
  const std::shared_ptr<Setup> current = setup();
  OptimizerOptions options = optimizer_options_;
  for (const std::shared_ptr<Source>& source : current->sources()) {
    append_all(options.rules, source->convention().scan_rules());
    append_all(options.rules, source->convention().pushdown_rules());
    if (const auto* cluster = dynamic_cast<const ClusterConvention*>(&source->convention()))
      append_all(options.rules, engine_rules(*cluster, {}, {}));
  }
  return options.rule_names();
}

std::shared_ptr<Setup> Engine::setup() const {
  std::scoped_lock lock(setup_mutex_);
  return setup_;
}

void Engine::set_up(const Config& config) {
  const std::shared_ptr<Setup> before = setup();
  const auto after =
      std::make_shared<Setup>(config, kinds_, std::min(memory_->limit() / 32, most_bytes_of_plans), before.get());
  std::unique_lock lock(setup_mutex_);
  setup_ = after;
  lock.unlock();
  if (before == nullptr) return;
  for (const std::shared_ptr<Source>& source : before->sources()) {
    if (!contains(after->sources(), source)) source->pool()->retire();
  }
}

void Engine::set_reloader(Reloader reloader) {
  std::scoped_lock lock(reload_mutex_);
  reloader_ = std::move(reloader);
}

std::vector<std::string> Engine::reload(std::string_view asker) {
  std::scoped_lock lock(reload_mutex_);
  try {
    if (reloader_ == nullptr) throw SqlError(sqlstate::config_file_error, "there is no config file to read again");
    std::vector<std::string> changes = reloader_();
    has_last_reload_failed_ = false;
    write_log_always(LogLevel::info, "reloaded: " + (changes.empty() ? "nothing has changed" : join(changes, "; ")),
                     {{"by", asker}});
    return changes;
  } catch (const std::exception&) {
    has_last_reload_failed_ = true;
    const SqlError error = current_error();
    write_log(LogLevel::error, "not reloaded: " + error.message, {{"by", asker}, {"hint", error.hint}});
    throw;
  }
}

}  // namespace tufa
