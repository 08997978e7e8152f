# The components are `libraries` and `program`. package.cmake adds `service`, which only the .deb has.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tufa)
write_basic_package_version_file(TufaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS tufa_core tufa_optimizer tufa_sql tufa_conventions tufa_adapters tufa_engine EXPORT Tufa)
if(TUFA_SPARK)
  install(TARGETS tufa_spark_protocol EXPORT Tufa)
endif()
install(DIRECTORY core optimizer sql conventions adapters DESTINATION include/tufa
  FILES_MATCHING PATTERN "*.h" PATTERN plans EXCLUDE)
install(DIRECTORY server/access server/catalog server/engine server/monitor server/views
  DESTINATION include/tufa/server FILES_MATCHING PATTERN "*.h")
install(EXPORT Tufa NAMESPACE tufa:: FILE TufaTargets.cmake DESTINATION ${package_folder})
configure_file(cmake/TufaConfig.cmake.in TufaConfig.cmake @ONLY)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/TufaConfig.cmake ${PROJECT_BINARY_DIR}/TufaConfigVersion.cmake
  DESTINATION ${package_folder})

if(TUFA_PROGRAM)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
  file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/tufa.1.gz PATHS ${PROJECT_SOURCE_DIR}/docs/tufa.1
    FORMAT raw COMPRESSION GZip COMPRESSION_LEVEL 9)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/tufa.1)
  install(TARGETS tufa)
  install(FILES ${PROJECT_BINARY_DIR}/tufa.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(DIRECTORY proto/tufa DESTINATION share/tufa/proto)
  install(DIRECTORY docs/ DESTINATION share/doc/tufa FILES_MATCHING PATTERN "*.md" PATTERN "*.svg")
  install(FILES deploy/debian/copyright DESTINATION share/doc/tufa)
endif()
