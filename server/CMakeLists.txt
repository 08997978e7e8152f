file(READ catalog/pg_catalog.txt PG_CATALOG)
file(READ catalog/information_schema.txt INFORMATION_SCHEMA)
file(READ catalog/tufa.txt GATEWAY_SCHEMA)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  catalog/pg_catalog.txt catalog/information_schema.txt catalog/tufa.txt)
configure_file(catalog/definitions.h.in generated/server/catalog/definitions.h @ONLY)

tufa_library(engine
  SOURCES
    access/grants.cc access/scram.cc access/users.cc
    catalog/absent_objects.cc catalog/builtin_rows.cc catalog/builtins.cc catalog/definition_text.cc
    catalog/directory.cc catalog/functions.cc catalog/gateway_rows.cc catalog/object_functions.cc
    catalog/privilege_functions.cc catalog/relation_rows.cc catalog/row_sink.cc catalog/schema.cc
    catalog/session_functions.cc catalog/session_rows.cc catalog/standard_rows.cc catalog/system_catalog.cc
    catalog/system_reader.cc catalog/system_tables.cc catalog/type_measures.cc
    engine/backends.cc engine/clusters.cc engine/config.cc engine/config_changes.cc engine/config_materialized.cc
    engine/config_server.cc engine/config_users.cc engine/engine.cc engine/plan_cache.cc engine/plan_reuse.cc
    engine/planned_query.cc engine/portal.cc engine/query_run.cc
    engine/result.cc engine/session.cc engine/session_portals.cc engine/session_settings.cc
    engine/setting_definitions.cc engine/settings.cc engine/setup.cc engine/stream_intake.cc engine/stream_run.cc
    engine/table_finder.cc engine/temporary_views.cc
    engine/transaction.cc engine/translate.cc
    monitor/log.cc monitor/query_history.cc monitor/source_status.cc
    views/filling.cc views/lattice.cc views/materialized_view.cc views/outside_table.cc views/refresh_session.cc
    views/refresher.cc views/view_offers.cc
  PUBLIC tufa::adapters tufa::sql
  PRIVATE absl::cleanup absl::strings PkgConfig::crypto spdlog::spdlog tomlplusplus::tomlplusplus)
target_include_directories(tufa_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(tufa_engine PUBLIC TUFA_VERSION="${PROJECT_VERSION}")

tufa_test(engine SOURCES engine/session_test.cc LIBRARIES tufa::engine)

if(NOT TUFA_PROGRAM)
  return()
endif()

tufa_library(server
  SOURCES
    allocation_ceiling.cc daemon.cc
    cli/check.cc cli/commands.cc cli/console.cc cli/line_editor.cc cli/options.cc cli/output.cc cli/query.cc
    cli/runner.cc
    grpc/admin_client.cc grpc/admin_service.cc grpc/authentication.cc grpc/client.cc grpc/credentials.cc
    grpc/encoding.cc grpc/listener.cc grpc/query_service.cc grpc/row_batches.cc
    http/listener.cc http/metrics.cc
    pgwire/client_socket.cc pgwire/conversation.cc pgwire/copy_out.cc pgwire/listener.cc pgwire/messages.cc
    pgwire/queries.cc pgwire/startup.cc pgwire/tls.cc
  PUBLIC tufa::engine
  PRIVATE
    tufa::proto absl::cleanup absl::strings Boost::headers PkgConfig::edit PkgConfig::prometheus PkgConfig::ssl
    PkgConfig::crypto ${GRPC_REFLECTION_LIBRARY})
if(TUFA_SANITIZER STREQUAL "thread")
  # Asio has fences.
  set_source_files_properties(http/listener.cc pgwire/listener.cc PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()

add_executable(tufa cli/main.cc)
set_target_properties(tufa PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(tufa PRIVATE ${TUFA_WARNINGS})
target_compile_definitions(tufa PRIVATE $<$<STREQUAL:${TUFA_SANITIZER},address>:TUFA_CHECKS_LEAKS>)
target_link_libraries(tufa PRIVATE tufa::server CLI11::CLI11)
