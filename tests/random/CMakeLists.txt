# Random programs: the generator and naive evaluator, and a program that runs any number of them.
file(GLOB naive_sources CONFIGURE_DEPENDS naive/*.cpp)
add_library(sinter_random_programs OBJECT ${naive_sources} basic_statements.cpp check.cpp
            composer.cpp inputs.cpp library_statements.cpp moving_statements.cpp program.cpp
            reducing_statements.cpp script.cpp selection.cpp shrink.cpp term.cpp)
target_include_directories(sinter_random_programs PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sinter_random_programs PUBLIC fmt::fmt)
target_compile_options(sinter_random_programs PRIVATE -O0 -ffp-contract=off)
# A run spends most of its time in these.
set_source_files_properties(${naive_sources} check.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(sinter_tests PRIVATE sinter_random_programs)

add_executable(sinter_random main.cpp)
target_link_libraries(sinter_random PRIVATE sinter_random_programs sinter_emulator sinter_objects)
if(TARGET sinter_kernel_runner)
  add_dependencies(sinter_random sinter_kernel_runner)
endif()
target_compile_options(sinter_random PRIVATE -O0)

add_test(NAME RandomPrograms.RunInShards
         COMMAND sinter_random --device cpu --seed 7 --count 10 --shard 1/3)
set_tests_properties(RandomPrograms.RunInShards PROPERTIES
                     PASS_REGULAR_EXPRESSION "programs: 3,.*failures: 0,")
