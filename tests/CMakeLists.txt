find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.cpp reference/*.cpp *_test.cpp)
if(NOT SINTER_HAS_CUDA)
  file(GLOB need_toolkit backend/cuda/toolkit/*.cpp)
  list(REMOVE_ITEM sources ${need_toolkit})
endif()
add_executable(sinter_tests ${sources})
if(SINTER_HAS_CUDA)
  target_link_libraries(sinter_tests PRIVATE CUDA::cudart_static)
endif()
target_link_libraries(sinter_tests PRIVATE sinter_objects fmt::fmt GTest::gmock)
target_precompile_headers(sinter_tests PRIVATE <gmock/gmock.h> <fmt/format.h> <sinter/sinter.hpp>)
target_compile_definitions(sinter_tests PRIVATE SINTER_HAS_CUDA=$<BOOL:${SINTER_HAS_CUDA}>)
# Tests compile far faster unoptimised, and their loops must round as the library's do.
target_compile_options(sinter_tests PRIVATE -O0 -ffp-contract=off)
gtest_discover_tests(sinter_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT SINTER_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_subdirectory(docs)
add_subdirectory(emulator)
add_subdirectory(fuzz)
add_subdirectory(package)
add_subdirectory(programs)
add_subdirectory(random)
