// Rounding, flushing of subnormals and traps are settings of a thread, and a caller may have any.
#pragma once

#include <cfenv>

namespace sinter::graph {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing. A mode that
/// was not already that one is put back afterwards, with its status flags.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  ~DefaultFloatMode() {
    if (changed_ != Changed::nothing) restore();
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  enum class Changed : unsigned char { nothing, sse, environment };

  void restore();

  Changed changed_ = Changed::nothing;
  unsigned sse_;
  std::fenv_t environment_;
};

/// The float nearest to `number`, whatever the mode. It is quicker than asking what the mode is.
float nearest_float(double number);

}  // namespace sinter::graph
