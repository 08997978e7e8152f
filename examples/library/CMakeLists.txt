cmake_minimum_required(VERSION 3.25)
project(TufaExample LANGUAGES CXX C)

find_package(Tufa REQUIRED)
add_executable(example main.cc)
target_link_libraries(example PRIVATE tufa::engine)
