#pragma once

#include <array>
#include <cstddef>

namespace sinter::emulator {

/// A stack on which a function runs, taking turns with the main one. A switch needs no system call.
class Fiber {
 public:
  /// Each time that `body` returns, the fiber is suspended, and the next `resume` calls it anew.
  explicit Fiber(void (*body)());
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs this fiber until it is suspended. Only the main stack calls this.
  void resume();

  /// Goes back from the running fiber to the main stack.
  static void suspend();

 private:
  struct Context {
    std::array<void*, 5> registers = {};  // As `__builtin_setjmp` saves them.
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
  };

  static void switch_context(Context& from, Context& to);
  [[noreturn]] static void enter(Context& context);
  [[noreturn]] static void repeat_body();

  static Context main_context;
  static Fiber* running;

  void (*body_)();
  void* mapping_;
  Context context_;
};

}  // namespace sinter::emulator
