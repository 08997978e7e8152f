#include "sql/with_clause.h"

#include <map>
#include <set>

#include "core/functions/resolution.h"
#include "core/lists.h"
#include "sql/expression_binder.h"

namespace tufa {
namespace {

/// How often each table is named with no schema.
std::map<std::string_view, size_t> count_mentions(const ProtobufCMessage& syntax) {
  std::map<std::string_view, size_t> counts;
  for_each_node(syntax, [&](const Node& node) {
    if (node.node_case == PG_QUERY__NODE__NODE_RANGE_VAR && *node.range_var->schemaname == '\0')
      ++counts[node.range_var->relname];
    return true;
  });
  return counts;
}

bool only_filters_a_table(Rel rel) {
  if (!subqueries_in(rel.op()).empty()) return false;
  return rel.is<Scan>() || rel.is<Values>() ||
         ((rel.is<Project>() || rel.is<Filter>()) && only_filters_a_table(rel.inputs()[0]));
}

std::vector<std::string> column_names(const PgQuery__CommonTableExpr& table) {
  return strings_of({table.aliascolnames, table.n_aliascolnames});
}

}  // namespace

WithClause::WithClause(const Binding& around, const PgQuery__SelectStmt& select)
    : binding_(around),
      enclosing_(std::exchange(binding_.with, this)),
      is_recursive_(select.with_clause->recursive != 0),
      visible_(select.with_clause->n_ctes) {
  std::map<std::string_view, size_t> mentions = count_mentions(select.base);
  std::set<std::string_view> names;
  for (const Node* node : Nodes(select.with_clause->ctes, select.with_clause->n_ctes)) {
    const PgQuery__CommonTableExpr& table = *node->common_table_expr;
    if (table.ctequery->node_case != PG_QUERY__NODE__NODE_SELECT_STMT)
      throw read_only("a WITH clause that changes data");
    if (table.search_clause != nullptr || table.cycle_clause != nullptr)
      throw not_supported("SEARCH or CYCLE").at(table.location);
    if (!names.insert(table.ctename).second) {
      throw SqlError(sqlstate::duplicate_alias, R"(WITH query name "{}" specified more than once)", table.ctename)
          .at(table.location);
    }
    const size_t by_itself = is_recursive_ ? count_mentions(table.base)[table.ctename] : 0;
    tables_.push_back({&table, mentions[table.ctename] - by_itself});
  }
  for (Table& table : tables_) bind_once(table);
}

void WithClause::bind_once(Table& table) {
  if (table.relation) return;
  table.relation = bind(table);
  completed_.push_back(&table);
}

Relation WithClause::bind(Table& table) {
  const PgQuery__CommonTableExpr& syntax = *table.syntax;
  const PgQuery__SelectStmt& select = *syntax.ctequery->select_stmt;
  const size_t position = std::ranges::find(tables_, &syntax, &Table::syntax) - tables_.begin();
  const size_t visible_before = std::exchange(visible_, is_recursive_ ? tables_.size() : position);
  table.is_being_bound = true;
  const bool may_recurse = is_recursive_ && select.op == PG_QUERY__SET_OPERATION__SETOP_UNION &&
                           count_mentions(select.base).contains(syntax.ctename);
  Relation relation =
      bind_query(binding_, select,
                 may_recurse ? [&](const Binding& inner) { return bind_recursion(inner, table); } : UnionBinder());
  table.is_being_bound = false;
  visible_ = visible_before;
  located(syntax.location, [&] { rename_fields(relation.outputs, column_names(syntax), syntax.ctename); });
  compute(binding_.b, relation.rel, relation.outputs);
  return relation;
}

FromClause WithClause::bind_recursion(const Binding& binding, Table& table) {
  Builder& b = binding.b;
  const PgQuery__CommonTableExpr& syntax = *table.syntax;
  const PgQuery__SelectStmt& select = *syntax.ctequery->select_stmt;
  Relation seed = bind_query(binding, *select.larg);
  located(syntax.location, [&] { rename_fields(seed.outputs, column_names(syntax), syntax.ctename); });
  const ColumnList seed_columns = compute(b, seed.rel, seed.outputs);
  const ColumnList outputs = map_to_vector(seed.outputs, [&](const Field& field) {
    return b.new_column({field.name, field.value.type()});
  });
  const ColumnId shared = b.new_column({syntax.ctename, TypeId::unknown});

  table.last_round = {shared, b.make(Union{{seed.rel}, outputs, {seed_columns}}), {}, outputs};
  table.term_level = binding.outer;
  table.recursive_reads = 0;
  Relation step = bind_query(binding, *select.rarg);
  table.last_round.reset();
  if (table.recursive_reads == 0 || step.outputs.size() != outputs.size()) return combine(b, select, seed, step);
  if (select.n_sort_clause > 0 || select.limit_count != nullptr || select.limit_offset != nullptr) {
    throw not_supported("ORDER BY, LIMIT or OFFSET in a recursive query").at(syntax.location);
  }

  for (size_t i = 0; Field & field : step.outputs) {
    const Type type = seed.outputs[i++].value.type();
    const Type overall = common_type(b.functions(), std::array{type, field.value.type()}, "UNION");
    if (overall.id != type.id || (type.has_modifier() && overall != type)) {
      throw SqlError(sqlstate::datatype_mismatch,
                     R"(recursive query "{}" column {} has type {} in non-recursive term but type {} overall)",
                     syntax.ctename, i, type.to_string(), overall.to_string())
          .with_hint("Cast the output of the non-recursive term to the correct type.")
          .at(syntax.location);
    }
    if (select.all == 0) check_comparable(type);
    field.value = b.cast(field.value, type);
  }
  const ColumnList step_columns = compute(b, step.rel, step.outputs);
  return as_from_clause(
      b, b.make(Recursion{seed.rel, step.rel, shared, seed_columns, step_columns, outputs, select.all == 0}), outputs);
}

std::pair<WithClause*, WithClause::Table*> WithClause::find(const Binding& reader, const std::string& name) {
  for (WithClause* clause = reader.with; clause != nullptr; clause = clause->enclosing_) {
    for (size_t i = 0; i < clause->visible_; ++i) {
      if (clause->tables_[i].syntax->ctename == name) return {clause, &clause->tables_[i]};
    }
  }
  return {};
}

std::optional<Relation> WithClause::read(const Binding& reader, const std::string& name) {
  const auto [clause, table] = find(reader, name);
  if (table == nullptr) return std::nullopt;
  return table->is_being_bound ? clause->read_last_round(reader, *table) : clause->read_table(reader, *table);
}

Relation WithClause::read_last_round(const Binding& reader, Table& table) {
  auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds)
      throw SqlError(sqlstate::invalid_recursion, R"(recursive reference to query "{}" {})", table.syntax->ctename,
                     otherwise);
  };
  require(table.last_round.has_value(), "must be in the second term of a UNION");
  require(++table.recursive_reads == 1, "must not appear more than once");
  for (const Correlation* level = reader.outer; level != table.term_level; level = level->enclosing())
    require(level->is_lateral(), "must not appear within a subquery");
  Builder& b = binding_.b;
  SharedScan scan = *table.last_round;
  scan.outputs = map_to_vector(scan.sources, [&](ColumnId source) { return b.new_column_like(source); });
  FromClause rows = as_from_clause(b, b.make(scan), scan.outputs);
  return {rows.rel, rows.scope.fields};
}

