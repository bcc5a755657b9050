# Random programs: the generator and naive evaluator, and a program that runs any number of them.
file(GLOB naive_sources CONFIGURE_DEPENDS naive/*.cpp)
add_library(sinter_random_programs STATIC ${naive_sources} basic_statements.cpp check.cpp
            composer.cpp inputs.cpp library_statements.cpp moving_statements.cpp program.cpp
            reducing_statements.cpp script.cpp selection.cpp shrink.cpp term.cpp
            masked_statements.cpp grid_statements.cpp idioms.cpp slab_statements.cpp small_cpu.cpp
            fields.cpp gradients.cpp loop.cpp step_body.cpp)
add_library(tests::random ALIAS sinter_random_programs)
target_include_directories(sinter_random_programs PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sinter_random_programs PUBLIC fmt::fmt sinter_differences sinter_emulator)
target_compile_options(sinter_random_programs PRIVATE -O0 -ffp-contract=off)
# A run spends most of its time in these.
set_source_files_properties(${naive_sources} check.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(sinter_random main.cpp)
target_link_libraries(sinter_random PRIVATE sinter_random_programs sinter_objects)
target_compile_options(sinter_random PRIVATE -O0)

add_test(NAME RandomPrograms.RunInShards
         COMMAND sinter_random --device cpu --seed 7 --count 10 --shard 1/3)
sinter_test_needs(RandomPrograms.RunInShards sinter_random)
set_tests_properties(RandomPrograms.RunInShards PROPERTIES
                     PASS_REGULAR_EXPRESSION "programs: 3,.*failures: 0,")
