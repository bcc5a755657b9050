#include "tests/random/naive/range.hpp"

#include <bit>
#include <limits>

namespace sinter::naive {
namespace {

bool is_below(Wide a, Wide b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

// The power of 2 of the lowest bit that is set, in a point or in any term behind it.
int grain_of(const Range& x) {
  if (x.is_open()) return x.open.grain;
  if (x.low == 0) return 1 << 12;
  int exponent = 0;
  const double fraction = std::frexp(static_cast<double>(x.magnitude()), &exponent);
  return exponent - 53 + std::countr_zero(static_cast<std::uint64_t>(fraction * 0x1p53));
}

Wide magnitude_of_terms(const Range& x) { return std::max<Wide>(x.magnitude(), x.open.magnitude); }

}  // namespace

bool Range::contains(Wide x) const {
  if (is_unknown()) return true;
  if (is_nan() || std::isnan(x)) return is_nan() && std::isnan(x);
  return low <= x && x <= high && (!is_exact() || std::signbit(x) == std::signbit(low));
}

void Hull::take(Wide x) {
  (std::isnan(x) ? has_nan_ : has_number_) = true;
  if (is_below(x, low_)) low_ = x;
  if (is_below(high_, x)) high_ = x;
}

Range Hull::range(bool varies) const {
  if (!has_number_) return Range::exactly(NAN);
  if (has_nan_ || (low_ != high_ && (std::isinf(low_) || std::isinf(high_))))
    return Range::anything(varies);
  Range all{low_, high_};
  all.varies = varies && !all.is_exact();
  return all;
}

Range between(Wide low, Wide high, bool varies) {
  Hull hull;
  hull.take(low);
  hull.take(high);
  return hull.range(varies);
}

Range either(const Range& a, const Range& b) {
  Hull hull;
  for (const Wide x : {a.low, a.high, b.low, b.high}) hull.take(x);
  return hull.range(a.varies || b.varies);
}

Range rounded(const Range& x, DType dtype) {
  Range result = between(converted(x.low, dtype), converted(x.high, dtype), x.varies);
  if (x.is_open()) {
    result = either(result, x);
    result.varies = !result.is_exact();
  }
  result.open = x.open;
  result.is_rounded_product = x.is_rounded_product;
  return result;
}

void Sum::add_product(const Range& a, const Range& b) {
  count_ += 1;
  if (a.is_nan() || b.is_nan()) {
    special_ = NAN;
  } else if (a.is_finite() && b.is_finite()) {
    const auto [low, high] =
        std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    const Wide magnitude = magnitude_of_terms(a) * magnitude_of_terms(b);
    low_ += low;
    high_ += high;
    magnitude_ += magnitude;
    if (a.is_rounded_product || b.is_rounded_product) {
      const Format& format = format_of(elements_);
      const Wide unrounded =
          format.epsilon * magnitude + format.tiniest * (a.magnitude() + b.magnitude());
      low_ -= unrounded;
      high_ += unrounded;
      is_exact_ = false;
    }
    is_exact_ = is_exact_ && a.is_point() && b.is_point();
    if (is_exact_ && magnitude > 0) grain_ = std::min(grain_, grain_of(a) + grain_of(b));
  } else {
    // An infinity gives NaN with zero, and with terms of both signs.
    const Range& other = a.is_finite() ? a : b;
    const bool has_one_sign = other.is_point() || other.low > 0 || other.high < 0;
    if (a.is_unknown() || b.is_unknown() || a.is_rounded_product || b.is_rounded_product ||
        !has_one_sign || (other.is_finite() && other.is_open())) {
      is_unknown_ = true;
    } else {
      special_ += a.low * b.low;
    }
  }
}

void Sum::subtract_product(const Range& a, const Range& b) {
  Range negated = a;
  negated.low = -a.high;
  negated.high = -a.low;
  add_product(negated, b);
}

Range Sum::total() const {
  const Format& format = format_of(working_);
  if (std::isnan(special_)) return Range::exactly(NAN);
  if (is_unknown_ || magnitude_ > format.highest / 4) return Range::anything(true);
  if (special_ != 0) return Range::exactly(special_);
  const Wide grain = std::ldexp(Wide{1}, grain_);
  if (is_exact_ && magnitude_ * format.epsilon <= grain && grain >= format.tiniest) {
    return low_ == 0 ? between(-0.0, 0.0, true) : Range::exactly(low_);
  }
  // A whole epsilon a step allows for tensor cores, which truncate.
  const Wide error =
      std::expm1((count_ + 4) * format.epsilon) * magnitude_ + (count_ + 4) * format.tiniest;
  return between(low_ - error, high_ + error, true);
}

Range Sum::open_total() const {
  Range sum = total();
  sum.open = {std::max(static_cast<double>(magnitude_), std::numeric_limits<double>::min()),
              magnitude_ == 0 ? 0 : grain_};
  return sum;
}

}  // namespace sinter::naive
