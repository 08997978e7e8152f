#pragma once

#include "conventions/remote/sql_writer.h"

namespace tufa {

/// The clauses of one SELECT, but for its list of columns.
struct Select {
  std::string from;
  std::vector<std::string> where;
  std::optional<std::string> group_by;  // Set, though maybe empty, if it aggregates.
  std::vector<std::string> having;
  std::string order_by;
  std::string limit;
  bool is_join = false;
  bool computes = false;
  ColumnSet lone_calls;  // Of an aggregate with no keys, which gives its one row only if the list of columns has one.

  /// Conditions that, together, pass just its rows. A source tests conditions in any order, so one that can fail is put
  /// in a CASE behind these.
  std::vector<std::string> guards;
  bool can_guard = true;  // Not after a join that is not inner.

  bool is_closed() const { return group_by || !limit.empty(); }
  std::string text(const std::string& items) const;
};

/// Adds a plan's operators to a SELECT from the scans up, and starts a new one around it where SQL's order of clauses
/// would change the meaning.
class SelectWriter {
 public:
  SelectWriter(const Translator& translator, Rel plan, const Filling* filling);
  SelectWriter(const SelectWriter&) = delete;
  SelectWriter& operator=(const SelectWriter&) = delete;

  std::string statement(Rel plan, const ColumnList& outputs, std::span<const std::string> names);

 private:
  Select write(Rel rel);
  Select write_for(Rel rel, const ColumnSet& selected);

  // Operators that start a SELECT, in select_writer_inputs.cc.
  Select write_scan(const Scan& scan);
  Select write_values(const Values& values);
  Select write_shipment(const Shipment& shipment);
  Select write_import(const Import& import);
  Select write_rows(const std::vector<std::vector<std::string>>& rows, const ColumnList& outputs);
  Select write_union(const Union& all);
  std::string write_branch(Rel input, const ColumnList& sources, const ColumnList& outputs, bool is_recursive);
  Select write_join(const Join& both);
  Select write_full_join_as_union(const Join& both);
  Select write_join_input(const Join& both, Rel input, bool is_padded);
  Select write_with(const With& with);
  Select write_shared_scan(const SharedScan& scan);
  Select write_recursion(const Recursion& recursion);
  std::string write_subquery(const Subquery& query, std::span<const Operand> args);

  // Those that add to one.
  void add_filter(Select& select, const Filter& filter);
  void add_key_filter(Select& select, const KeyFilter& filter);
  void add_project(Select& select, const Project& project);
  void add_aggregate(Select& select, const Aggregate& group);
  void add_grouping_sets(Select& select, const GroupingSets& group);
  void add_window(Select& select, const Window& window);
  void add_limit(Select& select, const Limit& limit);

  bool may_fail(Expr expr) const { return translator_.may_fail(expr) || expr.columns().intersects(raising_); }
  Translator::Condition guarded(Expr condition, std::vector<std::string>& guards);
  std::string order_by(Ordering order) const;
  Select nest(Select inner, ColumnSet outputs);
  Select from_subquery(const std::string& sql, const ColumnList& outputs);
  std::string aliased(ColumnId id) { return translator_.text_of(id) + " AS " + alias_of(id); }
  std::string item(ColumnId id) const;
  std::string spell(const std::string& name) const;
  std::string new_table_alias();
  std::string alias_of(ColumnId id);

  Translator translator_;
  const Dialect& dialect_;
  const Columns& columns_;
  const Filling* filling_;
  const std::vector<TablePtr> tables_;
  const std::vector<const Import*> imports_;
  const bool qualifies_;  // Whether columns have their tables' aliases.
  /// Whether each derived table gets a limit, which keeps the source from moving a condition that can fail into it.
  const bool fences_;
  std::vector<const KeyFilter*> correlated_;
  int table_aliases_ = 0;
  std::map<ColumnId, size_t> alias_numbers_;  // In the order of first use, so that like plans have the same text.
  // Of the computed columns whose text is still an expression:
  ColumnSet raising_;
  ColumnSet constants_;
};

}  // namespace tufa
