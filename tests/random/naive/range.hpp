// The naive evaluator computes, for each number, all the values that a correct library may give.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/random/naive/format.hpp"

namespace sinter::naive {

/// The terms of a matrix product, among which its epilogue may be reordered and left unrounded.
struct OpenSum {
  double magnitude = 0;  ///< Of all the terms together; 0 if the number is no such sum.
  int grain = 0;         ///< Each term is a multiple of 2 to this power.
};

/// The values from `low` to `high`, with −0 below 0. From −infinity to infinity includes NaN.
struct Range {
  Wide low = 0, high = 0;
  OpenSum open = {};
  bool is_rounded_product = false;  ///< A sum may take it in unrounded.
  bool varies = false;              ///< Fused and unfused need not agree on it.

  static Range exactly(Wide x) { return {x, x}; }
  static Range anything(bool may_vary) {
    return {.low = -HUGE_VALL, .high = HUGE_VALL, .varies = may_vary};
  }

  bool is_nan() const { return std::isnan(low); }
  bool is_unknown() const { return std::isinf(low) && low != high; }
  bool is_finite() const { return std::isfinite(low); }
  /// Whether it is one value, taking −0 as 0.
  bool is_point() const { return is_nan() || low == high; }
  /// Whether it is one value, or NaN.
  bool is_exact() const {
    return is_nan() || (low == high && std::signbit(low) == std::signbit(high));
  }
  bool is_open() const { return open.magnitude > 0; }
  Wide magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  /// Whether a few such numbers can be multiplied in any order, far from overflow and underflow.
  bool is_moderate() const {
    return is_finite() && magnitude() < 0x1p20 && (magnitude() == 0 || magnitude() > 0x1p-20);
  }

  /// Whether a result of `x` is correct.
  bool contains(Wide x) const;
};

/// Collects values into the smallest range that has them all.
class Hull {
 public:
  void take(Wide x);
  /// Mixed with others, an infinity or NaN leaves nothing known.
  Range range(bool varies) const;

 private:
  Wide low_ = HUGE_VALL, high_ = -HUGE_VALL;
  bool has_nan_ = false, has_number_ = false;
};

/// The values from `low` to `high`.
Range between(Wide low, Wide high, bool varies);

/// The values of either range.
Range either(const Range& a, const Range& b);

/// The values rounded to a real float dtype. An open sum keeps the unrounded ones too.
Range rounded(const Range& x, DType dtype);

/// Floats that are added in any order, with or without FMA.
class Sum {
 public:
  /// Each step rounds to `working`, and a rounded product was rounded to `elements`.
  Sum(DType working, DType elements) : working_(working), elements_(elements) {}

  void add(const Range& x) { add_product(x, Range::exactly(1)); }
  void add_product(const Range& a, const Range& b);
  void subtract_product(const Range& a, const Range& b);

  /// It is exact if no order would round.
  Range total() const;
  /// The total, as the open sum of a matrix product.
  Range open_total() const;

 private:
  DType working_, elements_;
  Wide low_ = 0, high_ = 0, magnitude_ = 0, count_ = 0;
  Wide special_ = 0;  // The sum of the infinities and NaN.
  int grain_ = 1 << 16;
  bool is_exact_ = true, is_unknown_ = false;
};

}  // namespace sinter::naive
