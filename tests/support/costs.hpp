#pragma once

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

namespace sinter::testing {

/// The most that an evaluation may take.
struct Cost {
  std::size_t launches = 1;
  double passes = 0;  ///< Bytes read and written, in units of the first array's.
};

/// Whether the plan for `target`, or else those for a GPU and for the CPU, stay within `most`.
::testing::AssertionResult costs_at_most(const std::vector<Array>& arrays, const Cost& most,
                                         std::optional<Target> target = {});

}  // namespace sinter::testing
