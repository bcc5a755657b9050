#include "graph/base/float_mode.hpp"

#include <bit>
#include <cstdint>

#include <fpu_control.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include <sinter/scalar.hpp>

namespace sinter {
namespace {

// The compiler does not know that a conversion depends on the mode, but it cannot move one past
// a volatile access.
template <class To, class From>
[[gnu::noinline]] To convert_in_default_mode(From number) {
  const graph::DefaultFloatMode mode;
  const volatile From before = number;
  const volatile To after = static_cast<To>(before);
  return after;
}

}  // namespace

graph::DefaultFloatMode::DefaultFloatMode() {
  fpu_control_t control = 0;
  _FPU_GETCW(control);
  if (control != _FPU_DEFAULT) {
    changed_ = Changed::environment;
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
    return;
  }
#if defined(__x86_64__)
  // SSE has a register of its own. It is all that -ffast-math sets, and far quicker to change.
  sse_ = _mm_getcsr();
  if ((sse_ & ~unsigned{_MM_EXCEPT_MASK}) == _MM_MASK_MASK) return;
  changed_ = Changed::sse;
  _mm_setcsr(_MM_MASK_MASK);
#endif
}

void graph::DefaultFloatMode::restore() {
  if (changed_ == Changed::environment) std::fesetenv(&environment_);
#if defined(__x86_64__)
  if (changed_ == Changed::sse) _mm_setcsr(sse_);
#endif
}

float graph::nearest_float(double number) {
  constexpr auto bits_of = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  constexpr int dropped = 52 - 23;
  const std::uint64_t magnitude = bits_of(number) & ~bits_of(-0.0);
  const std::uint64_t sign = bits_of(number) >> 63 << 31;
  if (magnitude == 0) return std::bit_cast<float>(static_cast<std::uint32_t>(sign));
  if (magnitude < bits_of(0x1p-126) || magnitude >= bits_of(0x1p128))
    return convert_in_default_mode<float>(number);
  // Ties go to even, and a carry moves on into the exponent.
  const std::uint64_t half = (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
  const std::uint64_t rounded = (magnitude - bits_of(0x1p-127) + half) >> dropped;
  return std::bit_cast<float>(static_cast<std::uint32_t>(sign | rounded));
}

double detail::nearest_double(float number) {
  const std::uint32_t magnitude = std::bit_cast<std::uint32_t>(number) & 0x7fffffff;
  const bool is_zero_or_normal = magnitude == 0 || (magnitude >> 23 != 0 && magnitude >> 23 != 255);
  return is_zero_or_normal ? number : convert_in_default_mode<double>(number);
}

double detail::nearest_double(long double number) {
  return convert_in_default_mode<double>(number);
}

}  // namespace sinter
