#include "tests/random/naive/format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace sinter::naive {
namespace {

static_assert(std::numeric_limits<Wide>::digits >= 64);

constexpr Wide power_of_2(int exponent) {
  Wide power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

constexpr Format integers(int bits, bool has_sign) {
  const Wide beyond = power_of_2(has_sign ? bits - 1 : bits);
  return {Kind::integer, bits, 0, has_sign ? -beyond : 0, beyond - 1, 0, 0};
}

constexpr Format floats(Kind kind, int bits, int digits) {
  const int top_exponent = (1 << (bits - digits - 1)) - 1;
  const Wide epsilon = power_of_2(1 - digits);
  const Wide highest = (2 - epsilon) * power_of_2(top_exponent);
  return {kind, bits, digits, -highest, highest, epsilon, epsilon * power_of_2(1 - top_exponent)};
}

constexpr Format formats[] = {{Kind::boolean, 8, 0, 0, 1, 0, 0},
                              integers(8, true),
                              integers(16, true),
                              integers(32, true),
                              integers(64, true),
                              integers(8, false),
                              integers(16, false),
                              integers(32, false),
                              integers(64, false),
                              floats(Kind::floating, 16, 11),
                              floats(Kind::floating, 16, 8),
                              floats(Kind::floating, 32, 24),
                              floats(Kind::floating, 64, 53),
                              floats(Kind::complex, 32, 24),
                              floats(Kind::complex, 64, 53)};

bool holds(DType wider, DType dtype) {
  const Format& a = format_of(wider);
  const Format& b = format_of(dtype);
  if (!a.is_inexact()) return !b.is_inexact() && a.lowest <= b.lowest && a.highest >= b.highest;
  if (!b.is_inexact()) return a.bits >= std::min(2 * b.bits, 64);
  return a.kind >= b.kind && a.digits >= b.digits && a.highest >= b.highest;
}

// The distance between the floats around a finite `x`.
Wide spacing(Wide x, const Format& format) {
  return x == 0 ? format.tiniest
                : std::max(std::ldexp(format.epsilon, std::ilogb(x)), format.tiniest);
}

Wide rounded_to_half(Wide x, const Format& format) {
  if (!std::isfinite(x)) return x;
  const Wide step = spacing(x, format);
  const Wide nearest = std::rint(x / step) * step;
  return std::abs(nearest) > format.highest ? std::copysign(HUGE_VALL, x) : nearest;
}

std::uint64_t float16_bits(Wide x) {
  const std::uint64_t sign = std::signbit(x) ? 0x8000 : 0;
  if (!std::isfinite(x)) return sign | (std::isnan(x) ? 0x7e00 : 0x7c00);
  const Wide step = spacing(x, format_of(float16));
  return sign | static_cast<std::uint64_t>((std::ilogb(step) + 24) * 1024 + std::abs(x) / step);
}

Wide float16_value(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31), fraction = static_cast<int>(bits & 1023);
  const double magnitude = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(1024 + fraction, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

}  // namespace

const Format& format_of(DType dtype) { return formats[static_cast<int>(dtype)]; }

DType part_dtype(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

DType working_dtype(DType dtype) { return dtype == float16 || dtype == bfloat16 ? float32 : dtype; }

DType float_dtype(DType dtype) {
  const Format& format = format_of(dtype);
  if (format.is_inexact()) return dtype;
  return format.bits <= 16 ? float32 : float64;
}

DType promoted(DType a, DType b) {
  for (const DType dtype : {a, b, int16, int32, int64, float32, float64, complex64}) {
    if (holds(dtype, a) && holds(dtype, b)) return dtype;
  }
  return complex128;
}

Wide converted(Wide x, DType dtype) {
  switch (dtype) {
    case bool_: return x != 0;
    case float16:
    case bfloat16: return rounded_to_half(x, format_of(dtype));
    case float32: return static_cast<float>(x);
    case float64: return static_cast<double>(x);
    default: break;
  }
  if (std::isnan(x)) return 0;
  const Format& bounds = format_of(dtype == int32 || format_of(dtype).bits < 32 ? int32 : int64);
  const Wide highest = std::max(bounds.highest, format_of(dtype).highest);
  return value_of(bits_of(std::clamp(std::trunc(x), bounds.lowest, highest), int64), dtype);
}

std::uint64_t bits_of(Wide x, DType dtype) {
  switch (dtype) {
    case float16: return float16_bits(x);
    case bfloat16: return bits_of(x, float32) >> 16;
    case float32: return std::bit_cast<std::uint32_t>(static_cast<float>(x));
    case float64: return std::bit_cast<std::uint64_t>(static_cast<double>(x));
    default: return x < 0 ? -static_cast<std::uint64_t>(-x) : static_cast<std::uint64_t>(x);
  }
}

Wide value_of(std::uint64_t bits, DType dtype) {
  switch (dtype) {
    case float16: return float16_value(bits);
    case bfloat16: return value_of(bits << 16, float32);
    case float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case float64: return std::bit_cast<double>(bits);
    default: break;
  }
  const Format& format = format_of(dtype);
  const int spare = 64 - format.bits;
  if (format.lowest == 0) return bits << spare >> spare;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

}  // namespace sinter::naive
