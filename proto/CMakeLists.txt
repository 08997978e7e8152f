# The health service is gRPC's own. Its messages are compiled in only so that reflection can describe them.
set(generated "")
foreach(proto tufa/v1/admin tufa/v1/query grpc/health/v1/health)
  set(outputs ${proto}.pb.cc)
  set(options --cpp_out=.)
  set(input ${GRPC_PROTO_DIR}/${proto}.proto)
  if(proto MATCHES "^tufa/")
    list(APPEND outputs ${proto}.grpc.pb.cc)
    list(APPEND options --grpc_out=. --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
    set(input ${CMAKE_CURRENT_SOURCE_DIR}/${proto}.proto)
  endif()
  list(TRANSFORM outputs REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${outputs} ${headers}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} -I ${GRPC_PROTO_DIR} ${options} ${input}
    DEPENDS ${input})
  list(APPEND generated ${outputs})
endforeach()

add_library(tufa_proto STATIC ${generated})
add_library(tufa::proto ALIAS tufa_proto)
target_include_directories(tufa_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tufa_proto PUBLIC protobuf::libprotobuf PkgConfig::grpc)
