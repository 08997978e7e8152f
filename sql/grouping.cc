#include "sql/grouping.h"

#include "core/functions/time_windows.h"
#include "core/lists.h"

namespace tufa {
namespace {

using Sets = std::vector<GroupBy::Set>;

constexpr size_t max_sets = 4096;  // As in PostgreSQL.

void check_count(size_t sets) {
  if (sets > max_sets)
    throw SqlError(sqlstate::statement_too_complex, "too many grouping sets present (maximum {})", max_sets);
}

/// Each of the first joined with each of the second.
Sets product(const Sets& first, const Sets& second) {
  check_count(first.size() * second.size());
  Sets all;
  for (const GroupBy::Set& one : first) {
    for (const GroupBy::Set& other : second) all.emplace_back(one).insert(other.begin(), other.end());
  }
  return all;
}

class SetExpander {
 public:
  SetExpander(std::vector<Field>& keys, const std::function<Field(const Node&)>& bind_key)
      : keys_(keys), bind_key_(bind_key) {}

  Sets expand_all(Nodes items) {
    Sets sets{{}};
    for (const Node* item : items) sets = product(sets, expand(*item));
    return sets;
  }

 private:
  Sets expand(const Node& item) {
    if (item.node_case == PG_QUERY__NODE__NODE_GROUPING_SET) return expand(*item.grouping_set);
    if (item.node_case == PG_QUERY__NODE__NODE_ROW_EXPR &&
        item.row_expr->row_format == PG_QUERY__COERCION_FORM__COERCE_IMPLICIT_CAST) {
      return expand_all({item.row_expr->args, item.row_expr->n_args});  // (a, b), as opposed to ROW(a, b).
    }
    Field key = bind_key_(item);
    check_comparable(key.value.type());
    size_t position = std::ranges::find(keys_, key.value, &Field::value) - keys_.begin();
    if (position == keys_.size()) keys_.push_back(key);
    return {{position}};
  }

  Sets expand(const PgQuery__GroupingSet& group) {
    Sets sets = group.kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SETS ? Sets() : Sets{{}};
    for (const Node* item : Nodes(group.content, group.n_content)) {
      Sets own = expand(*item);
      if (group.kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_ROLLUP) own = product({sets.back()}, own);
      if (group.kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_CUBE) own = product(sets, own);
      append_all(sets, own);
      check_count(sets.size());
    }
    return sets;
  }

