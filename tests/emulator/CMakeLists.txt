# The emulator's side in the tests, and the program that runs each kernel under the sanitizers.
add_library(sinter_emulator STATIC command.cpp compile.cpp emulated_gpu.cpp launch.cpp)
add_library(tests::emulator ALIAS sinter_emulator)
# Linking sinter_objects would copy the whole library into this archive.
target_include_directories(sinter_emulator PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(sinter_emulator PRIVATE fmt::fmt)
target_compile_options(sinter_emulator PRIVATE -O0)

# At a fixed address the runner cannot land in the sanitizer's heap, as it may where Linux
# randomises more bits than g++ 12 expects.
set(sanitized_link -fsanitize=address,alignment,shift-exponent -no-pie)
include(CheckLinkerFlag)
# Only the absence of the sanitizer may make tests skip, so this tries no other flag.
check_linker_flag(CXX "-fno-sanitize=all;-fsanitize=address" SINTER_HAS_SANITIZERS)
if(SINTER_HAS_SANITIZERS)
  # Only kernels are instrumented. They find the runtime, and the libraries it links, in the runner.
  add_executable(sinter_kernel_runner runner/allocation.cpp runner/failure.cpp runner/fiber.cpp
                 runner/main.cpp runner/runtime.cpp runner/scheduler.cpp runner/shared_memory.cpp)
  target_include_directories(sinter_kernel_runner PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(sinter_kernel_runner PRIVATE -fno-sanitize=all)
  target_link_options(sinter_kernel_runner PRIVATE -fno-sanitize=all ${sanitized_link}
                      LINKER:--no-as-needed)
  target_link_libraries(sinter_kernel_runner PRIVATE m ${CMAKE_DL_LIBS})
  set_target_properties(sinter_kernel_runner PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(sinter_emulator sinter_kernel_runner)
  set(runner $<TARGET_FILE:sinter_kernel_runner>)
endif()

set(SINTER_EMULATOR_CACHE_DIR ${CMAKE_CURRENT_BINARY_DIR}/kernels CACHE PATH
    "Where the tests keep emulated kernels, which builds may share")
target_compile_definitions(sinter_emulator PRIVATE
  SINTER_EMULATOR_RUNNER="${runner}"
  SINTER_EMULATOR_COMPILER="${CMAKE_CXX_COMPILER}"
  SINTER_EMULATOR_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  SINTER_EMULATOR_CACHE_DIR="${SINTER_EMULATOR_CACHE_DIR}")
