#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/error.h"

namespace tufa::sqlite {

using Prepared = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

/// A database file, opened for reading only. Copies share the connection.
class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  Prepared prepare(const std::string& sql) const;
  /// Returns whether there is a row.
  bool step(const Prepared& statement) const;
  /// All rows as text, with NULL as the empty string.
  std::vector<std::vector<std::string>> query(const std::string& sql) const;
  /// May be called on any thread.
  void interrupt() const { sqlite3_interrupt(handle_.get()); }

 private:
  SqlError error() const;

  std::shared_ptr<sqlite3> handle_;
};

/// A value of the current row as text, or as its bytes if it is a blob.
std::string_view text_of(const Prepared& statement, int column);

}  // namespace tufa::sqlite
