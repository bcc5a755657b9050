find_package(benchmark REQUIRED)

add_executable(sinter_bench main.cpp workloads.cpp)
target_link_libraries(sinter_bench PRIVATE sinter benchmark::benchmark)
