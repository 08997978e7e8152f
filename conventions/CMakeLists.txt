tufa_library(conventions
  SOURCES
    source_convention.cc
    enumerable/aggregates.cc enumerable/converter.cc enumerable/enumerable.cc enumerable/evaluator.cc
    enumerable/execution.cc enumerable/filter.cc enumerable/join_streams.cc enumerable/joins.cc enumerable/key_table.cc
    enumerable/limit.cc enumerable/project.cc enumerable/row_buffer.cc enumerable/row_order.cc
    enumerable/running_calls.cc enumerable/sorts.cc
    enumerable/unions.cc enumerable/values.cc
    remote/dialect.cc remote/plain_names.cc remote/sql_convention.cc remote/sql_writer.cc remote/translation.cc
    remote/translator.cc
  PUBLIC tufa::optimizer)

tufa_test(conventions SOURCES enumerable/key_table_test.cc LIBRARIES tufa::conventions)
