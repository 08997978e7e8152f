cmake_minimum_required(VERSION 3.25)
project(Tufa VERSION 0.1.0 LANGUAGES CXX C)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions stay on: a broken invariant must not become a wrong answer.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

include(cmake/dependencies.cmake)
include(cmake/sanitizers.cmake)
include(cmake/targets.cmake)

# Each folder depends only on those above it.
add_subdirectory(core)
add_subdirectory(optimizer)
add_subdirectory(sql)
add_subdirectory(conventions)
add_subdirectory(adapters)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(fuzz)

include(cmake/install.cmake)

add_executable(in_memory EXCLUDE_FROM_ALL benchmarks/in_memory.cc)
target_compile_options(in_memory PRIVATE ${TUFA_WARNINGS})
target_link_libraries(in_memory PRIVATE tufa::server)

# Built here only so that lint sees them. The tests build them as a user would.
add_executable(library_example EXCLUDE_FROM_ALL examples/library/main.cc)
target_compile_options(library_example PRIVATE ${TUFA_WARNINGS})
target_link_libraries(library_example PRIVATE tufa::engine)
add_executable(grpc_example EXCLUDE_FROM_ALL examples/grpc/client.cc)
target_compile_options(grpc_example PRIVATE ${TUFA_WARNINGS})
target_link_libraries(grpc_example PRIVATE tufa::proto)
