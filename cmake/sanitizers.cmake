# Each sanitizer needs a build folder of its own. Use Clang for address, which also builds the fuzzers, and GCC for
# thread: Clang's runtime for that has an operator new which ours cannot replace.
set(TUFA_SANITIZER "" CACHE STRING "address (with undefined behaviour) or thread")

if(TUFA_SANITIZER STREQUAL "address")
  set(sanitizer_flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function -fno-sanitize-recover=all)
  # An index past a vector's size but within its capacity is memory that the sanitizer allows.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(TUFA_SANITIZER STREQUAL "thread")
  set(sanitizer_flags -fsanitize=thread)
elseif(TUFA_SANITIZER)
  message(FATAL_ERROR "TUFA_SANITIZER must be address or thread, not ${TUFA_SANITIZER}")
endif()

if(TUFA_SANITIZER)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
  add_compile_options(${sanitizer_flags})
  add_link_options(${sanitizer_flags})
endif()