bool WithClause::may_inline(const Binding& reader, const Table& table) const {
  const Dependencies needs = Dependencies::of(table.relation->rel);
  if (needs.is_volatile || table.syntax->ctematerialized == PG_QUERY__CTEMATERIALIZE__CTEMaterializeAlways)
    return false;
  if (!needs.parameters.empty() && reader.outer != binding_.outer) return false;

  if (!needs.shared_rows.empty()) return table.mentions <= 1;
  return table.mentions <= 1 || table.syntax->ctematerialized == PG_QUERY__CTEMATERIALIZE__CTEMaterializeNever ||
         only_filters_a_table(table.relation->rel);
}

Relation WithClause::read_table(const Binding& reader, Table& table) {
  Builder& b = binding_.b;
  bind_once(table);
  const bool is_inlined = may_inline(reader, table);
  // Its columns can stand in only one place.
  if (is_inlined) return table.shared || std::exchange(table.is_spent, true) ? bind(table) : *table.relation;
  if (std::exchange(table.is_spent, false)) table.relation = bind(table);

  if (!table.shared) table.shared = b.new_column({table.syntax->ctename, TypeId::unknown});
  Relation read = *table.relation;
  SharedScan scan{*table.shared,
                  read.rel,
                  {},
                  (columns_of(map_to_vector(read.outputs, &Field::value)) | columns_of(read.order)).list()};
  table.kept = ColumnSet(scan.sources);
  scan.outputs = map_to_vector(scan.sources, [&](ColumnId source) { return b.new_column_like(source); });
  auto own = [&](ColumnId source) {
    return scan.outputs[std::ranges::find(scan.sources, source) - scan.sources.begin()];
  };
  for (Field& field : read.outputs) field.value = b.column(own(*field.value.as_column()));
  for (SortKey& key : read.order) key.column = own(key.column);
  read.rel = b.make(scan);
  return read;
}

Relation WithClause::around(Relation body) {
  Builder& b = binding_.b;
  for (Field& field : body.outputs) {
    if (field.value.has_subquery()) compute(b, body.rel, {&field, 1});
  }
  for (auto table = completed_.rbegin(); table != completed_.rend(); ++table) {
    if ((*table)->shared) body.rel = b.make(With{(*table)->relation->rel, body.rel, *(*table)->shared, (*table)->kept});
  }
  return body;
}

}  // namespace tufa
