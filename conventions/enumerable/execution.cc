#include "conventions/enumerable/execution.h"

#include <cassert>

#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/spool.h"
#include "conventions/source_convention.h"
#include "core/lists.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {
namespace {

/// Lets threads take turns at a stream that cannot fork.
class SharedStream final : public Stream {
 public:
  explicit SharedStream(StreamPtr input) { shared_->input = std::move(input); }

  std::optional<Batch> next() override {
    const std::scoped_lock lock(shared_->mutex);
    if (std::exchange(shared_->is_over, true)) return std::nullopt;  // It stays so if the input throws.
    std::optional<Batch> batch = shared_->input->next();
    shared_->is_over = !batch;
    return batch;
  }
  StreamPtr fork() override { return std::make_unique<SharedStream>(*this); }

 private:
  struct Shared {
    std::mutex mutex;
    StreamPtr input;
    bool is_over = false;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

/// Stands between any two operators, so that each loop that pulls batches can be cancelled. It can always fork.
class Checkpoint final : public Stream {
 public:
  Checkpoint(StreamPtr input, const Cancellation& cancellation)
      : input_(std::move(input)), cancellation_(cancellation) {}

  std::optional<Batch> next() override {
    cancellation_.check();
    std::optional<Batch> batch = has_ended_ ? std::nullopt : input_->next();
    has_ended_ = !batch;
    if (has_ended_ && !has_twins_) input_.reset();  // Frees its memory now, not when the query ends.
    return batch;
  }

  StreamPtr fork() override {
    auto twin = std::make_unique<Checkpoint>(has_ended_ ? nullptr : input_->fork(), cancellation_);
    twin->has_ended_ = has_ended_;
    if (!has_ended_ && twin->input_ == nullptr) {
      input_ = std::make_unique<SharedStream>(std::move(input_));
      twin->input_ = input_->fork();
    }
    has_twins_ = true;
    return twin;
  }

