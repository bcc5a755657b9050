# Each way to use Sinter from another project, tried as docs/building.md describes it.
include(ProcessorCount)
ProcessorCount(cores)
find_package(Git QUIET)
find_package(PkgConfig QUIET)

configure_file(settings.cmake.in settings.cmake @ONLY)

function(add_package_test name script)
  add_test(NAME Package.${name}
    COMMAND ${CMAKE_COMMAND} -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
            -DLIBRARY=$<TARGET_FILE:sinter> -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set_tests_properties(Package.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: " ${ARGN})
endfunction()

add_package_test(IsVersionedAndExportsOnlyThePublicApi exports)
if(SINTER_INSTALL)
  add_package_test(ServesFindPackageFromAMovedPrefix moved_prefix)
  add_package_test(ServesPkgConfigFromAMovedPrefix pkg_config)
endif()
if(SINTER_INSTALL AND PROJECT_IS_TOP_LEVEL)
  add_package_test(ServesFindPackageFromAnArchive archive)
endif()
add_package_test(BuildsByFetchContentWithoutTheToolkit fetch_without_toolkit PROCESSORS ${cores})
add_package_test(ConfiguresByFetchContentWithTheToolkit fetch_with_toolkit)
