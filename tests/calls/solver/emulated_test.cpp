// The generated kernels of the solvers, without a GPU.
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/residuals.hpp"

namespace sinter::testing {
namespace {

SINTER_EMULATED_SUITE(EmulatedSolvers, sm_90);

TEST_P(EmulatedSolvers, Eliminate) {
  expect_solution(regular_matrices({70, 3, 3}, complex64), random_numbers({70, 3, 2}, complex64),
                  complex64, Placement::sliced);
  expect_lu(random_numbers({3, 5, 5}), float64);
  expect_lu(overwritten(random_numbers({3, 40, 6}), 0,
                        [](auto /*row*/, auto column) { return column == 2; }),
            float64);
  expect_triangular_solution(definite_matrices({3, 4, 4}, float32), random_numbers({3, 4, 1}),
                             float32, {.lower = true});
  expect_cholesky(definite_matrices({3, 4, 4}, complex128), complex128);
}

TEST_P(EmulatedSolvers, Reflect) {
  expect_qr(random_numbers({3, 4, 2}, complex64), complex64, linalg::QrMode::complete);
  expect_qr(random_numbers({2, 40, 6}, complex128), complex128, linalg::QrMode::reduced);
}

TEST_P(EmulatedSolvers, Rotate) {
  const Numbers a = random_numbers({70, 3, 3}, complex64);
  const auto is_last = [](auto /*row*/, auto column) { return column == 2; };
  for (const Numbers& any : {a, 0x1p100 * a, overwritten(a, 0, is_last), 0 * a})
    expect_svd(any, complex64, {});
  expect_eigh(definite_matrices({70, 4, 4}, complex128), complex128);
}

}  // namespace
}  // namespace sinter::testing
