tufa_library(sql
  SOURCES
    binder.cc builtin_names.cc column_names.cc expression_binder.cc from_binder.cc grouping.cc parse_tree.cc
    scope.cc select_binder.cc statement.cc type_binder.cc
  PUBLIC tufa::optimizer
  PRIVATE absl::cleanup absl::strings ${PG_QUERY_LIBRARY})
