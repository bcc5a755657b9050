#include "tests/emulator/runner/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include "tests/emulator/runner/failure.hpp"

// AddressSanitizer must know which stack is in use. Not every compiler has the header for these.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
extern "C" void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
// NOLINTEND(readability-identifier-naming)

namespace sinter::emulator {
namespace {

constexpr std::size_t guard_bytes = 64 << 10;
// The odd part keeps the tops of the stacks from competing for the same sets of the cache.
constexpr std::size_t mapping_bytes = (512 + 4) << 10;

}  // namespace

Fiber::Context Fiber::main_context;
Fiber* Fiber::running = nullptr;

Fiber::Fiber(void (*body)())
    : body_(body),
      mapping_(mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (mapping_ == MAP_FAILED || mprotect(mapping_, guard_bytes, PROT_NONE) != 0) {
    fail("there is no memory for a thread's stack");
  }
  context_.stack = static_cast<std::byte*>(mapping_) + guard_bytes;
  context_.stack_bytes = mapping_bytes - guard_bytes;
}

Fiber::~Fiber() { munmap(mapping_, mapping_bytes); }

void Fiber::resume() {
  running = this;
  switch_context(main_context, context_);
}

void Fiber::suspend() { switch_context(running->context_, main_context); }

// Unlike `swapcontext` and `longjmp`, the built-in jumps involve neither Linux nor the sanitizer.
[[gnu::noinline]] void Fiber::switch_context(Context& from, Context& to) {
  __sanitizer_start_switch_fiber(nullptr, to.stack, to.stack_bytes);
  if (__builtin_setjmp(from.registers.data()) == 0) enter(to);
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

// A built-in jump may not be in the function that it returns to.
[[gnu::noinline]] void Fiber::enter(Context& context) {
  if (context.registers[1] != nullptr) __builtin_longjmp(context.registers.data(), 1);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = const_cast<void*>(context.stack);
  start.uc_stack.ss_size = context.stack_bytes;
  start.uc_link = nullptr;
  makecontext(&start, repeat_body, 0);
  setcontext(&start);
  fail("a thread cannot start");
}

void Fiber::repeat_body() {
  __sanitizer_finish_switch_fiber(nullptr, &main_context.stack, &main_context.stack_bytes);
  while (true) {
    running->body_();
    suspend();
  }
}

}  // namespace sinter::emulator
