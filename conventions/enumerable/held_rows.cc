#include "conventions/enumerable/held_rows.h"

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"

namespace tufa {
namespace {

using Handle = std::weak_ptr<const BatchStore>;

class HeldStream final : public Stream {
 public:
  HeldStream(Execution& execution, const Scan& scan, const ColumnList& wanted)
      : rows_(std::any_cast<const Handle&>(scan.table->native)), positions_(map_to_vector(wanted, [&](ColumnId column) {
          return static_cast<size_t>(execution.columns[column].origin - scan.table->columns.data());
        })) {}

  std::optional<Batch> next() override {
    const size_t number = (*taken_)++;
    if (number >= rows_->size()) return std::nullopt;
    const Batch batch = (*rows_)[number];
    return Batch{batch.rows, map_to_vector(positions_, [&](size_t position) { return batch.columns[position]; })};
  }
  StreamPtr fork() override { return std::make_unique<HeldStream>(*this); }

 private:
  std::shared_ptr<const BatchStore> rows_;
  std::vector<size_t> positions_;
  std::shared_ptr<std::atomic<size_t>> taken_ = std::make_shared<std::atomic<size_t>>(0);
};

Cost scan_cost(const Scan& /*scan*/, double rows, Metadata& /*metadata*/) { return rows * costs::pass_row; }

std::optional<Rel> scan_held_rows(Match& match, const Scan& scan) {
  return scan.table->convention == &enumerable() ? std::optional(match.b.make(scan, match.required)) : std::nullopt;
}

}  // namespace

void hold_rows_in(Table& table, const std::shared_ptr<const BatchStore>& rows) {
  table.convention = &enumerable();
  table.native = Handle(rows);
}

void add_held_rows(Enumerable& engine) {
  engine.define<Scan, HeldStream>(scan_cost);
  engine.add_rule("scan_held_rows", scan_held_rows);
}

}  // namespace tufa
