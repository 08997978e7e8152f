find_program(FLATC flatc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(here ${generated}/adapters/spark)
file(MAKE_DIRECTORY ${here})
add_custom_command(
  OUTPUT ${here}/connect.pb.cc ${here}/connect.pb.h ${here}/connect.grpc.pb.cc ${here}/connect.grpc.pb.h
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${generated} --grpc_out=${generated}
    --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${CMAKE_CURRENT_SOURCE_DIR}/connect.proto
  DEPENDS connect.proto)
add_custom_command(
  OUTPUT ${here}/arrow_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums -o ${here} ${CMAKE_CURRENT_SOURCE_DIR}/arrow.fbs
  DEPENDS arrow.fbs)

add_library(tufa_spark_protocol STATIC ${here}/connect.pb.cc ${here}/connect.grpc.pb.cc ${here}/arrow_generated.h)
set_target_properties(tufa_spark_protocol PROPERTIES EXPORT_NAME spark_protocol)
target_include_directories(tufa_spark_protocol SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(tufa_spark_protocol PUBLIC protobuf::libprotobuf PkgConfig::grpc)

target_sources(tufa_adapters PRIVATE adapter.cc arrow_reader.cc arrow_writer.cc catalog.cc client.cc rows.cc settings.cc)
target_link_libraries(tufa_adapters PRIVATE tufa_spark_protocol)
set_source_files_properties(../registry.cc TARGET_DIRECTORY tufa_adapters PROPERTIES COMPILE_DEFINITIONS TUFA_SPARK)
