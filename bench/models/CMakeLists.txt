# It leaves Sinter for its user to link, since the tests take the objects and not the shared library.
add_library(sinter_bench_models STATIC rows.cpp transformer.cpp)
target_include_directories(sinter_bench_models PRIVATE ${PROJECT_SOURCE_DIR}/include)
