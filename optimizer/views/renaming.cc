#include "optimizer/views/renaming.h"

#include "core/lists.h"

namespace tufa {
namespace {

class Renaming {
 public:
  Renaming(Builder& b, Rel subtree, const Answer& answer) : b_(b), subtree_(subtree), replacement_(answer.rel) {
    std::vector<Assignment> computed;
    ColumnSet taken;
    for (const auto& [column, value] : answer.values) {
      if (value.as_column() == column) continue;
      ColumnId other = column;
      const bool is_taken = taken.intersects(value.columns()) || subtree.columns().intersects(value.columns());
      if (value.as_column() && value.type() == b.columns()[column].type && !is_taken) {
        taken.add(other = *value.as_column());
      } else {
        if (b.columns()[column].origin != nullptr) other = b.new_column_like(column);
        computed.push_back({other, value});
      }
      if (other != column) names_.push_back({column, b.column(other)});
    }
    replacement_ = b.project(replacement_, std::move(computed));
  }

  Rel applied_to(Rel rel) const {
    if (rel == subtree_) return replacement_;
    rel = b_.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel input) { return applied_to(input); }));
    rel = b_.with_subqueries(rel, [&](Subquery inner) {
      if (!inner.inside.shared_rows.empty()) inner.rel = applied_to(inner.rel);
      return inner;
    });
    rel = b_.with_exprs(rel, [&](Expr expr) { return b_.substitute(expr, names_); });
    return renamed_as_one_of<Project, Aggregate, GroupingSets, Union, With, SharedScan, Recursion, Window, Limit>(rel);
  }

  void rename(ColumnId& column) const { column = *b_.substitute(b_.column(column), names_).as_column(); }
  void rename(SortKey& key) const { rename(key.column); }
  void rename(std::optional<ColumnId>& column) const {
    if (column) rename(*column);
  }
  void rename(ColumnSet& columns) const {
    ColumnList list = columns.list();
    rename(list);
    columns = ColumnSet(list);
  }
  template <class Item>
  void rename(std::vector<Item>& items) const {
    for (Item& item : items) rename(item);
  }

 private:
  template <class... Parts>
  void rename_all(Parts&... parts) const {
    (rename(parts), ...);
  }

  // The columns that an operator names outside its expressions.
  void rename(Project& project) const { rename(project.passed); }
  void rename(Aggregate& group) const { rename(group.keys); }
  void rename(GroupingSets& group) const { rename_all(group.keys, group.sets); }
  void rename(Union& all) const { rename(all.sources); }
  void rename(With& with) const { rename(with.kept); }
  void rename(Recursion& recursion) const { rename_all(recursion.left_sources, recursion.right_sources); }
  void rename(Window& window) const { rename_all(window.partition, window.order, window.ties, window.calls); }
  void rename(WindowCall& call) const {
    rename_all(call.args, call.filter, call.frame.key, call.frame.start.value, call.frame.end.value);
  }
  void rename(Limit& limit) const { rename(limit.order); }
  void rename(SharedScan& scan) const {
    std::vector<Assignment> copies;
    for (ColumnId& source : scan.sources) {
      const Expr before = b_.column(source);
      rename(source);
      if (before.as_column() != source) copies.push_back({source, before});
    }
    scan.like = b_.project(scan.like, std::move(copies));
  }

  template <class Op, class... Others>
  Rel renamed_as_one_of(Rel rel) const {
    if (const Op* found = rel.as<Op>()) {
      Op op = *found;
      rename(op);
      return b_.make(std::move(op));
    }
    if constexpr (sizeof...(Others) > 0) return renamed_as_one_of<Others...>(rel);
    return rel;
  }

  Builder& b_;
  Rel subtree_;
  Rel replacement_;
  std::vector<Assignment> names_;
};

}  // namespace

Query with_answer(Builder& b, Query query, Rel subtree, const Answer& answer) {
  const Renaming renaming(b, subtree, answer);
  query.rel = renaming.applied_to(query.rel);
  renaming.rename(query.outputs);
  renaming.rename(query.order);
  return query;
}

}  // namespace tufa
