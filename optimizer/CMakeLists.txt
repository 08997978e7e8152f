tufa_library(optimizer
  SOURCES
    explain.cc optimizer.cc
    algebra/builder.cc algebra/columns.cc algebra/expr.cc algebra/expr_builder.cc algebra/operators.cc
    algebra/traits.cc
    hep/hep.cc
    metadata/metadata.cc
    rules/filter_rules.cc rules/join_rules.cc rules/limit_rules.cc rules/simplify.cc rules/simplify_rules.cc
    rules/union_rules.cc
    volcano/memo.cc volcano/search.cc
  PUBLIC tufa::core absl::inlined_vector)

tufa_test(optimizer SOURCES volcano/memo_test.cc LIBRARIES tufa::optimizer)
