tufa_library(adapters
  SOURCES
    adapter.cc brake.cc distribution_builder.cc lister.cc pool.cc query_reader.cc read_channel.cc registry.cc
    row_stream.cc source.cc
    mysql/adapter.cc mysql/address.cc mysql/catalog.cc mysql/client.cc mysql/columns.cc mysql/dialect.cc
    mysql/listing.cc mysql/rows.cc mysql/text_rules.cc mysql/translations.cc mysql/values.cc
    postgres/adapter.cc postgres/catalog.cc postgres/client.cc postgres/dialect.cc postgres/habits.cc
    postgres/listing.cc postgres/rows.cc
    sqlite/adapter.cc sqlite/catalog.cc sqlite/database.cc sqlite/dialect.cc sqlite/listing.cc sqlite/rows.cc
  PUBLIC tufa::conventions
  PRIVATE absl::cleanup absl::strings Boost::headers ${MYSQL_CONNECTOR_LIBRARY} PkgConfig::libpq PkgConfig::sqlite)

tufa_test(plan SOURCES plan_test.cc translations_test.cc LIBRARIES tufa::adapters tufa::sql absl::strings)