 private:
  StreamPtr input_;
  const Cancellation& cancellation_;
  bool has_ended_ = false;
  bool has_twins_ = false;  // They may use what the input holds.
};

void spool_fixed_parts(Execution& execution, Rel rel, bool is_repeated) {
  if (execution.fixed_parts.contains(rel)) return;
  // A source is sent no parameters, even where its filter mentions one.
  const Dependencies needs = is_repeated && !rel.is<Converter>() ? Dependencies::of(rel) : Dependencies();
  const bool is_fixed = is_repeated && needs.parameters.empty() && needs.shared_rows.empty() && !needs.is_volatile;

  for (size_t i = 0; i < rel.inputs().size(); ++i) {
    spool_fixed_parts(
        execution, rel.inputs()[i],
        (is_repeated && !is_fixed) || (rel.is<Recursion>() && i == 1 && rel.traits().convention == &enumerable()));
  }
  if (is_fixed) execution.fixed_parts.emplace(rel, std::make_shared<Spool>(execution, rel, rel.columns().list()));
}

/// Each with the rows that are expected of it.
using Reads = std::vector<std::pair<const Converter*, double>>;

void find_reads(Rel rel, const Estimate& estimate, Reads& found) {
  for (size_t i = 0; i < rel.inputs().size(); ++i) find_reads(rel.inputs()[i], estimate.inputs[i], found);
  if (const auto* converter = rel.as<Converter>()) found.emplace_back(converter, estimate.rows);
}

// Rows that are read once for two uses have to be held, so they must be known to be few enough.
bool may_be_shared(const Converter& converter, double rows) {
  constexpr double most_values = 2e6;
  return rows * static_cast<double>(converter.fetched.list().size()) <= most_values && !has_cargo(converter) &&
         std::ranges::all_of(tables_read_by(converter.input),
                             [](const TablePtr& table) { return table->rows.has_value(); });
}

void find_repeated_reads(Execution& execution, const Reads& reads) {
  std::unordered_map<const Convention*, std::vector<const Converter*>> converters;
  for (const auto& [converter, rows] : reads) {
    if (may_be_shared(*converter, rows)) converters[converter->input.traits().convention].push_back(converter);
  }
  for (const auto& [source, of_source] : converters) {
    if (of_source.size() == 1) continue;
    std::map<std::pair<std::string, std::vector<std::pair<TypeId, const TableColumn*>>>, const Converter*> first_to_ask;
    for (const Converter* converter : of_source) {
      const ReadRequest request = source_convention(*source).request(*converter, execution.columns);
      if (request.statement.empty() && request.columns.empty()) continue;  // Nothing here tells its table.
      auto columns = map_to_vector(request.columns,
                                   [](const ColumnInfo& column) { return std::pair(column.type.id, column.origin); });
      const auto [first, is_new] = first_to_ask.try_emplace({request.statement, std::move(columns)}, converter);
      if (is_new) continue;
      const auto rows =
          execution.repeated_reads.try_emplace(first->second, std::make_shared<std::weak_ptr<Spool>>()).first->second;
      execution.repeated_reads.emplace(converter, rows);
    }
  }
}

}  // namespace

// A source's reads run in the order that they are asked for, and those of subqueries are held in memory anyway.
StreamPtr Execution::start(const Plan& plan, const ColumnList& wanted) {
  Reads reads;
  find_reads(plan.rel, plan.estimate, reads);
  for (const SubqueryPlan& each : plan.subqueries) find_reads(each.rel, each.estimate, reads);
  expected_rows.insert(reads.begin(), reads.end());
  find_repeated_reads(*this, reads);
  for (const SubqueryPlan& each : plan.subqueries) subquery_plans.emplace(each.subquery, each.rel);
  for (const SubqueryPlan& each : plan.subqueries) {
    // The search for one row can be long, and no row may come to ask for it.
    defers_reads = each.subquery->kind == Subquery::Kind::exists && each.subquery->parameters.empty();
    spool_fixed_parts(*this, each.rel, true);
  }
  defers_reads = false;
  spool_fixed_parts(*this, plan.rel, false);
  return open(plan.rel, wanted);
}

void Execution::clear() {
  fixed_parts.clear();
  repeated_reads.clear();
  shared_rows.clear();
  loaders.clear();
}

void Execution::load_shipments() const {
  for (const auto& loader : loaders) {
    if (const auto load = loader.lock()) (*load)();
  }
}

StreamPtr Execution::open(Rel plan, const ColumnList& wanted) {
  if (auto spool = fixed_parts.find(plan); spool != fixed_parts.end()) {
    return std::make_unique<Checkpoint>(std::make_unique<SpoolStream>(spool->second, wanted), cancellation);
  }
  return std::make_unique<Checkpoint>(enumerable().open(*this, plan, wanted), cancellation);
}

StreamPtr Execution::open(const Subquery& subquery, const Batch& args, size_t row, const ColumnList& wanted) {
  set_parameters(subquery, args, row);
  return open(subquery_plans.at(&subquery), wanted);
}

void Execution::set_parameters(const Subquery& subquery, const Batch& args, size_t row) {
  for (size_t i = 0; ColumnId parameter : subquery.parameters)
    parameters.insert_or_assign(parameter, Value(columns[parameter].type, args.columns[i++], row));
}

std::vector<TypeId> Execution::types_of(const ColumnList& list) const {
  return map_to_vector(list, [&](ColumnId column) { return columns[column].type.id; });
}

size_t position_of(ColumnId column, const ColumnList& layout) {
  size_t position = std::ranges::find(layout, column) - layout.begin();
  assert(position < layout.size());
  return position;
}

ColumnPicker::ColumnPicker(const ColumnList& layout, const ColumnList& wanted)
    : positions_(map_to_vector(wanted, [&](ColumnId column) { return position_of(column, layout); })) {}

Batch ColumnPicker::operator()(const Batch& batch) const {
  return {batch.rows, map_to_vector(positions_, [&](size_t position) { return batch.columns[position]; })};
}

}  // namespace tufa