  std::vector<Field>& keys_;
  const std::function<Field(const Node&)>& bind_key_;
};

/// A row's session depends on the rows before it that have the same other keys, so a window finds it.
void find_sessions(Builder& b, Rel& input, std::vector<Field>& keys, size_t sets) {
  auto is_session = [](const Field& key) { return key.value.is_call_to(function_name::session); };
  const auto session = std::ranges::find_if(keys, is_session);
  if (session == keys.end()) return;
  if (sets > 1 || std::ranges::count_if(keys, is_session) > 1)
    throw not_supported("a session in grouping sets, or beside another");
  std::vector<Expr> args = session->value.args();
  if (!args[1].columns().empty() || args[1].is_volatile())
    throw SqlError(sqlstate::grouping_error, "the gap of a session must be a constant");
  Window window{input};
  for (Field& key : keys) {
    if (&key != &*session) window.partition.push_back({compute(b, window.input, {&key, 1})[0]});
  }
  const ColumnList columns =
      map_to_vector(args, [&](Expr arg) { return b.as_column(window.input, arg, "session_input"); });
  window.order = {{columns[0]}};
  window.calls = {
      {b.new_column({"session", args[0].type().id}), &b.resolve(function_name::session_start, args), columns}};
  session->value = b.column(window.calls[0].column);
  input = b.make(window);
}

}  // namespace

GroupBy bind_group_by(const PgQuery__SelectStmt& select, const std::function<Field(const Node&)>& bind_key) {
  GroupBy group_by;
  for (const GroupBy::Set& set :
       SetExpander(group_by.keys, bind_key).expand_all({select.group_clause, select.n_group_clause})) {
    if (select.group_distinct == 0 || !contains(group_by.sets, set)) group_by.sets.push_back(set);
  }
  return group_by;
}

Grouping::Grouping(Builder& b, Rel input, GroupBy group_by, const Scope& scope, const PendingCalls& uses)
    : b_(b),
      input_(input),
      sets_(std::move(group_by.sets)),
      uses_(uses),
      results_(ColumnSet(map_to_vector(uses.aggregates, &AggregateCall::column)) | uses.window_results() |
               uses.set_results()),
      set_number_(b.new_column({"grouping_set", TypeId::int4})) {
  const std::vector<Expr> written = map_to_vector(group_by.keys, &Field::value);
  if (std::ranges::any_of(uses.ended_sessions, [&](Expr key) { return !contains(written, key); }))
    throw SqlError(sqlstate::grouping_error, "session_end needs a session with the same arguments in GROUP BY");
  find_sessions(b, input_, group_by.keys, sets_.size());
  ColumnSet in_every_set;
  for (ColumnId column : compute(b, input_, group_by.keys)) {
    size_t key = add_key(written[written_.size()], column);
    if (std::ranges::all_of(sets_, [&](const GroupBy::Set& set) { return set.contains(key); }))
      in_every_set.add(column);
  }
  for (const Range& range : scope.ranges) {
    if (!range.primary_key.empty() && in_every_set.contains(range.primary_key))
      settled_ |= columns_of(map_to_vector(range.fields, &Field::value));
  }
}

// With several sets a key may be NULL where its column is not, so it comes out as another column.
size_t Grouping::add_key(Expr written, ColumnId input) {
  written_.push_back(written);
  inputs_.push_back(input);
  outputs_.push_back(sets_.size() == 1 ? input : b_.new_column({b_.columns()[input].name, b_.columns()[input].type}));
  return written_.size() - 1;
}

// As in PostgreSQL, a constant is taken for a key only where it is a whole output.
Expr Grouping::regroup(Expr value) {
  if (auto key = std::ranges::find(written_, value); key != written_.end())
    return b_.column(outputs_[key - written_.begin()]);
  return b_.replace(value, [&](Expr part) { return replacement_for(part); });
}

std::optional<Expr> Grouping::replacement_for(Expr part) {
  auto key = std::ranges::find(written_, part);
  if (key != written_.end() && !part.is_fixed()) {
    return b_.column(outputs_[key - written_.begin()]);
  }
  std::optional<ColumnId> column = part.as_column();
  if (!column || results_.contains(*column)) return std::nullopt;
  if (uses_.groupings.contains(*column)) return grouping_bits(uses_.groupings.at(*column));
  if (!settled_.contains(*column)) {
    throw SqlError(sqlstate::grouping_error,
                   R"(column "{}" must appear in the GROUP BY clause or be used in an aggregate function)",
                   b_.columns()[*column].name)
        .at(uses_.plain_references.contains(*column) ? uses_.plain_references.at(*column) : -1);
  }
  size_t added = add_key(part, *column);
  for (GroupBy::Set& set : sets_) set.insert(added);
  return b_.column(outputs_[added]);
}

Expr Grouping::grouping_bits(std::span<const Expr> args) {
  std::vector<Expr> branches;
  for (int32_t number = 0; const GroupBy::Set& set : sets_) {
    int32_t bits = 0;
    for (Expr arg : args) {
      size_t key = std::ranges::find(written_, arg) - written_.begin();
      if (key == written_.size()) {
        throw SqlError(sqlstate::grouping_error,
                       "arguments to GROUPING must be grouping expressions of the associated query level");
      }
      bits = bits << 1 | (set.contains(key) ? 0 : 1);
    }
    if (&set != &sets_.back())
      branches.push_back(b_.call("=", {b_.column(set_number_), b_.constant(Value::of(number++))}));
    branches.push_back(b_.constant(Value::of(bits)));
  }
  return b_.special_form(ExprKind::case_when, TypeId::int4, branches);
}

Rel Grouping::finish() {
  if (sets_.size() == 1) return b_.aggregate(input_, ColumnSet(inputs_), uses_.aggregates);
  auto columns_in = [&](const GroupBy::Set& set) {
    return ColumnSet(map_to_vector(set, [&](size_t key) { return inputs_[key]; }));
  };
  return b_.make(
      GroupingSets{input_, inputs_, outputs_, map_to_vector(sets_, columns_in), set_number_, uses_.aggregates});
}

}  // namespace tufa
