// The generated kernels of the special functions and of the draws by rejection.
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/reference/group.hpp"
#include "tests/support/goodness_of_fit.hpp"

namespace sinter::testing {
namespace {

SINTER_EMULATED_SUITE(EmulatedSpecial, sm_90);

TEST_P(EmulatedSpecial, Functions) {
  int checked = 0;
  for (const reference::GroupLocation& location : reference::find_groups()) {
    if (location.name != "special_float16_all") continue;
    const reference::Group group = load_group(location);
    eval(group.results());
    for (const auto& [label, result, expected, tolerance] : group.value_cases) {
      EXPECT_EQ(differences(reference::download(result), expected, tolerance), "") << label;
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

TEST_P(EmulatedSpecial, Draws) {
  random::Generator rng(1);
  // Half of a Poisson count whose mean is exponential: a geometric one, with ratio 30 / 31.
  const Array counts = rng.binomial(rng.poisson(rng.gamma(1, 60, {9999}), {9999}), 0.5, {9999});
  eval_as_one_kernel({counts});
  EXPECT_TRUE(follows(counts, [](double k) { return 1 - std::pow(30. / 31, k + 1); }));
}

}  // namespace
}  // namespace sinter::testing
