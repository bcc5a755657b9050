# Installs Sinter in a fresh prefix, then builds and runs the project in consumer/ against it.
set(CMAKE_EXECUTE_PROCESS_COMMAND_ECHO STDOUT)
macro(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${SINTER_BUILD} --prefix ${SCRATCH}/installed)
# A package that still works after a move holds no path to where it was put.
file(RENAME ${SCRATCH}/installed ${SCRATCH}/moved)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${SCRATCH}/build -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${SCRATCH}/moved -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
run(${SCRATCH}/build/consumer OUTPUT_VARIABLE printed)

if(NOT printed STREQUAL "[19. 39.]\n")
  message(FATAL_ERROR "The consumer printed: ${printed}")
endif()
file(REMOVE_RECURSE ${SCRATCH})
