#pragma once

#include <map>

#include "adapters/adapter.h"
#include "adapters/files/settings.h"
#include "adapters/files/stored_file.h"

namespace tufa::files {

/// Which files make which tables. Nothing is read that the URL or a table's `path` does not name.
class Folder {
 public:
  static std::vector<std::string> option_keys();
  /// It does not look at the disk.
  explicit Folder(const SourceConfig& config);

  /// Throws SQLSTATE 08001 if what the URL names is not there.
  void check() const;
  std::vector<std::string> table_names() const;
  /// Nothing if there is no such table.
  std::optional<std::vector<StoredFile>> files_of(const std::string& table) const;
  const Settings& settings_of(const std::string& table) const;

 private:
  struct Declared {
    std::optional<std::string> path;
    Settings settings;
  };

  bool is_glob() const;
  /// Where relative paths start.
  std::filesystem::path root() const;
  /// Those that the URL gives by itself, each with its one file.
  std::map<std::string, std::filesystem::path> plain_tables() const;

  std::string source_;
  std::filesystem::path base_;
  std::filesystem::path location_;
  Settings settings_;
  std::map<std::string, Declared> declared_;
};

}  // namespace tufa::files
