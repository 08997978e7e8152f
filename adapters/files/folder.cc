#include "adapters/files/folder.h"

#include <fnmatch.h>

#include <set>

#include "adapters/url.h"

namespace tufa::files {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(const fs::path& path) { return path.native().find_first_of("*?[") != std::string::npos; }

bool exists_as_named(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// In order. Those that editors and spreadsheets keep for themselves are left out.
std::set<fs::path> entries_of(const fs::path& folder) {
  std::set<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator each(folder, failure), end; !failure && each != end; each.increment(failure)) {
    const std::string name = each->path().filename();
    if (!name.starts_with('.') && !name.starts_with("~$")) entries.insert(each->path());
  }
  if (failure) {
    throw SqlError(sqlstate::source_error, R"(cannot list folder "{}": {})", printable(folder.filename().string()),
                   failure.message());
  }
  return entries;
}

/// ** stands for any number of folders. A name that is there is taken as it stands, whatever its characters.
void add_matches(const fs::path& place, fs::path::iterator part, const fs::path::iterator& end,
                 std::set<fs::path>& found) {
  if (part == end) {
    if (fs::is_regular_file(place)) found.insert(place);
  } else if (!has_wildcard(*part) || exists_as_named(place / *part)) {
    add_matches(place / *part, std::next(part), end, found);
  } else if (fs::is_directory(place)) {
    if (*part == "**") add_matches(place, std::next(part), end, found);
    for (const fs::path& entry : entries_of(place)) {
      if (*part == "**" && !fs::is_symlink(entry) && fs::is_directory(entry)) {
        add_matches(entry, part, end, found);
      } else if (fnmatch(part->c_str(), entry.filename().c_str(), 0) == 0) {
        add_matches(entry, std::next(part), end, found);
      }
    }
  }
}

/// A folder stands for its files of known kinds.
std::set<fs::path> files_matching(const fs::path& root, const fs::path& pattern) try {
  std::set<fs::path> found;
  if (fs::is_directory(root / pattern)) {
    for (const fs::path& entry : entries_of(root / pattern)) {
      if (format_by_name(entry) && (fs::is_regular_file(entry) || !exists_as_named(entry))) found.insert(entry);
    }
  } else {
    add_matches(root, pattern.begin(), pattern.end(), found);
  }
  return found;
} catch (const fs::filesystem_error& error) {
  throw SqlError(sqlstate::source_error, R"(cannot look at "{}": {})", printable(error.path1().filename().string()),
                 error.code().message());
}

}  // namespace

std::vector<std::string> Folder::option_keys() { return concatenated(Settings::keys(), {"tables"}); }

Folder::Folder(const SourceConfig& config) : source_(config.name), base_(fs::absolute(config.base_directory / ".")) {
  std::string_view url = config.url;
  if (url.starts_with("file:")) url.remove_prefix(std::size("file"));
  const std::string_view path = url.substr(0, url.find('?'));
  const std::string_view query = url.substr(std::min(url.size(), path.size() + 1));
  location_ = path.starts_with("//") ? percent_decoded(path.substr(2)) : path;
  if (location_.empty())
    throw SqlError(sqlstate::config_file_error, "the URL names no folder or file").with_hint("The form is file:data/.");

  const Option options = all_options(config.options, options_in_query(query), Settings::keys());
  settings_ = settings_.with(options);
  const Option* tables = options.find("tables");
  for (size_t i = 0; tables != nullptr && i < tables->entries().size(); ++i) {
    const Option& table = tables->entries()[i];
    table.allow_only(concatenated(Settings::keys(), {"path", "columns"}));
    const Option* own_path = table.find("path");
    declared_[table.name] = {own_path != nullptr ? std::optional(own_path->text()) : std::nullopt,
                             settings_.with(table)};
  }
}

bool Folder::is_glob() const { return has_wildcard(location_) && !exists_as_named(base_ / location_); }

fs::path Folder::root() const {
  std::error_code ignored;
  fs::path folder = base_;
  for (const fs::path& part : location_) {
    if (!fs::is_directory(folder / part, ignored)) break;
    folder /= part;
  }
  return folder;
}

void Folder::check() const {
  std::error_code failure;
  if (is_glob() || fs::exists(fs::status(base_ / location_, failure))) return;
  throw SqlError(sqlstate::cannot_connect, R"(cannot open "{}": {})", printable(location_.string()), failure.message());
}

std::map<std::string, fs::path> Folder::plain_tables() const {
  check();
  const std::set<fs::path> files = is_glob() ? std::set<fs::path>() : files_matching(base_, location_);
  std::map<std::string, size_t> uses;
  for (const fs::path& file : files) ++uses[bare_name(file)];
  std::map<std::string, fs::path> tables;
  for (const fs::path& file : files) {
    const std::string name = printable(uses[bare_name(file)] == 1 ? bare_name(file) : file.filename().string());
    tables.emplace(normalized(name, "NFC"), file);
  }
  return tables;
}

std::vector<std::string> Folder::table_names() const {
  std::set<std::string> names;
  for (const auto& [name, file] : plain_tables()) names.insert(name);
  for (const auto& [name, table] : declared_) names.insert(name);
  if (is_glob()) names.insert(source_);
  return {names.begin(), names.end()};
}

std::optional<std::vector<StoredFile>> Folder::files_of(const std::string& table) const {
  constexpr size_t most_held_open = 16;
  const auto declared = declared_.find(table);
  const fs::path folder = root();
  std::set<fs::path> paths;
  if (declared != declared_.end() && declared->second.path) {
    check();
    paths = files_matching(folder, *declared->second.path);
  } else if (is_glob() && table == source_) {
    paths = files_matching(base_, location_);
  } else if (const auto plain = plain_tables(); plain.contains(table)) {
    paths = {plain.at(table)};
  } else if (declared == declared_.end()) {
    return std::nullopt;
  }
  if (paths.empty()) {
    throw SqlError(sqlstate::source_error, R"(table "{}" has no files)", table)
        .with_hint("Check its path, which starts at the source's folder, or else its name.");
  }
  return map_to_vector(paths, [&](const fs::path& path) {
    return StoredFile(path, path.lexically_normal().lexically_proximate(folder.lexically_normal()),
                      paths.size() <= most_held_open);
  });
}

const Settings& Folder::settings_of(const std::string& table) const {
  const auto declared = declared_.find(table);
  return declared != declared_.end() ? declared->second.settings : settings_;
}

}  // namespace tufa::files
