#include "tests/support/costs.hpp"

namespace sinter::testing {

::testing::AssertionResult costs_at_most(const std::vector<Array>& arrays, const Cost& most,
                                         std::optional<Target> target) {
  if (!target) {
    const auto on_gpu = costs_at_most(arrays, most, Target::cuda(90));
    return on_gpu ? costs_at_most(arrays, most, Target::cpu()) : on_gpu;
  }
  const Plan made = plan(arrays, {}, target);
  std::int64_t bytes = 0;
  for (const Step& step : made.steps()) bytes += step.bytes_read + step.bytes_written;
  const double passes = static_cast<double>(bytes) /
                        static_cast<double>(arrays[0].size() * itemsize(arrays[0].dtype()));
  if (made.steps().size() <= most.launches && passes <= most.passes)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << made.steps().size() << " launches and " << passes << " passes for " << arrays[0].dtype()
         << ' ' << arrays[0].shape() << '\n'
         << made.explain();
}

}  // namespace sinter::testing
