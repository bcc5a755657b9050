#pragma once

#include <string>

#include "tests/reference/host_array.hpp"

namespace sinter::reference {

/// How far an element may be from the expected one. Any NaN matches any NaN.
struct Tolerance {
  long double ulps = 0;
  long double least_magnitude = 0;  ///< Smaller values are allowed the error of this one.
  bool signed_zeros = true;
};

/// Reads `exact`, `equal` (zeros may differ in sign), `4ulp` or `4ulp@10` (a least magnitude).
Tolerance parse_tolerance(const std::string& word);

/// Describes the first few differences; empty if there are none.
std::string differences(const HostArray& actual, const HostArray& expected,
                        const Tolerance& tolerance);

}  // namespace sinter::reference
