cmake_minimum_required(VERSION 3.25)
project(Tufa VERSION 0.1.0 LANGUAGES CXX C)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
endif()
# Assertions stay on: a broken invariant must not become a wrong answer.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# A project that takes Tufa in, as with FetchContent, gets only the libraries unless it asks for more.
option(TUFA_PROGRAM "Build the program tufa, which needs gRPC" ${PROJECT_IS_TOP_LEVEL})
option(TUFA_SPARK "Build the Spark adapter, which needs gRPC too" ${TUFA_PROGRAM})
option(TUFA_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
if(TUFA_PROGRAM)
  include(cmake/program_dependencies.cmake)
endif()
include(cmake/sanitizers.cmake)
include(cmake/targets.cmake)

# Each folder depends only on those above it.
add_subdirectory(core)
add_subdirectory(optimizer)
add_subdirectory(sql)
add_subdirectory(conventions)
add_subdirectory(adapters)
if(TUFA_PROGRAM)
  add_subdirectory(proto)
endif()
add_subdirectory(server)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
include(cmake/install.cmake)
if(NOT TUFA_PROGRAM)
  return()
endif()
include(cmake/package.cmake)
add_subdirectory(fuzz)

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
