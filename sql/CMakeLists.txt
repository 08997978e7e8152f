tufa_library(sql
  SOURCES
    binder.cc builtin_names.cc call_binder.cc column_names.cc composite_binder.cc copy_statement.cc expression_binder.cc
    from_binder.cc from_function.cc grouping.cc name_binder.cc operator_binder.cc parse_tree.cc scope.cc
    script.cc select_binder.cc statement.cc subquery_binder.cc type_binder.cc vocabulary.cc window_binder.cc
    with_clause.cc
  PUBLIC tufa::optimizer
  PRIVATE absl::cleanup absl::strings ${PG_QUERY_LIBRARY})
