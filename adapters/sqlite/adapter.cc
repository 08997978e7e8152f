#include "adapters/adapter.h"

#include "adapters/sqlite/catalog.h"
#include "adapters/sqlite/dialect.h"
#include "adapters/sqlite/listing.h"
#include "adapters/sqlite/rows.h"
#include "conventions/remote/sql_convention.h"

namespace tufa {
namespace sqlite {
namespace {

class SqliteConnection final : public Connection {
 public:
  explicit SqliteConnection(const std::filesystem::path& path) : database_(path) {}

  std::string server_version() override { return fmt::format("SQLite {}", sqlite3_libversion()); }
  std::vector<std::string> table_names(const std::string& /*schema*/) override { return list_tables(database_); }
  void describe(Table& table) override { describe_table(database_, table); }
  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    return {tables.size(), database_.query("PRAGMA schema_version").at(0).at(0)};
  }
  Listing list() override { return list_schema(database_); }
  StreamPtr read(const ReadRequest& request) override { return read_rows(database_, request); }

  void begin_snapshot() override { database_.query("BEGIN"); }
  void end_snapshot() override { database_.query("COMMIT"); }
  std::function<void()> interrupter() override {
    return [database = database_] { database.interrupt(); };
  }

 private:
  Database database_;
};

std::filesystem::path path_of(const SourceConfig& config) {
  std::string_view path = config.url;
  for (std::string_view prefix : {"sqlite://", "sqlite:"}) {
    if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
  }
  if (path.empty())
    throw SqlError(sqlstate::config_file_error, "the URL names no file").with_hint("The form is sqlite:shop.db.");
  return std::filesystem::absolute(config.base_directory / path);
}

class SqliteAdapter final : public Adapter {
 public:
  explicit SqliteAdapter(const SourceConfig& config)
      : path_(path_of(config)), convention_("SQLite", config.name, dialect()) {}

  const SourceConvention& convention() const override { return convention_; }
  std::unique_ptr<Connection> connect() const override { return std::make_unique<SqliteConnection>(path_); }

 private:
  std::filesystem::path path_;
  SqlConvention convention_;
};

}  // namespace
}  // namespace sqlite

AdapterKind sqlite_adapter() {
  return {.name = "sqlite",
          .description = "A SQLite file, read in Tufa's own process",
          .url_schemes = {"sqlite"},
          .make = [](const SourceConfig& config) { return std::make_unique<sqlite::SqliteAdapter>(config); },
          .dialects = {{"sqlite", &sqlite::dialect()}},
          .advice = "Check that its url names a SQLite file, and that Tufa's user may read it."};
}

}  // namespace tufa
