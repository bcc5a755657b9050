#include "tests/support/samples.hpp"

#include <cmath>
#include <random>

namespace sinter::testing {

Sample sample(const Shape& shape, DType dtype, unsigned seed) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  std::mt19937 random(seed);
  Values host(static_cast<std::size_t>(count));
  for (double& value : host) value = static_cast<double>(random() % 256) / 64 - 2;
  return {from_host(host, shape, dtype), host};
}

Array input(const Shape& shape, DType dtype) {
  Array values = zeros(shape, dtype);
  eval(values);
  return values;
}

Values tabulate(std::int64_t count, const std::function<double(std::int64_t)>& element) {
  Values values;
  values.reserve(static_cast<std::size_t>(count));
  for (std::int64_t position = 0; position < count; ++position) values.push_back(element(position));
  return values;
}

::testing::AssertionResult matches(const Array& actual, const Values& expected, double tolerance) {
  const Values values = actual.to_vector<double>();
  if (values.size() != expected.size()) {
    return ::testing::AssertionFailure() << values.size() << " elements, not " << expected.size();
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double got = values[i];
    const double wanted = expected[i];
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (std::isfinite(wanted) &&
        std::abs(got - wanted) <= tolerance * std::fmax(1, std::abs(wanted)))
      continue;
    return ::testing::AssertionFailure()
           << "element " << i << " of " << actual.shape() << " is " << got << ", not " << wanted;
  }
  return ::testing::AssertionSuccess();
}

std::size_t step_count(const std::vector<Array>& arrays, const Options& options) {
  const Plan for_gpu = plan(arrays, options, Target::cuda(90));
  const Plan for_cpu = plan(arrays, options, Target::cpu());
  EXPECT_EQ(for_gpu.steps().size(), for_cpu.steps().size())
      << for_gpu.explain() << for_cpu.explain();
  return for_gpu.steps().size();
}

}  // namespace sinter::testing
