#include "tests/support/loops.hpp"

#include <algorithm>
#include <random>

namespace sinter::testing {

Array noise(const Shape& shape, DType dtype, unsigned seed) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  std::minstd_rand source(seed);
  std::vector<double> values(static_cast<std::size_t>(count));
  for (double& value : values)
    value = static_cast<double>(source() % 4000) / (dtype <= uint64 ? 1000 : 4001);
  return from_host(values, shape, dtype);
}

Arrays step_by_step(std::int64_t steps, Arrays state, const StepBody& body) {
  for (std::int64_t step = 0; step < steps; ++step) {
    state = body(state, full({}, step, int64));
    eval(state);
  }
  return state;
}

::testing::AssertionResult same_bits(const Arrays& found, const Arrays& expected) {
  if (found.size() != expected.size())
    return ::testing::AssertionFailure() << found.size() << " arrays";
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i].shape() != expected[i].shape() || found[i].dtype() != expected[i].dtype())
      return ::testing::AssertionFailure()
             << "array " << i << " is " << found[i].dtype() << " " << found[i].shape();
    const std::vector<std::byte> a = found[i].to_bytes(), b = expected[i].to_bytes();
    if (a == b) continue;
    const std::int64_t at =
        (std::ranges::mismatch(a, b).in1 - a.begin()) / itemsize(found[i].dtype());
    return ::testing::AssertionFailure()
           << "array " << i << " of shape " << found[i].shape() << " has " << found[i].flat(at)
           << " at " << at << ", not " << expected[i].flat(at);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace sinter::testing
