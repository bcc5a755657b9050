// The emulator's compiler takes some code that NVRTC does not.
#include <gmock/gmock.h>

#include <sinter/sinter.hpp>

#include "backend/cuda/codegen/codegen.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"

namespace sinter::testing {
namespace {

TEST(CudaSource, SolversCompile) {
  const Array small = ones({100, 3, 3}, complex64), medium = ones({100, 20, 20}, float32);
  const Array tall = ones({100, 40, 3}, complex128), large = ones({200, 200});
  const Arrays results{linalg::inv(small),          linalg::det(small),
                       linalg::cholesky(small),     linalg::solve_triangular(small, small),
                       linalg::qr(small).q,         linalg::svd(small).u,
                       linalg::eigh(small).vectors, linalg::det(medium),
                       linalg::svd(medium).u,       linalg::qr(tall).q,
                       linalg::lu(tall).u,          linalg::det(large)};
  const passes::Plan made = make_plan(passes::capture(graph::Walk(results)).program, {}, {90});
  int compiled = 0;
  for (const passes::Launch launch : launches(made)) {
    if (!std::holds_alternative<passes::CallStep>(launch[0].work)) continue;
    for (const cuda::Generated& kernel : cuda::generate(made, launch)) {
      EXPECT_THAT(cuda::compile({kernel.complete_source(), 90}), ::testing::HasSubstr("sinter_"));
      ++compiled;
    }
  }
  EXPECT_EQ(compiled, 13);
}

}  // namespace
}  // namespace sinter::testing
