# Designated initialisers leave out fields on purpose, so that one warning is off.
# Another project's compiler may warn of more, which must not stop its build.
set(TUFA_WARNINGS -Wall -Wextra $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror> -Wno-missing-field-initializers)

# tufa_library(NAME SOURCES ... [PUBLIC libraries] [PRIVATE libraries]) makes tufa::NAME.
function(tufa_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(tufa_${name} STATIC ${ARG_SOURCES})
  add_library(tufa::${name} ALIAS tufa_${name})
  set_target_properties(tufa_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(tufa_${name} PUBLIC cxx_std_20)
  target_include_directories(tufa_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/tufa>)
  target_compile_options(tufa_${name} PRIVATE ${TUFA_WARNINGS})
  target_link_libraries(tufa_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# tufa_test(NAME SOURCES ... LIBRARIES ...) makes tests/NAME_test, which the target unit_tests builds.
if(TUFA_TESTS)
  find_package(GTest REQUIRED)
  add_custom_target(unit_tests)
endif()
function(tufa_test name)
  if(NOT TUFA_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test EXCLUDE_FROM_ALL ${ARG_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name}_test PRIVATE ${TUFA_WARNINGS} -O0)
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_dependencies(unit_tests ${name}_test)
endfunction()
