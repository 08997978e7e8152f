#include "conventions/enumerable/subquery_runner.h"

#include "core/error.h"
#include "core/keys.h"
#include "core/lists.h"

namespace tufa {
namespace {

bool has_null(const Batch& keys, size_t row) {
  return std::ranges::any_of(keys.columns, [&](const Column& key) { return key.is_null(row); });
}

void append_single(Vector& out, const Column& value) { out.append(*value.vector, value.selection.indices()); }

}  // namespace

SubqueryRunner::SubqueryRunner(Execution& execution, const Subquery& subquery, Type type)
    : execution_(execution),
      subquery_(subquery),
      type_(type),
      on_rows_(execution, subquery.outputs().list()),
      on_args_(execution, subquery.parameters),
      memory_(execution.memory, "a subquery") {
  if (subquery.kind != Subquery::Kind::any || !subquery.inside.parameters.empty()) return;
  all_rows_ = std::make_shared<Spool>(execution, execution.subquery_plans.at(&subquery), on_rows_.layout());
  find_keys();
  const Expr test = *subquery.value;
  wants_extremes_ =
      arg_keys_.empty() && test.is_comparison() && test[0].columns().empty() && test[1].parameters().empty();
}

// The least, the greatest and a NULL answer a comparison as all the rows would.
void SubqueryRunner::keep_only_extremes() {
  const Expr key = (*subquery_.value)[1];
  const Comparer compare = comparer(key.type().id);
  std::array<std::optional<std::pair<Column, Batch>>, 3> kept;
  for (size_t number = 0; std::optional<Batch> batch = all_rows_->batch(number); ++number) {
    const Column keys = on_rows_.evaluate(key, *batch);
    for (size_t row = 0; row < batch->rows; ++row) {
      for (size_t i = keys.is_null(row) ? 2 : 0; i < (keys.is_null(row) ? 3 : 2); ++i) {
        auto& best = kept.at(i);
        auto order = [&] {
          return compare(*keys.vector, keys.selection[row], *best->first.vector, best->first.selection[0]);
        };
        if (!best || (i == 0 && order() < 0) || (i == 1 && order() > 0))
          best = {keys.select(Selection::range(row, 1)), batch->slice(row, 1)};
      }
    }
  }
  all_rows_ = std::make_shared<Spool>(execution_, on_rows_.layout());
  for (const auto& best : kept) {
    if (best) all_rows_->add(best->second);
  }
}

Column SubqueryRunner::run(const Batch& args) {
  if (subquery_.parameters.empty()) {
    if (!answer_) answer_ = run_once(*execution_.open(subquery_, args, 0, on_rows_.layout()));
    return answer_->select(Selection::repeated(args.rows));
  }
  if (std::exchange(wants_extremes_, false)) keep_only_extremes();
  if (!arg_keys_.empty()) return look_up(args);
  Vector out(type_.id, args.rows);
  for (size_t row = 0; row < args.rows; ++row) {
    execution_.set_parameters(subquery_, args, row);
    StreamPtr rows = all_rows_ != nullptr ? std::make_unique<SpoolStream>(all_rows_, on_rows_.layout())
                                          : execution_.open(subquery_, args, row, on_rows_.layout());
    append_single(out, run_once(*rows));
  }
  return Column(std::move(out));
}

Column SubqueryRunner::run_once(Stream& rows) {
  if (subquery_.kind == Subquery::Kind::exists) return Value::of(rows.next().has_value()).repeated(1);
  return subquery_.kind == Subquery::Kind::scalar ? run_scalar(rows) : run_any(rows);
}

Column SubqueryRunner::run_scalar(Stream& rows) {
  std::optional<Batch> first = rows.next();
  if (!first) return Column::nulls(type_.id, 1);
  if (first->rows > 1 || rows.next())
    throw SqlError(sqlstate::cardinality_violation, "more than one row returned by a subquery used as an expression");
  return on_rows_.evaluate(*subquery_.value, *first);
}

Column SubqueryRunner::run_any(Stream& rows, bool null_will_do) {
  bool is_open = false;
  for (std::optional<Batch> batch; !(is_open && null_will_do) && (batch = rows.next());) {
    const Column tests = on_rows_.evaluate(*subquery_.value, *batch);
    const Reader<bool> values(tests);
    for (size_t row = 0; row < batch->rows; ++row) {
      if (values[row]) return Value::of(true).repeated(1);
      is_open |= tests.is_null(row);
    }
  }
  return is_open ? Column::nulls(TypeId::boolean, 1) : Value::of(false).repeated(1);
}

void SubqueryRunner::find_keys() {
  const Conjuncts tests(*subquery_.value);
  auto is_key = [](Expr test) {
    return test.is_call_to("=") && test[0].columns().empty() && test[1].parameters().empty();
  };
  if (!std::ranges::all_of(tests, is_key)) return;
  arg_keys_ = map_to_vector(tests, [](Expr test) { return test[0]; });
  row_keys_ = map_to_vector(tests, [](Expr test) { return test[1]; });
}

void SubqueryRunner::hash_rows() {
  keys_.emplace(map_to_vector(row_keys_, [](Expr key) { return key.type().id; }));
  rows_with_nulls_ = std::make_shared<Spool>(execution_, on_rows_.layout());
  for (size_t number = 0; std::optional<Batch> batch = all_rows_->batch(number); ++number) {
    const Batch keys = on_rows_.evaluate(row_keys_, *batch, Selection::range(0, batch->rows));
    std::vector<uint32_t> firsts;
    keys_->insert(keys, &firsts);
    std::erase_if(firsts, [&](uint32_t row) { return !has_null(keys, row); });
    if (!firsts.empty()) rows_with_nulls_->add(batch->select(Selection(std::move(firsts))));
    memory_.resize(keys_->heap_bytes());
  }
}

// With no match, the answer is NULL if some row differs only where one side is NULL.
Column SubqueryRunner::look_up(const Batch& args) {
  if (!keys_) hash_rows();
  if (keys_->size() == 0) return Value::of(false).repeated(args.rows);
  const Batch keys = on_args_.evaluate(arg_keys_, args, Selection::range(0, args.rows));
  const bool some_rows_have_nulls = rows_with_nulls_->batch(0).has_value();
  Vector out(TypeId::boolean, args.rows);
  for (size_t row = 0; uint32_t found : keys_->find(keys)) {
    if (!has_null(keys, row) && (found != KeyTable::absent || !some_rows_have_nulls)) {
      out.append(found != KeyTable::absent);
    } else if (arg_keys_.size() == 1) {
      out.append_null();
    } else {
      execution_.cancellation.check();
      execution_.set_parameters(subquery_, args, row);
      SpoolStream candidates(has_null(keys, row) ? all_rows_ : rows_with_nulls_, on_rows_.layout());
      append_single(out, run_any(candidates, true));
    }
    ++row;
  }
  return Column(std::move(out));
}

}  // namespace tufa
