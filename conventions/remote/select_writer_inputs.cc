// The part of the writer for the operators that start a SELECT, by giving it a FROM.

#include <fmt/core.h>

#include "conventions/cluster/delivery.h"
#include "conventions/remote/select_writer.h"

namespace tufa {

Select SelectWriter::write_scan(const Scan& scan) {
  const Table& table = *scan.table;
  Select select{.from = (table.schema.empty() ? "" : spell(table.schema) + ".") + spell(table.name)};
  std::string qualifier;
  if (qualifies_) {
    qualifier = new_table_alias();
    select.from += " AS " + qualifier;
    qualifier += '.';
  }
  const ColumnSet read = ColumnSet(scan.outputs) | columns_of(map_to_vector(scan.native_tests, &Assignment::value));
  for (ColumnId id : read.list()) translator_.define(id, qualifier + spell(columns_[id].origin->name));
  for (const auto& [column, test] : scan.native_tests)
    translator_.define(column, translator_.native_test(test).value());
  if (filling_ != nullptr && filling_->range.scan == &scan) {
    const KeyRange& range = filling_->range;
    const std::string key = qualifier + spell(range.column->name);
    if (range.from) select.where.push_back(fmt::format("{} >= {}", key, *range.from));
    if (range.until) select.where.push_back(fmt::format("{} < {}", key, *range.until));
  }
  return select;
}

Select SelectWriter::write_import(const Import& import) {
  const std::string alias = new_table_alias();
  for (size_t number = 0; ColumnId id : import.fetched.list())
    translator_.define(id, alias + "." + Delivery::column_name(number++));
  return {.from = Delivery::table_name(std::ranges::find(imports_, &import) - imports_.begin()) + " AS " + alias};
}

Select SelectWriter::write_values(const Values& values) {
  if (values.outputs.empty() && values.rows.size() == 1) return {};
  auto say = [&](Expr value) { return translator_.operand(value).value().sql; };
  return write_rows(map_to_vector(values.rows, [&](const std::vector<Expr>& row) { return map_to_vector(row, say); }),
                    values.outputs);
}

Select SelectWriter::write_shipment(const Shipment& shipment) {
  const ColumnList outputs = shipment.sent.list();
  if (filling_ == nullptr) return from_subquery(":rows", outputs);
  auto say = [&](const Value& value) {
    const bool is_long =
        text_types.contains(value.type().id) && !value.is_null() && value.get<Text>().size() > longest_shipped_text;
    const std::optional<std::string> sql = is_long ? std::nullopt : dialect_.literal(value);
    if (!sql) throw ShipmentFailed();
    return *sql;
  };
  return write_rows(map_to_vector(filling_->rows.at(&shipment),
                                  [&](const std::vector<Value>& row) { return map_to_vector(row, say); }),
                    outputs);
}

// Every dialect has a union of rows. Postgres is slow to plan a long one.
Select SelectWriter::write_rows(const std::vector<std::vector<std::string>>& rows, const ColumnList& outputs) {
  std::vector<std::string> first =
      rows.empty() ? map_to_vector(
                         outputs, [&](ColumnId id) { return dialect_.literal(Value::null(columns_[id].type)).value(); })
                   : rows[0];
  for (size_t i = 0; i < first.size(); ++i) first[i] += " AS " + alias_of(outputs[i]);
  std::string sql = Select{.limit = rows.empty() ? "0" : ""}.text(join(first, ", "));
  for (size_t i = 1; i < rows.size(); ++i) {
    const std::string items = outputs.empty() ? "1" : join(rows[i], ", ");
    sql += dialect_.is_complete() ? fmt::format("{}({})", i == 1 ? " UNION ALL VALUES " : ", ", items)
                                  : " UNION ALL SELECT " + items;
  }
  return from_subquery(fences_ && !rows.empty() ? fmt::format("{} LIMIT {}", sql, dialect_.no_limit()) : sql, outputs);
}

Select SelectWriter::write_union(const Union& all) {
  std::vector<std::string> branches;
  branches.reserve(all.inputs.size());
  for (Rel input : all.inputs)
    branches.push_back(write_branch(input, all.sources[branches.size()], all.outputs, false));
  return from_subquery(join(branches, " UNION ALL ") + (fences_ ? fmt::format(" LIMIT {}", dialect_.no_limit()) : ""),
                       all.outputs);
}

// The two branches of a recursion have to agree on modifiers and collations too.
std::string SelectWriter::write_branch(Rel input, const ColumnList& sources, const ColumnList& outputs,
                                       bool is_recursive) {
  Select branch = write_for(input, ColumnSet(sources));
  if (!branch.limit.empty()) branch = nest(branch, input.columns());
  std::vector<std::string> items;
  for (ColumnId output : outputs) {
    Operand value = translator_.column(sources[items.size()]).value();
    if (is_recursive)
      value = {columns_[output].type, fmt::format("CAST({} AS {})", value.sql, info(columns_[output].type.id).name)};
    items.push_back(dialect_.group_key(value).value() + " AS " + alias_of(output));
  }
  return branch.text(join(items, ", "));
}

// On a side that is padded, a computed column must be computed first, or it would not become NULL. A first condition
// that can fail gets inputs that need no guard, since in a CASE it could not be the join's key.
Select SelectWriter::write_join_input(const Join& both, Rel input, bool is_padded) {
  Select select = write(input);
  const bool needs_guard =
      std::ranges::any_of(both.on, [&](Expr condition) { return translator_.may_fail(condition); });
  const bool is_in_the_way =
      needs_guard && (!select.can_guard || (!select.guards.empty() && translator_.may_fail(both.on[0])));
  const bool must_nest = select.from.empty() || both.reads().intersects(raising_ & input.columns()) ||
                         select.is_closed() || is_in_the_way || (is_padded && select.computes) ||
                         (both.keeps_right() && !select.where.empty());
  if (must_nest && both.keeps_right() && select.limit.empty() && translator_.is_for_execution())
    select.limit = dialect_.no_limit();  // Or a key could fold to a constant.
  return must_nest ? nest(select, input.columns()) : select;
}

Select SelectWriter::write_join(const Join& both) {
  if (both.keeps_right() && !dialect_.has_full_join()) return write_full_join_as_union(both);
  const bool pads_right = both.gives_pairs() && both.keeps_left();
  Select select = write_join_input(both, both.left, both.keeps_right());
  const std::vector<const KeyFilter*> correlated = correlated_keys(both);
  append_all(correlated_, correlated);
  Select right = write_join_input(both, both.right, pads_right);
  if (!correlated.empty()) right.from.insert(0, "LATERAL ");
  append_all(select.guards, right.guards);
  select.can_guard &= right.can_guard && both.kind == JoinKind::inner;
  std::vector<std::string> on = map_to_vector(both.on, [&](Expr each) { return guarded(each, select.guards).sql; });
  if (!both.gives_pairs() && !dialect_.has_semi_join()) {
    append_all(right.where, on);
    select.where.push_back(fmt::format("{}EXISTS ({})", both.kind == JoinKind::anti ? "NOT " : "", right.text("")));
    return select;
  }
  append_all(both.kind == JoinKind::inner ? select.where : on, right.where);
  constexpr std::array<std::string_view, 5> kinds{"", "LEFT ", "FULL ", "LEFT SEMI ", "LEFT ANTI "};
  const std::string_view kind = kinds.at(static_cast<size_t>(both.kind));
  select.from += fmt::format(" {}JOIN {} ON {}", kind, right.is_join ? "(" + right.from + ")" : right.from,
                             on.empty() ? "TRUE" : join(on, " AND "));
  select.is_join = true;
  select.computes |= right.computes;
  if (pads_right) translator_.pad(both.keeps_right() ? both.columns() : both.right.columns());
  return select;
}

Select SelectWriter::write_full_join_as_union(const Join& both) {
  const ColumnList outputs = both.columns().list();
  const Select with_left = write_join({both.left, both.right, JoinKind::left, both.on});
  const std::string first = with_left.text(join(outputs, ", ", [&](ColumnId id) { return aliased(id); }));
  const Select the_rest = write_join({both.right, both.left, JoinKind::anti, both.on});
  const std::string second = the_rest.text(join(
      outputs, ", ", [&](ColumnId id) { return both.left.columns().contains(id) ? "NULL" : translator_.text_of(id); }));
  translator_.pad(both.columns());
  translator_.regroup(both.columns());
  return from_subquery(first + " UNION ALL " + second, outputs);
}

Select SelectWriter::write_with(const With& with) {
  const Select shared = write_for(with.left, with.kept);
  const std::string items = join(
      with.kept.list(), ", ", [&](ColumnId id) { return translator_.column(id).value().sql + " AS " + alias_of(id); });
  Select reader = write_for(with.right, with.columns());
  if (reader.limit.empty() && fences_) reader.limit = dialect_.no_limit();
  const ColumnList outputs = with.columns().list();
  const std::string body = reader.text(join(outputs, ", ", [&](ColumnId id) { return aliased(id); }));
  return from_subquery(fmt::format("WITH {} AS MATERIALIZED ({}) {}", alias_of(with.shared), shared.text(items), body),
                       outputs);
}

Select SelectWriter::write_shared_scan(const SharedScan& scan) {
  const std::string alias = new_table_alias();
  for (size_t i = 0; i < scan.outputs.size(); ++i)
    translator_.define(scan.outputs[i], alias + "." + alias_of(scan.sources[i]));
  translator_.regroup(scan.columns());
  return {.from = alias_of(scan.shared) + " AS " + alias};
}

Select SelectWriter::write_recursion(const Recursion& recursion) {
  const std::string first = write_branch(recursion.left, recursion.left_sources, recursion.outputs, true);
  const std::string next = write_branch(recursion.right, recursion.right_sources, recursion.outputs, true);
  return from_subquery(fmt::format("WITH RECURSIVE {0} AS ({1} UNION {2}{3}) SELECT * FROM {0}",
                                   alias_of(recursion.shared), first, recursion.distinct ? "" : "ALL ", next),
                       recursion.outputs);
}

std::string SelectWriter::write_subquery(const Subquery& query, std::span<const Operand> args) {
  for (size_t i = 0; i < args.size(); ++i) translator_.define(query.parameters[i], args[i].sql);
  const Select select = write_for(query.rel, query.outputs());
  auto say = [&](Expr value) { return translator_.operand(value).value(); };
  if (query.kind == Subquery::Kind::exists) return "EXISTS (" + select.text("") + ")";
  if (query.kind == Subquery::Kind::scalar) return select.text(say(*query.value).sql);
  const Conjuncts tests(*query.value);
  auto side = [&](size_t i) {
    return join(tests, ", ", [&](Expr test) { return dialect_.group_key(say(test[i])).value(); });
  };
  return fmt::format("({}) IN ({})", side(0), select.text(side(1)));
}

}  // namespace tufa
