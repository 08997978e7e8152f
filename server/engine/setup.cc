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

// Its query may read the other views.
std::shared_ptr<MaterializedView> kept_or_new(const MaterializedConfig& own, const Config& config,
                                              const Setup* before) {
  auto is_as_it_was = [&](const View& view) {
    const auto old = std::ranges::find(before->views(), view.name, &View::name);
    return old == before->views().end() || text_of(old->select) == text_of(view.select);
  };
  if (before != nullptr && std::ranges::all_of(config.views, is_as_it_was)) {
    const auto kept = std::ranges::find(before->materialized_views(), own, &MaterializedView::config);
    if (kept != before->materialized_views().end()) return *kept;
  }
  return std::make_shared<MaterializedView>(own);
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
  for (const MaterializedConfig& view : config_.materialized_views)
    materialized_views_.push_back(kept_or_new(view, config_, before));
  for (View& view : config_.views)
    view.search_path = map_to_vector(source_names(), [](const std::string& name) { return Identifier{name, true}; });
}

std::vector<std::string> Setup::source_names(const Grants& grants) const {
  std::vector<std::string> names = map_to_vector(sources_, &Source::name);
  std::erase_if(names, [&](const std::string& name) { return !grants.has_source(name); });
  return names;
}

MaterializedView& Setup::materialized_view(const Identifier& name) const {
  const std::vector<std::string> names = map_to_vector(config_.materialized_views, &MaterializedConfig::name);
  const std::vector<size_t> found = name.find_in(names);
  if (!found.empty()) return *materialized_views_[found[0]];
  throw SqlError(sqlstate::undefined_table, R"(materialized view "{}" does not exist)", name.text)
      .with_hint(suggest(name.text, names));
}

Source& Setup::source(std::string_view name) const {
  const auto found = std::ranges::find(sources_, name, &Source::name);
  if (found != sources_.end()) return **found;
  throw SqlError(sqlstate::undefined_schema, R"(there is no source "{}")", name)
      .with_hint(sources_.empty() ? "" : fmt::format("The sources are {}.", join(source_names(), ", ")));
}

}  // namespace tufa
