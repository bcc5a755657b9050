#include "ops/random/distributions.hpp"

#include <cmath>
#include <numbers>

#include <sinter/order.hpp>
#include <sinter/scan.hpp>
#include <sinter/sets.hpp>

#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter::ops {
namespace {

int significant_bits(DType real) {
  return real == bfloat16 ? 8 : real == float16 ? 11 : real == float32 ? 24 : 53;
}

Array high_product(const Array& a, const Operand& b) {
  return map(ApiScope::name(), Op::high_product, a, b);
}

}  // namespace

Array RandomStream::bits(const Shape& shape, DType word) const {
  check_shape(shape);
  Counter::Word stream = state.stream;
  if (is_twin)
    stream = {~stream.number, stream.unknown ? std::optional(-*stream.unknown) : std::nullopt};
  return make_node(
      Map{Op::draw}, word, shape,
      {state.seed.on(device), stream.on(device), make_leaf(Iota{}, int64, shape, device)});
}

Array unit_uniform(const RandomStream& stream, const Shape& shape, DType dtype) {
  if (is_complex(dtype)) {
    return make_complex(unit_uniform(stream, shape, real_dtype(dtype)),
                        unit_uniform(stream.twin(), shape, real_dtype(dtype)));
  }
  const DType wide = compute_dtype(dtype);
  const int width = 8 * static_cast<int>(itemsize(wide));
  const std::uint64_t leading = ((std::uint64_t{1} << significant_bits(dtype)) - 1)
                                << (width - significant_bits(dtype));
  const Array bits = stream.bits(shape, word_dtype(itemsize(wide))) & leading;
  return (bits.astype(wide) * std::ldexp(1, -width)).astype(dtype);
}

NearerTail nearer_tail(const RandomStream& stream, const Shape& shape, DType dtype) {
  const DType wide = compute_dtype(dtype);
  const Array bits = stream.bits(shape, word_dtype(itemsize(wide)));
  return {(bits | 1).astype(wide) * (wide == float32 ? 0x1p-33 : 0x1p-65), bits & 1};
}

Array NearerTail::mirrored(const Array& below) const { return where(is_upper, -below, below); }

Array standard_normal(const RandomStream& stream, const Shape& shape, DType dtype) {
  if (is_complex(dtype)) {
    const auto part = [&](const RandomStream& own) {
      return standard_normal(own, shape, real_dtype(dtype)) * (std::numbers::sqrt2 / 2);
    };
    return make_complex(part(stream), part(stream.twin()));
  }
  const NearerTail tail = nearer_tail(stream, shape, dtype);
  return tail.mirrored(map(ApiScope::name(), Op::ndtri, tail.share));
}

Array standard_exponential(const RandomStream& stream, const Shape& shape, DType dtype) {
  const NearerTail tail = nearer_tail(stream, shape, dtype);
  return -where(tail.is_upper, log(tail.share), log1p(-tail.share));
}

// The bits are a fraction that scales the count. With 32 bits to spare, no integer is more likely
// than another by more than one part in 2^32, and nothing need be rejected.
Array integers_through(const RandomStream& stream, const Shape& shape, std::uint64_t last) {
  Array fraction = stream.bits(shape, uint64);
  const std::uint64_t count = last + 1;
  if (count == 0) return fraction;
  if (last >> 32 == 0) return high_product(fraction, count);
  const Array from_further_bits = high_product(stream.twin().bits(shape, uint64), count);
  const Array carries = fraction * count + from_further_bits < from_further_bits;
  return high_product(fraction, count) + carries;
}

Array first_distinct(const RandomStream& stream, std::int64_t count, std::int64_t n) {
  for (std::int64_t tries = count + count / 8 + 8;; tries *= 2) {
    const Array draws = integers_through(stream, {tries}, static_cast<std::uint64_t>(n - 1));
    const Array firsts = unique_all(draws).indices;
    if (firsts.size() >= count) return look_up(draws, sort(firsts)(Slice{0, count})).astype(int64);
  }
}

// Integers add exactly, so the running totals are the same on every device and never fall.
Array weighted_positions(const RandomStream& stream, const Shape& shape, const Array& odds) {
  const Array totals = cumsum((odds * (0x1p63 / static_cast<double>(odds.size()))).astype(uint64));
  return searchsorted(totals, high_product(stream.bits(shape, uint64), totals(-1)),
                      {.side = Side::right});
}

// Each position waits an exponential time, at a rate that is its odds.
Array weighted_keys(const RandomStream& stream, const Array& odds) {
  const Array inside_unit = ((stream.bits(odds.shape(), uint64) >> 11) | 1) * 0x1p-53;
  return log(-log(inside_unit)) - log(odds);
}

}  // namespace sinter::ops
