// Fusion never changes an elementwise result, even where NumPy's answer allows a few ULPs.
#include <cmath>
#include <limits>

#include "tests/reference/compare.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::reference {
namespace {

SINTER_DEVICE_SUITE(FusedRounding);

Array awkward_values(DType dtype, double phase) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<std::complex<double>> values{0.0,  -0.0,  infinity, -infinity, std::nan(""),
                                           6e-8, 1e-40, 6e4,      3e38,      1e-310};
  while (values.size() < 1003) {
    const double angle = phase * static_cast<double>(values.size());
    values.emplace_back(4 * std::sin(angle), std::cos(3 * angle));
  }
  return from_host(values, {values.size()}, dtype);
}

// Each invites an FMA, a reassociation or a skipped rounding.
std::vector<Array> chains(DType dtype) {
  const Array x = awkward_values(dtype, 1.1);
  const Array y = flip(awkward_values(dtype, 2.3));
  eval(x, y);
  return {
      x * y + x,
      x * x - y * y,
      (x + 0.1) + 1000 - 1000,
      x / 3 * 3 / y,
      1 / sqrt(x),
      log(exp(x)) * y + tanh(x * y),
      where(x < y, x * y, -x) + y,
      x.astype(float16).astype(dtype) * y,
  };
}

void expect_fusion_changes_nothing(DType dtype) {
  const std::vector<Array> fused = chains(dtype);
  const std::vector<Array> unfused = chains(dtype);
  eval(fused);
  eval(unfused, {.fuse = false});
  for (std::size_t i = 0; i < fused.size(); ++i) {
    EXPECT_EQ(differences(download(fused[i]), download(unfused[i]), {}), "") << "chain " << i;
  }
}

TEST_P(FusedRounding, Float16) { expect_fusion_changes_nothing(float16); }
TEST_P(FusedRounding, Bfloat16) { expect_fusion_changes_nothing(bfloat16); }
TEST_P(FusedRounding, Float32) { expect_fusion_changes_nothing(float32); }
TEST_P(FusedRounding, Float64) { expect_fusion_changes_nothing(float64); }
TEST_P(FusedRounding, Complex64) { expect_fusion_changes_nothing(complex64); }

}  // namespace
}  // namespace sinter::reference
