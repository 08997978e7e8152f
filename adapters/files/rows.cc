#include "adapters/files/rows.h"

#include "adapters/files/csv_records.h"
#include "adapters/files/decoder.h"
#include "adapters/files/json_records.h"

namespace tufa::files {
namespace {

/// Positions among a table's columns. Nothing stands for the file's name.
using Wanted = std::vector<std::optional<size_t>>;

class FileRows {
 public:
  FileRows(const TableLayout& table, const TableLayout::Part& part, const Wanted& wanted, const Settings& settings,
           Progress& progress)
      : part_(part), window_(part.file, settings.encoding, progress) {
    std::vector<size_t> fields;
    for (const std::optional<size_t> position : wanted) {
      Output& output = outputs_.emplace_back(Output{position ? &table.columns[*position] : nullptr});
      if (!position) continue;
      const size_t field = std::ranges::find(part.columns, *position) - part.columns.begin();
      const bool is_known = field < part.columns.size();
      if (!is_known && part.layout->csv) continue;
      fields.push_back(field);
      keys_.push_back(is_known ? part.layout->fields[field].name : output.column->name);
      Spelling spelling = is_known ? part.layout->fields[field].guess.spelling() : Spelling::from(settings);
      spelling.trusts_points &= !table.has_decimal_commas;
      output.decoder.emplace(output.column->type, output.column->is_declared, spelling);
    }
    // A key that is no column would be lost only to a query that asks for all of them.
    const NewKeys new_keys = keys_.size() == table.columns.size() ? NewKeys::refuse : NewKeys::ignore;
    records_ = part.layout->csv ? read_csv(window_, *part.layout->csv, fields, settings)
                                : read_json(window_, keys_, new_keys, settings.splits_objects);
  }

  std::optional<Batch> next() {
    const Block& block = records_->next(max_batch_rows);
    if (block.rows() == 0) return std::nullopt;
    Batch batch{block.rows()};
    for (size_t decoded = 0; const Output& output : outputs_) {
      if (output.decoder) {
        batch.columns.emplace_back(decode(output, block.columns[decoded++], block));
      } else if (output.column != nullptr) {
        batch.columns.push_back(Column::nulls(output.column->type.id, batch.rows));
      } else {
        batch.columns.push_back(Value::of(printable(part_.file.name())).repeated(batch.rows));
      }
    }
    return batch;
  }

 private:
  struct Output {
    const TableLayout::Column* column;
    std::optional<Decoder> decoder;  // Nothing if this file lacks it.
  };

  Vector decode(const Output& output, std::span<const Cell> cells, const Block& block) const {
    size_t row = 0;
    try {
      return output.decoder->decode(cells, row);
    } catch (SqlError& error) {
      error.message = fmt::format(R"(column "{}": {})", output.column->name, error.message);
      throw part_.file.error_at(block.lines[row], std::move(error));
    }
  }

  const TableLayout::Part& part_;
  TextWindow window_;
  std::vector<Output> outputs_;
  std::vector<std::string> keys_;
  std::unique_ptr<Records> records_;
};

class TableRows final : public Stream {
 public:
  TableRows(std::shared_ptr<const TableLayout> table, Settings settings, Wanted wanted, Progress& progress)
      : table_(std::move(table)), settings_(std::move(settings)), wanted_(std::move(wanted)), progress_(progress) {}

  std::optional<Batch> next() override {
    while (true) {
      if (std::optional<Batch> batch = file_ ? file_->next() : std::nullopt) return batch;
      if (next_part_ == table_->parts.size()) return std::nullopt;
      file_.emplace(*table_, table_->parts[next_part_++], wanted_, settings_, progress_);
    }
  }

 private:
  const std::shared_ptr<const TableLayout> table_;
  const Settings settings_;
  const Wanted wanted_;
  Progress& progress_;
  size_t next_part_ = 0;
  std::optional<FileRows> file_;
};

}  // namespace

StreamPtr read_rows(std::shared_ptr<const TableLayout> table, Settings settings, const ReadRequest& request,
                    Progress& progress) {
  Wanted wanted = map_to_vector(request.columns, [&](const ColumnInfo& column) -> std::optional<size_t> {
    if (column.origin->is_hidden) return std::nullopt;
    const auto found = std::ranges::find(table->columns, column.origin->name, &TableLayout::Column::name);
    if (found == table->columns.end() || found->type != column.type)
      throw SqlError(sqlstate::source_schema_changed, R"(table "{}" has changed)", request.tables[0]->name);
    return found - table->columns.begin();
  });
  return std::make_unique<TableRows>(std::move(table), std::move(settings), std::move(wanted), progress);
}

}  // namespace tufa::files
