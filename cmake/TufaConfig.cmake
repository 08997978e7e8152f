# For find_package(Tufa). The libraries are static, so whoever links them needs what they were built with.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/TufaTargets.cmake)
