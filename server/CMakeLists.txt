file(READ catalog/pg_catalog.txt PG_CATALOG)
file(READ catalog/information_schema.txt INFORMATION_SCHEMA)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalog/pg_catalog.txt catalog/information_schema.txt)
configure_file(catalog/definitions.h.in generated/server/catalog/definitions.h @ONLY)

tufa_library(engine
  SOURCES
    access/grants.cc access/scram.cc access/users.cc
    catalog/absent_objects.cc catalog/builtin_rows.cc catalog/builtins.cc catalog/definition_text.cc
    catalog/directory.cc catalog/functions.cc catalog/object_functions.cc catalog/privilege_functions.cc
    catalog/relation_rows.cc catalog/row_sink.cc catalog/schema.cc catalog/session_functions.cc catalog/session_rows.cc
    catalog/standard_rows.cc catalog/system_catalog.cc catalog/system_reader.cc catalog/system_tables.cc
    catalog/type_measures.cc
    engine/backends.cc engine/config.cc engine/config_server.cc engine/config_users.cc
    engine/engine.cc engine/plan_cache.cc engine/plan_reuse.cc engine/planned_query.cc
    engine/portal.cc engine/quantities.cc engine/query_run.cc
    engine/result.cc engine/session.cc engine/session_portals.cc engine/session_settings.cc
    engine/setting_definitions.cc engine/settings.cc engine/table_finder.cc engine/temporary_views.cc
    engine/transaction.cc engine/translate.cc
  PUBLIC tufa::adapters tufa::sql
  PRIVATE absl::strings PkgConfig::crypto spdlog::spdlog tomlplusplus::tomlplusplus)
target_include_directories(tufa_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(tufa_engine PUBLIC TUFA_VERSION="${PROJECT_VERSION}")

tufa_library(server
  SOURCES
    allocation_ceiling.cc cli/commands.cc cli/output.cc
    grpc/admin_service.cc grpc/authentication.cc grpc/client.cc grpc/encoding.cc grpc/listener.cc
    grpc/query_service.cc grpc/row_batches.cc
    pgwire/client_socket.cc pgwire/conversation.cc pgwire/copy_out.cc pgwire/listener.cc pgwire/messages.cc
    pgwire/queries.cc pgwire/startup.cc pgwire/tls.cc
  PUBLIC tufa::engine
  PRIVATE tufa::proto absl::strings Boost::headers PkgConfig::ssl PkgConfig::crypto spdlog::spdlog ${GRPC_REFLECTION_LIBRARY})
if(TUFA_SANITIZER STREQUAL "thread")
  set_source_files_properties(pgwire/listener.cc PROPERTIES COMPILE_OPTIONS -Wno-tsan) # Asio has fences.
endif()

add_executable(tufa cli/main.cc)
set_target_properties(tufa PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(tufa PRIVATE ${TUFA_WARNINGS})
target_compile_definitions(tufa PRIVATE $<$<STREQUAL:${TUFA_SANITIZER},address>:TUFA_CHECKS_LEAKS>)
target_link_libraries(tufa PRIVATE tufa::server CLI11::CLI11)

tufa_test(engine SOURCES engine/session_test.cc LIBRARIES tufa::engine)
