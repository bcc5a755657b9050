// Functions of how numbers are written down: their dtypes, digits, exponents and bits.
#include <cmath>

#include <sinter/creation.hpp>
#include <sinter/dtype_info.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>

#include "graph/scalar/real.hpp"
#include "ops/core/lift.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rules.hpp"

namespace sinter {
namespace {

using graph::Access;
using graph::ApiScope;
using graph::fail;
using graph::Op;
using ops::map;
using ops::word_dtype;

using Factor = scalar::DoubleWord<double>;

// Beyond 10^22, no float64 holds it.
Factor power_of_ten(int count) {
  Factor power{1};
  for (; count > 0; --count) power = power * Factor{10};
  return power;
}

// `whole` times or over `factor`, rounded once.
Array scaled_back(const Array& whole, Factor factor, bool divides) {
  Array near = divides ? whole / factor.high : whole * factor.high;
  if (factor.low == 0) return near;
  const auto rest = [&](const Array& a) {
    return ops::product_rest(a, factor.high) + a * factor.low;
  };
  const Array error =
      divides ? (whole - near * factor.high - rest(near)) / factor.high : rest(whole);
  return where(isfinite(error), near + error, near);
}

Array round_float(const Array& a, int decimals) {
  constexpr int most = std::numeric_limits<double>::max_exponent10;
  constexpr int most_in_float32 = 10;  // It holds no higher power of ten.
  if (decimals < -most) return where(isfinite(a), a * 0, a);
  if (decimals > most) return a;
  const Array x = std::abs(decimals) > most_in_float32 ? a.astype(float64) : ops::widened(a);
  const Factor factor = power_of_ten(std::abs(decimals));
  const Array scaled = decimals > 0 ? x * factor.high : x / factor.high;
  const Array whole = round(scaled);
  const Array rounded = scaled_back(whole, factor, decimals > 0);
  // An element has no more places if its neighbours are further off than the last place kept.
  // Just short of that, the scaling can still carry it to the wrong whole number.
  const Array stays = (abs(scaled) >= 2 / finfo(x.dtype()).eps) |
                      (scaled_back(whole + sign(x - rounded), factor, decimals > 0) == x);
  return copysign(where(stays, x, rounded), x).astype(a.dtype());
}

// Floats would lose the last digits of 64-bit integers.
Array round_integer(const Array& a, int decimals) {
  if (decimals < -std::numeric_limits<std::uint64_t>::digits10) return a * 0;
  std::uint64_t step = 1;
  for (; decimals < 0; ++decimals) step *= 10;
  const auto signed_like_a = [&](const Array& x) { return where(a < 0, -x, x); };
  const Array magnitude = signed_like_a(a.astype(uint64));
  const Array below = floor_divide(magnitude, step);
  const Array rounds_up = magnitude - below * step + (below & 1) > step / 2;
  return signed_like_a((below + rounds_up) * step).astype(a.dtype());
}

// To a dtype of the same width. A bool may hold only 0 or 1, so it converts instead.
Array reinterpret(const Array& a, DType dtype) {
  if (a.dtype() == dtype || a.dtype() == bool_ || dtype == bool_) return a.astype(dtype);
  if (Access::stands_in(a))
    return ops::lift_unary(a, [=](const Array& x) { return reinterpret(x, dtype); });
  return make_node(graph::Map{Op::bit_cast}, dtype, a.shape(), {a});
}

Array as_words(const Array& a) { return reinterpret(a, word_dtype(itemsize(a.dtype()))); }

// A row for each element of `a`, with its pieces of `bytes` bytes in the order of memory.
Array split(const Array& a, std::int64_t bytes) {
  const Array column = reshape(a, {a.size(), 1});
  const std::int64_t count = itemsize(a.dtype()) / bytes;
  const Array offset = make_leaf(graph::Iota{}, int64, {count}, a.device()) * (8 * bytes);
  const Array words =
      as_words(a.dtype() == complex128 ? where(offset < 64, real(column), imag(column)) : column);
  return (words >> (offset & 63).astype(words.dtype())).astype(word_dtype(bytes));
}

// An element of `dtype` from each row of `pieces`.
Array join(const Array& pieces, DType dtype) {
  const std::int64_t count = pieces.shape(1);
  if (dtype == complex128) {
    return make_complex(join(pieces(indexing::_, Slice{0, count / 2}), float64),
                        join(pieces(indexing::_, Slice{count / 2, count}), float64));
  }
  const auto piece = [&](std::int64_t i) {
    return as_words(pieces(indexing::_, i)).astype(word_dtype(itemsize(dtype)));
  };
  Array word = piece(0);
  for (std::int64_t i = 1; i < count; ++i) word |= piece(i) << (8 * itemsize(pieces.dtype()) * i);
  return reinterpret(word, dtype);
}

// The op would take a step of float32, and round it away. Among numbers of one sign, the bits
// count the steps from zero.
Array next_half(const Array& from, const Array& to) {
  const Array bits = as_words(from);
  const Array goal = to.astype(from.dtype());
  const Array outward = (from < to) == (from > 0);
  const Array next =
      where(from == 0, (as_words(goal) & 0x8000) | 1, where(outward, bits + 1, bits - 1));
  return where((from < to) | (from > to), reinterpret(next, from.dtype()),
               where(isnan(from), from, goal));
}

Array regrouped(const Array& a, DType dtype) {
  const std::int64_t from = itemsize(a.dtype());
  const std::int64_t to = itemsize(dtype);
  if (a.ndim() == 0) {
    fail<ShapeError>("{} and {} differ in width, and a 0-d array has no axis to scale; reshape it",
                     a.dtype(), dtype);
  }
  const std::int64_t row_bytes = a.shape(-1) * from;
  if (row_bytes % to != 0) {
    fail<ShapeError>(
        "the last axis of {} {} has {} bytes, which make no whole number of {}; slice or pad it",
        a.dtype(), a.shape(), row_bytes, dtype);
  }
  Shape shape = a.shape();
  shape[shape.size() - 1] = row_bytes / to;
  if (from > to) return reshape(reinterpret(split(a, to), dtype), shape);
  return reshape(join(reshape(a, {a.size() * from / to, to / from}), dtype), shape);
}

}  // namespace

Array Array::astype(DType dtype) const {
  if (Access::stands_in(*this)) [[unlikely]] {
    if (dtype == this->dtype()) return *this;
    return ops::lift_unary(*this, [=](const Array& x) { return x.astype(dtype); });
  }
  const graph::Node& node = *Access::node(*this);
  if (dtype == node.dtype) return *this;
  const ApiScope scope("astype", ApiScope::InAnyFloatMode{});
  return make_node(graph::Map{Op::cast}, dtype, node.shape, {*this});
}

Array round(const Array& a, int decimals) {
  const ApiScope scope("round");
  if (decimals == 0) return round(a);
  if (a.dtype() == bool_) fail<DTypeError>("bool has no decimals; convert with astype");
  if (!graph::is_inexact(a.dtype())) return decimals > 0 ? a : round_integer(a, decimals);
  const auto formula = [decimals](const Array& x) {
    return ops::on_each_part(x, [&](const Array& part) { return round_float(part, decimals); });
  };
  return ops::with_slope(
      formula, [](const Array& x, const Array& /*result*/) { return zeros_like(x); }, a);
}

ModfResult modf(const Array& a) {
  const ApiScope scope("modf");
  const Array x = ops::as_real_float(a);
  const Array integral = trunc(x);
  return {copysign(where(isinf(x), 0, x - integral), x), integral};
}

FrexpResult frexp(const Array& a) {
  const ApiScope scope("frexp");
  return {ops::map("frexp", Op::mantissa, a), ops::map("frexp", Op::exponent, a).astype(int32)};
}

Array ldexp(const Operand& a, const Operand& exponent) {
  const ApiScope scope("ldexp");
  const Device device = ops::device_of({&a, &exponent});
  const Array x = ops::as_real_float(ops::in_own_dtype(a, device));
  const Array count = ops::in_own_dtype(exponent, device);
  if (graph::is_inexact(count.dtype())) {
    fail<DTypeError>("the exponent must be an integer, not {}; convert with astype, or call exp2",
                     count.dtype());
  }
  constexpr int beyond_every_range = 4096;
  const Array wide = ops::widened(x);
  const Array bounded = clip(count, -beyond_every_range, beyond_every_range).astype(wide.dtype());
  return ops::map("ldexp", Op::scale_by_2, wide, bounded).astype(x.dtype());
}

Array nextafter(const Operand& a, const Operand& b) {
  const ApiScope scope("nextafter");
  const DType dtype = ops::real_float_dtype(a, b);
  const Device device = ops::device_of({&a, &b});
  const Array from = ops::as_array(a, dtype, device);
  const Array to = ops::in_compute_dtype(b, dtype, device);
  const auto slopes = [](const Array& x, const Array& y, const Array& /*result*/) {
    return std::pair(ones_like(x), zeros_like(y));
  };
  if (graph::is_half(dtype)) return ops::with_slopes(next_half, slopes, from, to);
  return ops::map("nextafter", Op::nextafter, from, to);
}

Array nan_to_num(const Array& a, const NanToNumOptions& options) {
  const ApiScope scope("nan_to_num");
  if (!graph::is_inexact(a.dtype())) return a;
  const double largest = ops::largest_finite(graph::real_dtype(a.dtype()));
  return ops::on_each_part(a, [&](const Array& x) {
    const Array capped = where(isposinf(x), options.posinf.value_or(largest),
                               where(isneginf(x), options.neginf.value_or(-largest), x));
    return where(isnan(x), options.nan, capped);
  });
}

Array bit_cast(const Array& a, DType dtype) {
  const ApiScope scope("bit_cast");
  if (itemsize(a.dtype()) == itemsize(dtype)) return reinterpret(a, dtype);
  // On the way through integers, a derivative would be lost in silence.
  const auto refuse = [](const graph::Adjoint& /*at*/) -> graph::Cotangents {
    graph::refuse_derivative("it reads bits as other numbers");
  };
  return graph::with_rule([dtype](const Array& x) { return regrouped(x, dtype); }, refuse, a);
}

}  // namespace sinter
