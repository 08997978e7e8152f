tufa_library(conventions
  SOURCES
    constant_condition.cc source_convention.cc table_access.cc table_convention.cc
    cluster/cluster_convention.cc cluster/engine.cc cluster/jdbc_reads.cc cluster/partitioning.cc
    enumerable/aggregates.cc enumerable/box_tree.cc enumerable/converter.cc
    enumerable/dense_keys.cc enumerable/enumerable.cc
    enumerable/evaluator.cc enumerable/execution.cc enumerable/expansions.cc enumerable/filter.cc
    enumerable/hash_grouping.cc enumerable/hash_join_stream.cc enumerable/hash_parts.cc enumerable/held_rows.cc
    enumerable/join_streams.cc enumerable/joins.cc enumerable/key_filters.cc enumerable/key_table.cc
    enumerable/limit.cc enumerable/merged_rows.cc
    enumerable/parallel_grouping.cc enumerable/prefix_sort.cc enumerable/project.cc enumerable/row_buffer.cc
    enumerable/row_order.cc enumerable/rtree_join_stream.cc
    enumerable/running_calls.cc enumerable/shared_rows.cc enumerable/shipped_keys.cc
    enumerable/sorter.cc enumerable/sorts.cc enumerable/spool.cc enumerable/subquery_runner.cc enumerable/unions.cc
    enumerable/values.cc enumerable/window.cc enumerable/window_aggregates.cc enumerable/window_frames.cc
    enumerable/window_functions.cc enumerable/window_rows.cc
    remote/dialect.cc remote/digits.cc remote/group_lookups.cc remote/key_batches.cc remote/native_text.cc
    remote/obstacles.cc
    remote/plain_names.cc remote/pushable.cc remote/select_writer.cc remote/select_writer_inputs.cc remote/shipments.cc
    remote/sql_convention.cc remote/translation.cc remote/translator.cc remote/translator_calls.cc
    streams/holdback.cc streams/session_aggregate.cc streams/stream_state.cc streams/streams.cc
    streams/windowed_aggregate.cc
  PUBLIC tufa::optimizer
  PRIVATE Boost::headers)

tufa_test(conventions SOURCES enumerable/key_table_test.cc LIBRARIES tufa::conventions)
