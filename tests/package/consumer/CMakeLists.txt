cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(sinter 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE sinter::sinter)
