tufa_library(adapters
  SOURCES
    adapter.cc brake.cc distribution_builder.cc host_list.cc http_client.cc
    lister.cc loan.cc option.cc pool.cc query_reader.cc random_id.cc read_channel.cc registry.cc row_stream.cc source.cc
    url.cc
    cassandra/adapter.cc cassandra/catalog.cc cassandra/client.cc cassandra/convention.cc cassandra/line.cc
    cassandra/literals.cc cassandra/primary_key.cc cassandra/restrictions.cc cassandra/rows.cc cassandra/types.cc
    cassandra/values.cc
    files/adapter.cc files/csv_records.cc files/csv_scanner.cc files/csv_shape.cc files/dates.cc files/decoder.cc
    files/encoding.cc files/file_bytes.cc files/folder.cc files/guess.cc files/json_records.cc files/layout.cc
    files/numbers.cc files/rows.cc files/settings.cc files/stored_file.cc files/text_window.cc
    kafka/adapter.cc kafka/client.cc kafka/convention.cc kafka/decoder.cc kafka/lookout.cc kafka/rows.cc
    kafka/settings.cc kafka/spans.cc kafka/subscription.cc
    mysql/adapter.cc mysql/address.cc mysql/catalog.cc mysql/client.cc mysql/columns.cc mysql/dialect.cc
    mysql/jdbc.cc mysql/listing.cc mysql/rows.cc mysql/spatial.cc
    mysql/text_rules.cc mysql/translations.cc mysql/values.cc
    opensearch/adapter.cc opensearch/catalog.cc opensearch/client.cc opensearch/convention.cc opensearch/documents.cc
    opensearch/groups.cc opensearch/mapping.cc opensearch/query.cc opensearch/search.cc opensearch/values.cc
    postgres/adapter.cc postgres/catalog.cc postgres/client.cc postgres/dialect.cc postgres/habits.cc
    postgres/jdbc.cc postgres/listing.cc postgres/rows.cc
    spark/dialect.cc
    splunk/adapter.cc splunk/client.cc splunk/convention.cc splunk/rows.cc splunk/search.cc splunk/settings.cc
    sqlite/adapter.cc sqlite/catalog.cc sqlite/database.cc sqlite/dialect.cc sqlite/listing.cc sqlite/rows.cc
  PUBLIC tufa::conventions
  PRIVATE
    tufa::sql absl::cleanup absl::flat_hash_map absl::strings absl::time Boost::headers ${MYSQL_CONNECTOR_LIBRARY}
    PkgConfig::crypto
    PkgConfig::curl PkgConfig::libpq PkgConfig::rdkafka PkgConfig::sqlite PkgConfig::ssl PkgConfig::zlib)
if(TUFA_SPARK)
  add_subdirectory(spark)
endif()

tufa_test(plan SOURCES plan_test.cc translations_test.cc LIBRARIES tufa::adapters tufa::sql absl::strings)

if(TUFA_SANITIZER STREQUAL "thread")
  # Asio has fences.
  set_source_files_properties(cassandra/line.cc PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
