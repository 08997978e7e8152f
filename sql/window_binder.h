#pragma once

#include "sql/expression_binder.h"

namespace tufa {

/// Binds a call that has OVER, and adds it to the pending windows.
class WindowBinder {
 public:
  explicit WindowBinder(const ExpressionBinder& clause);

  Expr bind(const std::string& name, const PgQuery__FuncCall& call);

 private:
  /// A definition, with the parts that it takes from a named one.
  struct Definition {
    Nodes partition;
    Nodes order;
    const PgQuery__WindowDef* frame;
  };

  static Definition resolve(const PgQuery__WindowDef& window, Nodes known);
  static Definition find(std::string_view name, Nodes known);
  ColumnId input(Expr value);
  Frame bind_frame(const PgQuery__WindowDef& syntax, const Ordering& order, const std::vector<Expr>& sort_values);
  Expr bind_offset(const Node& node);

  Builder& b_;
  PendingCalls& calls_;
  ExpressionBinder binder_;
};

/// Puts the pending windows above `rel`, whose rows should be taken in `order` where a window leaves that open.
void apply_windows(Builder& b, Rel& rel, Ordering order, const PendingCalls& calls);

}  // namespace tufa
