cmake_minimum_required(VERSION 3.25)
project(TufaExample LANGUAGES CXX)

set(TUFA_GIT "" CACHE STRING "A git URL to build Tufa from. Without one, it must be installed")
if(TUFA_GIT)
  include(FetchContent)
  FetchContent_Declare(Tufa GIT_REPOSITORY ${TUFA_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Tufa)
else()
  find_package(Tufa 0.1 REQUIRED)
endif()

add_executable(example main.cc)
target_link_libraries(example PRIVATE tufa::engine)
