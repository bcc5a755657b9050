// Values, derivatives and integrals of a function that is known at some points.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Options of `interp`.
struct InterpOptions {
  std::optional<Operand> left = {};   ///< The value below the first point; by default its own.
  std::optional<Operand> right = {};  ///< The value above the last point; by default its own.
  std::optional<double> period = {};  ///< The points repeat this far apart, and need no order.
};

/// At each `x`, the height of the straight lines that join the points `(xp, fp)`. `xp` must ascend.
Array interp(const Operand& x, const Array& xp, const Array& fp, const InterpOptions& options = {});

/// One distance or vector of coordinates, or several in braces.
struct Spacings : std::vector<Operand> {
  Spacings() = default;
  Spacings(std::initializer_list<Operand> each) : vector(each) {}
  Spacings(std::vector<Operand> each) : vector(std::move(each)) {}
  template <std::convertible_to<Operand> T>
  Spacings(const T& one) : vector{Operand(one)} {}
};

/// Options of `gradient`.
struct GradientOptions {
  /// For each of the axes, the distance between samples or a vector of their coordinates. One
  /// distance serves for all, and by default it is 1.
  Spacings spacing = {};
  Axes axes = all_axes;
  int edge_order = 1;  ///< The order of accuracy at the ends of each line: 1 or 2.
};

/// The derivative along each of the axes, by central differences, and one-sided ones at the ends.
std::vector<Array> gradient(const Array& f, const GradientOptions& options = {});

/// Options of `trapezoid`.
struct TrapezoidOptions {
  std::optional<Array> x = {};  ///< The samples' coordinates: a vector, or as many axes as they.
  double dx = 1;                ///< The distance between samples that have no coordinates.
  std::int64_t axis = -1;
};

/// The integral along an axis, by the trapezoidal rule.
Array trapezoid(const Array& y, const TrapezoidOptions& options = {});

}  // namespace sinter
#pragma GCC visibility pop
