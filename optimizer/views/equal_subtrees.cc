#include "core/lists.h"
#include "optimizer/views/pairing.h"

// Whether a subtree of a view gives the same rows as one of a query. Either may compute columns that the other lacks.

namespace tufa {
namespace {

const TableColumn* column_named(const Table& table, const std::string& name) {
  const auto found = std::ranges::find(table.columns, name, &TableColumn::name);
  return found != table.columns.end() ? &*found : nullptr;
}

std::vector<std::vector<std::string>> unique_keys_of(const Table& table) {
  std::vector<std::vector<std::string>> keys;
  for (const Index& index : table.indexes) {
    if (index.is_unique) keys.push_back(map_to_vector(index.columns, [&](size_t i) { return table.columns[i].name; }));
  }
  return keys;
}

/// The query's plan may rely on a constraint that was added after the view's rows were read.
bool had_the_constraints_of(const Table& then, const Table& now) {
  const auto old_keys = unique_keys_of(then);
  return std::ranges::all_of(unique_keys_of(now), [&](const auto& key) { return contains(old_keys, key); }) &&
         std::ranges::all_of(now.columns, [&](const TableColumn& column) {
           const TableColumn* before = column_named(then, column.name);
           return before == nullptr || (before->type == column.type && before->nullable == column.nullable);
         });
}

template <class... Ops, class Compare>
bool compare_as_one_of(Rel of_view, Rel of_query, Compare compare) {
  return ((of_view.is<Ops>() && compare(*of_view.as<Ops>(), *of_query.as<Ops>())) || ...);
}

}  // namespace

bool Pairing::pair_blocks(Rel of_view, Rel of_query) {
  Builder& b = asker_->b;
  const Block& own = view_->block_of(of_view);
  const Block other = Block::of(b, asker_->metadata, of_query);
  auto adopt = [&](const Pairing& pairing, const Partners& partners) {
    for (size_t i = 0; i < partners.size(); ++i) {
      if (!partners[i] || other.inputs[*partners[i]].kind != own.inputs[i].kind) return false;
    }
    if (!pairing.are_equivalent(own.where, other.where)) return false;
    partners_ = pairing.partners_;
    return true;
  };
  if (own.inputs.size() != other.inputs.size() || !Pairing(*this).search(own, other, Facts(b, other.where), adopt))
    return false;
  for (const auto& [column, value] : own.values) {
    const std::optional<Expr> same = translated(value);
    for (const Assignment& each : other.values) {
      const bool fits = each.value == same && b.columns()[each.column].type == view_->columns()[column].type;
      if (fits && of_query.columns().contains(each.column)) partner(column) = each.column;
    }
  }
  return true;
}

bool Pairing::pair_inputs(Rel of_view, Rel of_query) {
  if (view_->block_of(of_view).inputs[0].rel != of_view) return pair_blocks(of_view, of_query);
  if (&of_view.kind() != &of_query.kind() || of_view.inputs().size() != of_query.inputs().size()) return false;
  // The second input of these two reads rows that have to be paired before it is.
  const size_t first_inputs = of_view.is<With>() || of_view.is<Recursion>() ? 1 : of_view.inputs().size();
  for (size_t i = 0; i < first_inputs; ++i) {
    if (!pair_blocks(of_view.inputs()[i], of_query.inputs()[i])) return false;
  }
  return compare_as_one_of<Scan, Values, Join, Aggregate, GroupingSets, Union, Window, Limit, Expand, Lateral, With,
                           Recursion, SharedScan>(
      of_view, of_query, [&](const auto& own, const auto& other) { return this->pair(own, other); });
}

bool Pairing::pair(const Subquery& of_view, const Subquery& of_query) {
  if (of_view.kind != of_query.kind || of_view.parameters.size() != of_query.parameters.size()) return false;
  for (size_t i = 0; ColumnId parameter : of_view.parameters) {
    if (view_->columns()[parameter].type != asker_->b.columns()[of_query.parameters[i]].type) return false;
    partner(parameter) = of_query.parameters[i++];
  }
  return pair_blocks(of_view.rel, of_query.rel) && (!of_view.value || translated(*of_view.value) == of_query.value);
}

bool Pairing::pair(const Scan& of_view, const Scan& of_query) {
  const Table& table = *of_query.table;
  if (!is_same_table(*of_view.table, table) || contains(asker_->stored_tables, &table) ||
      (of_view.table != of_query.table && !had_the_constraints_of(*of_view.table, table)))
    return false;
  for (ColumnId own : of_view.outputs) {
    for (ColumnId other : of_query.outputs) {
      const TableColumn& stored = *view_->columns()[own].origin;
      const TableColumn& asked = *asker_->b.columns()[other].origin;
      if (stored.name == asked.name && stored.is_spatial_twin == asked.is_spatial_twin) partner(own) = other;
    }
  }
  for (const auto& [column, test] : of_view.native_tests) {
    const auto same = std::ranges::find(of_query.native_tests, translated(test), &Assignment::value);
    if (same != of_query.native_tests.end()) partner(column) = same->column;
  }
  return true;
}

bool Pairing::pair(const Values& of_view, const Values& of_query) {
  auto is_same_row = [&](const auto& own, const auto& other) { return is_same(own, other); };
  if (of_view.outputs.size() != of_query.outputs.size() ||
      !std::ranges::equal(of_view.rows, of_query.rows, is_same_row))
    return false;
  for (size_t i = 0; ColumnId output : of_view.outputs) partner(output) = of_query.outputs[i++];
  return true;
}

bool Pairing::pair(const Join& of_view, const Join& of_query) const {
  return of_view.kind == of_query.kind && are_equivalent(of_view.on, of_query.on);
}

void Pairing::pair_calls(std::span<const AggregateCall> of_view, std::span<const AggregateCall> of_query) {
  for (const AggregateCall& call : of_view) {
    const std::optional<AggregateCall> own = translated(call);
    for (const AggregateCall& other : of_query) {
      if (own && is_same_call(*own, other)) partner(call.column) = other.column;
    }
  }
}

bool Pairing::pair(const Aggregate& of_view, const Aggregate& of_query) {
  pair_calls(of_view.calls, of_query.calls);
  return is_same(of_view.keys, of_query.keys);
}

bool Pairing::pair(const GroupingSets& of_view, const GroupingSets& of_query) {
  auto is_same_set = [&](const ColumnSet& own, const ColumnSet& other) { return is_same(own, other); };
  if (!is_same(of_view.keys, of_query.keys) || !std::ranges::equal(of_view.sets, of_query.sets, is_same_set))
    return false;
  for (size_t i = 0; ColumnId output : of_view.key_outputs) partner(output) = of_query.key_outputs[i++];
  partner(of_view.set_number) = of_query.set_number;
  pair_calls(of_view.calls, of_query.calls);
  return true;
}

bool Pairing::pair(const Union& of_view, const Union& of_query) {
  auto sources_of = [](const Union& all, size_t output) {
    return map_to_vector(all.sources, [&](const ColumnList& source) { return source[output]; });
  };
  for (size_t own = 0; own < of_view.outputs.size(); ++own) {
    for (size_t other = 0; other < of_query.outputs.size(); ++other) {
      if (is_same(sources_of(of_view, own), sources_of(of_query, other)))
        partner(of_view.outputs[own]) = of_query.outputs[other];
    }
  }
  return true;
}

bool Pairing::pair(const Window& of_view, const Window& of_query) {
  if (!is_same(columns_of(of_view.partition), columns_of(of_query.partition)) ||
      !is_same(of_view.order, of_query.order))
    return false;
  for (WindowCall call : of_view.calls) {
    bool is_whole = true;
    auto translate = [&](ColumnId& column) {
      is_whole &= partner(column).has_value();
      column = partner(column).value_or(column);
    };
    std::ranges::for_each(call.args, translate);
    for (auto* column : {&call.filter, &call.frame.key, &call.frame.start.value, &call.frame.end.value}) {
      if (*column) translate(**column);
    }
    if (!is_whole) continue;
    const auto args = map_to_vector(call.args, [&](ColumnId arg) { return asker_->b.column(arg); });
    for (const WindowCall& other : of_query.calls) {
      if (std::tie(call.function, call.args, call.filter, call.frame) ==
              std::tie(other.function, other.args, other.filter, other.frame) &&
          is_portable(*call.function, args, view_->columns()[call.column].type))
        partner(call.column) = other.column;
    }
  }
  return is_same(of_view.ties, of_query.ties);
}

bool Pairing::pair(const Limit& of_view, const Limit& of_query) const {
  return of_view.offset == of_query.offset && of_view.count == of_query.count && is_same(of_view.order, of_query.order);
}

bool Pairing::pair(const Expand& of_view, const Expand& of_query) {
  if (of_view.ordinality) partner(*of_view.ordinality) = of_query.ordinality;
  return std::ranges::equal(of_view.calls, of_query.calls, [&](const SetCall& own, const SetCall& other) {
    partner(own.column) = other.column;
    const Type result = view_->columns()[own.column].type;
    return own.function == other.function && is_same(own.args, other.args) &&
           is_portable(*own.function, own.args, result);
  });
}

bool Pairing::pair(const Lateral& of_view, const Lateral& of_query) {
  return of_view.keeps_unmatched == of_query.keeps_unmatched &&
         is_same(of_view.subquery.args(), of_query.subquery.args()) &&
         pair(*of_view.subquery.as_subquery(), *of_query.subquery.as_subquery());
}

bool Pairing::pair(const With& of_view, const With& of_query) {
  partner(of_view.shared) = of_query.shared;
  return pair_blocks(of_view.right, of_query.right);
}

bool Pairing::pair(const Recursion& of_view, const Recursion& of_query) {
  if (of_view.distinct != of_query.distinct || !is_same(of_view.left_sources, of_query.left_sources)) return false;
  partner(of_view.shared) = of_query.shared;
  for (size_t i = 0; ColumnId output : of_view.outputs) partner(output) = of_query.outputs[i++];
  return pair_blocks(of_view.right, of_query.right) && is_same(of_view.right_sources, of_query.right_sources);
}

bool Pairing::pair(const SharedScan& of_view, const SharedScan& of_query) {
  for (size_t own = 0; own < of_view.outputs.size(); ++own) {
    const auto same = std::ranges::find(of_query.sources, partner(of_view.sources[own]));
    if (same != of_query.sources.end())
      partner(of_view.outputs[own]) = of_query.outputs[same - of_query.sources.begin()];
  }
  return partner(of_view.shared) == of_query.shared;
}

bool Pairing::is_same(std::span<const Expr> of_view, std::span<const Expr> of_query) const {
  return std::ranges::equal(of_view, of_query, [&](Expr own, Expr other) { return translated(own) == other; });
}

bool Pairing::is_same(std::span<const ColumnId> of_view, std::span<const ColumnId> of_query) const {
  return std::ranges::equal(of_view, of_query, [&](ColumnId own, ColumnId other) { return partner(own) == other; });
}

bool Pairing::is_same(const ColumnSet& of_view, const ColumnSet& of_query) const {
  ColumnSet translation;
  for (ColumnId column : of_view.list()) {
    const std::optional<ColumnId> other = partner(column);
    if (!other) return false;
    translation.add(*other);
  }
  return translation == of_query;
}

bool Pairing::is_same(const Ordering& of_view, const Ordering& of_query) const {
  return std::ranges::equal(of_view, of_query, [&](const SortKey& own, const SortKey& other) {
    return partner(own.column) == other.column && own.descending == other.descending &&
           own.nulls_first == other.nulls_first;
  });
}

}  // namespace tufa
