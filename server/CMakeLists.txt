tufa_library(engine
  SOURCES
    engine/config.cc engine/engine.cc engine/quantities.cc engine/query_run.cc engine/result.cc engine/session.cc
    engine/settings.cc engine/table_finder.cc engine/temporary_views.cc engine/translate.cc
  PUBLIC tufa::adapters tufa::sql
  PRIVATE absl::strings spdlog::spdlog tomlplusplus::tomlplusplus)
target_compile_definitions(tufa_engine PUBLIC TUFA_VERSION="${PROJECT_VERSION}")

tufa_library(server
  SOURCES
    cli/commands.cc cli/output.cc
    grpc/admin_service.cc grpc/client.cc grpc/encoding.cc grpc/listener.cc grpc/query_service.cc
    pgwire/conversation.cc pgwire/listener.cc pgwire/messages.cc
  PUBLIC tufa::engine
  PRIVATE tufa::proto Boost::headers spdlog::spdlog ${GRPC_REFLECTION_LIBRARY})

add_executable(tufa cli/main.cc)
set_target_properties(tufa PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(tufa PRIVATE ${TUFA_WARNINGS})
target_link_libraries(tufa PRIVATE tufa::server CLI11::CLI11)

tufa_test(engine SOURCES engine/session_test.cc LIBRARIES tufa::engine)
