// Lines of numbers that break careless formulas, and checks of results against long double.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <sinter/sinter.hpp>

namespace sinter::testing {

using Wide = long double;
using Line = std::vector<Wide>;

/// Lines of one length, whose elements a dtype holds exactly.
struct HardData {
  DType dtype;
  std::vector<std::string> kinds;
  std::vector<Line> lines;

  /// A matrix whose lines run along `axis`, on the default device.
  Array along(std::int64_t axis) const;
};

/// Equal values, large offsets, both ends of the range, and zeros among huge values.
HardData hard_terms(DType dtype, std::int64_t length, unsigned seed);

/// Factors whose partial products leave the range in some order, though the whole does not.
HardData hard_factors(DType dtype, std::int64_t length, unsigned seed);

/// A true result, and the size of the numbers whose rounding it may inherit.
struct Expected {
  Expected(Wide exact) : Expected(exact, exact) {}
  Expected(Wide exact, Wide size) : value(exact), scale(size) {}

  Wide value, scale;
};

/// A function of each line along an axis, beside the plain loops that it must agree with.
struct Property {
  std::string name;
  std::function<Array(const Array&, std::int64_t axis)> function;
  std::function<std::vector<Expected>(const Line&)> reference;
  double roundings = 16;  ///< The error allowed, in epsilons of the scale.
};

/// Expects each line's results to be within the property's bound, or to overflow where they must.
void expect_holds(const Property& property, const HardData& data, std::int64_t axis,
                  const Options& options = {});

/// The elements in row-major order.
std::vector<double> doubles(const Array& a);

}  // namespace sinter::testing
