include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sinter)
install(TARGETS sinter EXPORT sinter)
install(DIRECTORY include/sinter TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# Every dependency is private to the shared library, so the exported target is the whole package.
install(EXPORT sinter NAMESPACE sinter:: FILE sinterConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(sinterConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/sinterConfigVersion.cmake DESTINATION ${package_dir})
