# Compiles every code sample of the README and the docs into one program, and runs each as a test.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(PREPEND pages ${PROJECT_SOURCE_DIR}/README.md)
add_custom_command(OUTPUT extracted BYPRODUCTS samples.cpp samples.cu
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DPAGES=${pages}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${pages} extract.cmake code_blocks.cmake
  COMMENT "Extracting the code samples of the docs" VERBATIM)

add_executable(sinter_samples run_sample.cpp samples.cpp extracted)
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

include(code_blocks.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
function(add_sample_tests language)
  foreach(page IN LISTS pages)
    cmake_path(RELATIVE_PATH page BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    read_code_blocks(${page} ${language} block)
    foreach(line IN LISTS block)
      set(test Sample.${path}:${line})
      add_test(NAME ${test} COMMAND sinter_samples ${path}:${line} ${ARGN})
      set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77
                           ENVIRONMENT SINTER_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
      sinter_test_needs(${test} sinter_samples)
    endforeach()
  endforeach()
endfunction()
add_sample_tests(cpp)
add_sample_tests(cuda --needs-gpu)
