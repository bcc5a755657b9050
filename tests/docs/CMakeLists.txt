# Compiles every code sample of the README and the docs into one program, and runs each as a test.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(PREPEND pages ${PROJECT_SOURCE_DIR}/README.md)
add_custom_command(OUTPUT tests.cmake BYPRODUCTS samples.cpp samples.cu
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DPAGES=${pages}"
          -DPROGRAM=$<TARGET_FILE_DIR:sinter_samples>/sinter_samples
          -DCACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache
          -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${pages} extract.cmake code_blocks.cmake
  COMMENT "Extracting the code samples of the docs" VERBATIM)

add_executable(sinter_samples run_sample.cpp samples.cpp tests.cmake)
target_include_directories(sinter_samples PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sinter_samples PRIVATE sinter fmt::fmt)
# A sample often names a result only to show what it is. nvcc has numbers for the same two warnings.
set(lenient -Wno-unused-variable -Wno-unused-but-set-variable -Werror=return-type)
target_compile_options(sinter_samples PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0;${lenient}>"
  $<$<COMPILE_LANGUAGE:CUDA>:--diag-suppress=177,550>)

if(SINTER_HAS_CUDA)
  target_sources(sinter_samples PRIVATE samples.cu)
  target_link_libraries(sinter_samples PRIVATE CUDA::cudart_static)
  set_target_properties(sinter_samples PROPERTIES CUDA_ARCHITECTURES 75 CUDA_STANDARD 20)
endif()

# Which tests there are is known only after the build, and until then this one fails in their place.
file(CONFIGURE OUTPUT include_tests.cmake CONTENT [[
include("@CMAKE_CURRENT_BINARY_DIR@/tests.cmake" OPTIONAL RESULT_VARIABLE extracted)
if(NOT extracted)
  add_test(sinter_samples_NOT_BUILT sinter_samples_NOT_BUILT)
endif()
]] @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/include_tests.cmake)
