#include "server/engine/setup.h"

#include "conventions/remote/native_text.h"
#include "core/lists.h"
#include "core/types/text.h"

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

/// Those that have been added, changed or removed, in lower case.
std::set<std::string> names_of_changed_views(const Config& before, const Config& after) {
  std::set<std::string> names;
  for (const auto& [one, other] : {std::pair(&before.views, &after.views), std::pair(&after.views, &before.views)}) {
    for (const View& view : *one) {
      const auto same = std::ranges::find(*other, view.name, &View::name);
      if (same == other->end() || text_of(same->select) != text_of(view.select)) names.insert(to_lower(view.name));
    }
  }
  return names;
}

/// Those whose queries are sure to mean what they did.
std::vector<std::shared_ptr<MaterializedView>> views_to_keep(const Setup& before, const Config& after) {
  std::vector<std::shared_ptr<MaterializedView>> views = before.materialized_views();
  if (views.empty() || before.source_names() != map_to_vector(after.sources, &SourceConfig::name)) return {};
  const std::set<std::string> changed = names_of_changed_views(before.config(), after);
  std::erase_if(views, [&](const std::shared_ptr<MaterializedView>& view) {
    const std::shared_ptr<const Filling> filling = view->state(before.sources()).filling;
    return std::ranges::any_of(
        changed, [&](const std::string& name) { return filling == nullptr || filling->names.contains(name); });
  });
  return views;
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
  const auto kept =
      before != nullptr ? views_to_keep(*before, config_) : std::vector<std::shared_ptr<MaterializedView>>();
  for (const MaterializedConfig& view : config_.materialized_views) {
    const auto same = std::ranges::find(kept, view, &MaterializedView::config);
    materialized_views_.push_back(same != kept.end() ? *same : std::make_shared<MaterializedView>(view));
  }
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

Query Setup::with_tests_of_sources(Builder& b, Query query) const {
  if (std::ranges::any_of(config_.sources, &SourceConfig::compares_text_natively))
    query.rel = with_native_tests(b, query.rel);
  return query;
}

Source& Setup::source(std::string_view name) const {
  const auto found = std::ranges::find(sources_, name, &Source::name);
  if (found != sources_.end()) return **found;
  throw SqlError(sqlstate::undefined_schema, R"(there is no source "{}")", name)
      .with_hint(sources_.empty() ? "" : fmt::format("The sources are {}.", join(source_names(), ", ")));
}

}  // namespace tufa
