tufa_library(optimizer
  SOURCES
    explain.cc optimizer.cc
    algebra/builder.cc algebra/columns.cc algebra/conditions.cc algebra/expr.cc algebra/expr_builder.cc
    algebra/operators.cc algebra/subquery.cc algebra/traits.cc
    hep/hep.cc
    metadata/constraints.cc metadata/distribution.cc metadata/estimates.cc metadata/metadata.cc
    rules/decorrelate.cc rules/empty_input_rules.cc rules/filter_rules.cc rules/inference_rules.cc rules/join_graph.cc
    rules/join_order_rules.cc  rules/limit_rules.cc rules/outer_join_rules.cc
    rules/partial_aggregate_rules.cc rules/redundancy_rules.cc
    rules/simplify.cc rules/simplify_rules.cc rules/spatial_rules.cc rules/subquery_rules.cc rules/union_rules.cc
    streams/conversion.cc streams/monotonicity.cc streams/operators.cc
    views/answer.cc views/block.cc views/choice.cc views/cover.cc views/definition.cc views/equal_subtrees.cc
    views/facts.cc views/optional_joins.cc views/pairing.cc views/renaming.cc views/rewritings.cc views/roll_up.cc
    views/stored_values.cc views/tiles.cc
    volcano/iterative.cc volcano/memo.cc volcano/search_space.cc volcano/top_down.cc
  PUBLIC tufa::core absl::inlined_vector)

tufa_test(optimizer SOURCES rules/join_graph_test.cc views/tiles_test.cc volcano/memo_test.cc LIBRARIES tufa::optimizer)
