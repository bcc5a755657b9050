cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/consumer.cmake)

make_scratch_folder(scratch)
install_and_move(${scratch}/prefix)
check_find_package(${scratch}/consumer ${scratch}/prefix)

# Before 1.0, a project that asks for another minor version is refused.
write_consumer(${scratch}/older "find_package(sinter 0.0 REQUIRED)")
execute_process(COMMAND ${CMAKE_COMMAND} -S ${scratch}/older -B ${scratch}/older/build -G ${GENERATOR}
                        -DCMAKE_CXX_COMPILER=${COMPILER} -Dsinter_ROOT=${scratch}/prefix
                OUTPUT_QUIET ERROR_VARIABLE errors)
if(NOT errors MATCHES "considered but not accepted")
  message(FATAL_ERROR "The package was not refused for its version:\n${errors}")
endif()
file(REMOVE_RECURSE ${scratch})
