#include "server/engine/result.h"

#include "core/lists.h"
#include "core/text_format.h"

namespace tufa {
namespace {

class TextRows final : public Stream {
 public:
  TextRows(std::vector<ResultColumn> columns, std::vector<TextRow> rows)
      : columns_(std::move(columns)), rows_(std::move(rows)) {}

  std::optional<Batch> next() override {
    std::span rows = std::span(rows_).subspan(position_, std::min(max_batch_rows, rows_.size() - position_));
    if (rows.empty()) return std::nullopt;
    position_ += rows.size();
    auto vectors = map_to_vector(columns_, [](const ResultColumn& column) { return Vector(column.type.id); });
    for (const TextRow& row : rows) {
      for (size_t i = 0; i < row.size(); ++i) row[i] ? parse_into(vectors[i], *row[i], {}) : vectors[i].append_null();
    }
    return Batch::of(std::move(vectors), rows.size());
  }

 private:
  std::vector<ResultColumn> columns_;
  std::vector<TextRow> rows_;
  size_t position_ = 0;
};

}  // namespace

std::string as_valid_text(std::string_view bytes) {
  return is_valid_text(bytes) ? std::string(bytes) : printable(bytes);
}

Result result_from_text(std::vector<ResultColumn> columns, std::vector<TextRow> rows) {
  Result result{.columns = columns};
  result.rows = std::make_unique<TextRows>(std::move(columns), std::move(rows));
  return result;
}

std::vector<ResultColumn> text_columns(const std::vector<std::string>& names) {
  return map_to_vector(names, [](const std::string& name) { return ResultColumn{name, TypeId::text}; });
}

Result text_result(std::string command, const std::vector<std::string>& names,
                   const std::vector<std::vector<std::string>>& rows) {
  Result result = result_from_text(
      text_columns(names), map_to_vector(rows, [](const auto& row) { return TextRow(row.begin(), row.end()); }));
  result.command = std::move(command);
  return result;
}

}  // namespace tufa
