#include "server/engine/result.h"

#include "core/lists.h"

namespace tufa {
namespace {

class TextRows final : public Stream {
 public:
  explicit TextRows(std::vector<std::vector<std::string>> rows) : rows_(std::move(rows)) {}

  std::optional<Batch> next() override {
    std::span rows = std::span(rows_).subspan(position_, std::min(max_batch_rows, rows_.size() - position_));
    if (rows.empty()) return std::nullopt;
    position_ += rows.size();
    std::vector<Vector> vectors(rows[0].size(), Vector(TypeId::text));
    for (const std::vector<std::string>& row : rows) {
      for (size_t i = 0; i < row.size(); ++i) vectors[i].append(row[i]);
    }
    return Batch::of(std::move(vectors), rows.size());
  }

 private:
  std::vector<std::vector<std::string>> rows_;
  size_t position_ = 0;
};

}  // namespace

std::vector<ResultColumn> text_columns(const std::vector<std::string>& names) {
  return map_to_vector(names, [](const std::string& name) { return ResultColumn{name, TypeId::text}; });
}

Result text_result(std::string command, const std::vector<std::string>& names,
                   const std::vector<std::vector<std::string>>& rows) {
  return {std::move(command), text_columns(names), std::make_unique<TextRows>(rows)};
}

}  // namespace tufa
