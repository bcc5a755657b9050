option(SINTER_INSTALL "Add the rules that install the library" ON)
if(NOT SINTER_INSTALL)
  return()
endif()

install(TARGETS sinter EXPORT sinter)
install(DIRECTORY include/sinter TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sinter)
# Every dependency is private to the shared library, so the exported target is the whole package.
install(EXPORT sinter NAMESPACE sinter:: FILE sinterConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(sinterConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sinterConfigVersion.cmake DESTINATION ${package_dir})

# The pkg-config file finds everything from its own folder, so the prefix can be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE includedir_from_libdir)
configure_file(cmake/sinter.pc.in sinter.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sinter.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A build has one set of CPack settings, and they belong to its top project.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
