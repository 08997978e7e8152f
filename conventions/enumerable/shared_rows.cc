#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/key_table.h"
#include "conventions/enumerable/spool.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

// WITH and WITH RECURSIVE.

namespace tufa {
namespace {

class WithStream final : public Stream {
 public:
  WithStream(Execution& execution, const With& with, const ColumnList& wanted) {
    execution.shared_rows[with.shared] = std::make_shared<Spool>(execution, with.left, with.kept.list());
    rows_ = execution.open(with.right, wanted);
  }

  std::optional<Batch> next() override { return rows_->next(); }

 private:
  StreamPtr rows_;
};

class SharedScanStream final : public SpoolStream {
 public:
  SharedScanStream(Execution& execution, const SharedScan& scan, const ColumnList& wanted)
      : SpoolStream(execution.shared_rows.at(scan.shared), map_to_vector(wanted, [&](ColumnId output) {
                      return scan.sources[position_of(output, scan.outputs)];
                    })) {}
};

/// It goes no further than its reader does, so a recursion with no end can be cut by a limit.
class RecursionStream final : public Stream {
 public:
  RecursionStream(Execution& execution, const Recursion& recursion, const ColumnList& wanted)
      : execution_(execution),
        recursion_(recursion),
        pick_(recursion.outputs, wanted),
        round_(execution.open(recursion.left, recursion.left_sources)),
        seen_(execution.types_of(recursion.outputs)),
        memory_(execution.memory, "a recursive union") {}

  std::optional<Batch> next() override {
    while (true) {
      std::optional<Batch> batch = round_->next();
      if (!batch && found_ == nullptr) return std::nullopt;
      if (!batch) {
        execution_.shared_rows[recursion_.shared] = std::exchange(found_, nullptr);
        round_ = execution_.open(recursion_.right, recursion_.right_sources);
        continue;
      }
      if (recursion_.distinct) batch = unseen(*batch);
      if (batch->rows == 0) continue;
      if (found_ == nullptr) found_ = std::make_shared<Spool>(execution_, recursion_.outputs);
      found_->add(*batch);
      return pick_(*batch);
    }
  }

 private:
  Batch unseen(const Batch& batch) {
    std::vector<uint32_t> rows;
    seen_.insert(batch, &rows);
    memory_.resize(seen_.heap_bytes());
    std::ranges::sort(rows);
    return batch.select(Selection(std::move(rows)));
  }

  Execution& execution_;
  const Recursion& recursion_;
  ColumnPicker pick_;
  StreamPtr round_;
  std::shared_ptr<Spool> found_;  // In this round, if anything.
  KeyTable seen_;
  Reservation memory_;
};

Cost with_cost(const With& with, double /*rows*/, Metadata& metadata) {
  return metadata.rows(with.left) * (costs::store_row + costs::store_byte * metadata.row_bytes(with.kept));
}

Cost scan_cost(const SharedScan& /*scan*/, double rows, Metadata& /*metadata*/) { return rows * costs::pass_row; }

Cost recursion_cost(const Recursion& /*recursion*/, double rows, Metadata& /*metadata*/) {
  return rows * costs::store_row;
}

std::optional<Rel> keep_order(Match& match, const With& with) {
  return match.b.make(With{with.left, match.b.require(with.right, match.required), with.shared, with.kept},
                      match.required);
}

}  // namespace

void add_shared_rows(Enumerable& engine) {
  engine.define<With, WithStream>(with_cost, {keep_order});
  engine.define<SharedScan, SharedScanStream>(scan_cost);
  engine.define<Recursion, RecursionStream>(recursion_cost);
  engine.add_rule("implement_with", implement_as_it_is<With>);
  engine.add_rule("implement_shared_scan", implement_as_it_is<SharedScan>);
  engine.add_rule("implement_recursion", implement_as_it_is<Recursion>);
}

}  // namespace tufa
