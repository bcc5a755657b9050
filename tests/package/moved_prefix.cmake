cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/consumer.cmake)

make_scratch_folder(scratch)
install_and_move(${scratch}/prefix)
check_find_package(${scratch}/consumer ${scratch}/prefix)
file(REMOVE_RECURSE ${scratch})
