// Loops in `iterate` beside the same steps with an `eval` after each.
#pragma once

#include <functional>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

namespace sinter::testing {

using StepBody = std::function<Arrays(const Arrays& state, const Array& step)>;

/// Evaluated pseudo-random numbers from 0 to 1, or integers from 0 to 3.
Array noise(const Shape& shape, DType dtype = float64, unsigned seed = 1);

/// The state after so many steps, each evaluated by itself.
Arrays step_by_step(std::int64_t steps, Arrays state, const StepBody& body);

/// Whether the arrays have the same shapes, dtypes and bytes.
::testing::AssertionResult same_bits(const Arrays& found, const Arrays& expected);

}  // namespace sinter::testing
