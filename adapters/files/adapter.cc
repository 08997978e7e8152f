#include "adapters/adapter.h"

#include <mutex>

#include "adapters/files/folder.h"
#include "adapters/files/rows.h"

namespace tufa {
namespace files {
namespace {

using LayoutPtr = std::shared_ptr<const TableLayout>;

/// The last layout of each table, for all connections. It holds no file open.
class KnownLayouts {
 public:
  LayoutPtr find(const std::string& table) const {
    const std::scoped_lock lock(mutex_);
    const auto found = layouts_.find(table);
    return found != layouts_.end() ? found->second : nullptr;
  }

  void keep(const std::string& table, TableLayout layout) {
    for (TableLayout::Part& part : layout.parts) part.file.close();
    const std::scoped_lock lock(mutex_);
    layouts_[table] = std::make_shared<TableLayout>(std::move(layout));
  }

  void keep_only(const std::vector<std::string>& sorted_tables) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(layouts_, [&](const auto& entry) { return !std::ranges::binary_search(sorted_tables, entry.first); });
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, LayoutPtr> layouts_;
};

class FilesConnection final : public Connection {
 public:
  FilesConnection(const Folder& folder, KnownLayouts& known) : folder_(folder), known_(known) { folder.check(); }

  std::string server_version() override { return "files"; }

  std::vector<std::string> table_names(const std::string& /*schema*/) override {
    std::vector<std::string> names = folder_.table_names();
    known_.keep_only(names);
    return names;
  }

  void describe(Table& table) override {
    const LayoutPtr layout = require_layout(table.name);
    const TableLayout::Part& first = layout->parts[0];
    if (layout->columns.empty() && (first.layout->csv || first.file.size() == 0))
      throw first.file.error_at(0, SqlError(malformed_file, "it is empty"));
    table.rows = layout->rows;
    for (const TableLayout::Column& column : layout->columns)
      table.columns.push_back({.name = column.name, .type = column.type, .remark = column.remark});
    if (std::ranges::count(table.columns, file_column, &TableColumn::name) == 0)
      table.columns.push_back({.name = std::string(file_column), .type = TypeId::text, .is_hidden = true});
  }

  // A file that has only got other rows needs no new plan.
  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    return map_to_vector(tables, [&](const TablePtr& table) {
      const LayoutPtr layout = layout_of(table->name);
      auto print = [](const TableLayout::Column& column) { return json_string(column.name) + column.type.to_string(); };
      return layout != nullptr ? "(" + join(layout->columns, ", ", print) + ")" : "";
    });
  }

  Listing list() override {
    return map_to_vector(table_names(""), [&](const std::string& name) {
      ListedTable table{name};
      try {
        const LayoutPtr layout = require_layout(name);
        table.rows = layout->rows;
        for (const TableLayout::Part& part : layout->parts) table.bytes += static_cast<int64_t>(part.file.size());
        for (const TableLayout::Column& column : layout->columns)
          table.columns.push_back({column.name, column.type, true, column.remark});
      } catch (const SqlError&) {
        table.comment = "It cannot be read. A query of it says why.";
      }
      return table;
    });
  }

  StreamPtr read(const ReadRequest& request) override {
    const std::string& name = request.tables[0]->name;
    return read_rows(require_layout(name), folder_.settings_of(name), request, *progress_);
  }

  Wire wire() const override { return {progress_->bytes}; }
  void begin_snapshot() override { snapshot_.emplace(); }
  void end_snapshot() override { snapshot_.reset(); }
  std::function<void()> interrupter() override {
    return [progress = progress_] { progress->is_interrupted = true; };
  }

 private:
  /// Null if there is no such table.
  LayoutPtr layout_of(const std::string& table) {
    if (snapshot_ && snapshot_->contains(table)) return snapshot_->at(table);
    const std::optional<std::vector<StoredFile>> files = folder_.files_of(table);
    if (!files) return nullptr;
    auto layout = std::make_shared<const TableLayout>(
        TableLayout::of(*files, folder_.settings_of(table), known_.find(table).get(), *progress_));
    known_.keep(table, *layout);
    if (snapshot_) snapshot_->emplace(table, layout);
    return layout;
  }

  LayoutPtr require_layout(const std::string& table) {
    if (LayoutPtr layout = layout_of(table)) return layout;
    throw SqlError(sqlstate::source_schema_changed, R"(table "{}" no longer exists)", table);
  }

  const Folder& folder_;
  KnownLayouts& known_;
  const std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  std::optional<std::map<std::string, LayoutPtr>> snapshot_;
};

class FilesAdapter final : public Adapter {
 public:
  explicit FilesAdapter(const SourceConfig& config) : folder_(config), convention_("Files", config.name) {}

  const SourceConvention& convention() const override { return convention_; }
  std::unique_ptr<Connection> connect() const override { return std::make_unique<FilesConnection>(folder_, known_); }

 private:
  Folder folder_;
  SourceConvention convention_;
  mutable KnownLayouts known_;
};

}  // namespace
}  // namespace files

AdapterKind files_adapter() {
  return {.name = "files",
          .description = "CSV, TSV, JSON and JSON Lines files, read in Tufa's own process",
          .url_schemes = {"file"},
          .options = files::Folder::option_keys(),
          .make = [](const SourceConfig& config) { return std::make_unique<files::FilesAdapter>(config); },
          .advice = "Check that its url names a folder, a file or a glob, and that Tufa's user may read it."};
}

}  // namespace tufa
