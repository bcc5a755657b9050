#include "tests/emulator/runner/failure.hpp"

#include <cstdio>
#include <cstdlib>

#include "tests/emulator/runner/runtime.hpp"

namespace sinter::emulator {
namespace {

void name_running_thread() {
  std::fprintf(stderr, "In thread %u of block %u:\n", position.thread.x,
               position.block.y * position.grid_size.x + position.block.x);
}

}  // namespace

void fail(const std::string& problem) {
  name_running_thread();
  std::fprintf(stderr, "%s\n", problem.c_str());
  std::_Exit(EXIT_FAILURE);
}

void fail(int line, const std::string& problem) {
  fail("line " + std::to_string(line) + ": " + problem);
}

// The sanitizers call these by name.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __asan_on_error() { name_running_thread(); }
extern "C" void __ubsan_on_report() { name_running_thread(); }
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }
extern "C" const char* __asan_default_options() {
  // Wide red zones catch an access that is a whole row or warp out.
  return "redzone=2048:detect_leaks=0:detect_stack_use_after_return=0:print_legend=0";
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sinter::emulator
