# The only test that compiles the library again. With no build type that is unoptimised, and quick.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)
skip_without(GIT git)

set(consumer ${KEPT_DIR}/without_toolkit)
configure_fetching_consumer(${consumer} -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON)
read_compile_commands(${consumer} sources)
list(FILTER sources INCLUDE REGEX "\\.cu$")
expect_none("CUDA to compile" ${sources})

if(NOT DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  set(ENV{CMAKE_BUILD_PARALLEL_LEVEL} ${CORES})
endif()
run(${CMAKE_COMMAND} --build ${consumer}/build)
check_that_nothing_leaks(${consumer})
unset(ENV{SINTER_DEVICE})
check_example(${consumer}/build/my_program)
