#include "server/engine/setup.h"

#include "core/lists.h"

namespace tufa {
namespace {

std::shared_ptr<Source> kept_or_new(const SourceConfig& config, std::span<const AdapterKind> kinds,
                                    const Setup* before) {
  if (before != nullptr) {
    const auto kept = std::ranges::find(before->sources(), config, &Source::config);
    if (kept != before->sources().end()) return *kept;
  }
  return std::make_shared<Source>(config, adapter_named(config.adapter, kinds).make(config));
}

}  // namespace

Setup::Setup(Config config, std::span<const AdapterKind> kinds, size_t bytes_for_plans, const Setup* before)
    : config_(std::move(config)),
      number_(before != nullptr ? before->number_ + 1 : 1),
      views_schema_(config_.views_schema()),
      users_(config_.users),
      plans_(bytes_for_plans) {
  for (const SourceConfig& source : config_.sources) {
    sources_.push_back(kept_or_new(source, kinds, before));
    users_.name_own_schema(source.name, sources_.back()->adapter().own_schema());
  }
  for (View& view : config_.views)
    view.search_path = map_to_vector(source_names(), [](const std::string& name) { return Identifier{name, true}; });
}

std::vector<std::string> Setup::source_names(const Grants& grants) const {
  std::vector<std::string> names = map_to_vector(sources_, &Source::name);
  std::erase_if(names, [&](const std::string& name) { return !grants.has_source(name); });
  return names;
}

Source& Setup::source(std::string_view name) const {
  const auto found = std::ranges::find(sources_, name, &Source::name);
  if (found != sources_.end()) return **found;
  throw SqlError(sqlstate::undefined_schema, R"(there is no source "{}")", name)
      .with_hint(sources_.empty() ? "" : fmt::format("The sources are {}.", join(source_names(), ", ")));
}

}  // namespace tufa
