// The kernels of tiny and Kronecker products, on an emulated GPU.
#include <numeric>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;

SINTER_EMULATED_SUITE(EmulatedProducts, sm_90);

TEST_P(EmulatedProducts, TeamsShareABlock) {
  using Case = std::tuple<int64_t, int64_t, int64_t, DType>;
  for (const Case& sizes : {Case{8, 8, 8, float64}, {5, 3, 7, float32}, {15, 16, 16, complex128}}) {
    const int64_t m = get<0>(sizes), n = get<1>(sizes), k = get<2>(sizes), batch = 45;
    const DType dtype = get<3>(sizes);
    const Sample a = sample({batch, m, k}, dtype, 1), b = sample({batch, n, k}, dtype, 2),
                 c = sample({batch, n, m}, dtype, 3);
    const Array y = gemm(a.array, b.array, swapaxes(c.array, 1, 2),
                         {.alpha = 2, .beta = -1, .transpose_b = true});
    eval_as_one_kernel({y});
    EXPECT_TRUE(matches(real(y), tabulate(batch * m * n, [&](int64_t at) {
                          const int64_t matrix = at / (m * n), i = at / n % m, j = at % n;
                          double total = 0;
                          for (int64_t l = 0; l < k; ++l)
                            total += a[(matrix * m + i) * k + l] * b[(matrix * n + j) * k + l];
                          return 2 * total - c[(matrix * n + j) * m + i];
                        })));
  }
}

TEST_P(EmulatedProducts, KroneckerFactorsApplyOnTheChip) {
  for (const Shape& sizes : {Shape{3, 4, 2}, Shape{5, 7, 8, 8, 3}}) {
    const int64_t batch = sizes.size() == 3 ? 100 : 2;
    const int64_t length =
        std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
    const Sample x = sample({batch, length}, float64);
    Values expected = x.host;
    std::vector<Array> factors;
    for (int64_t gap = length; const int64_t n : sizes) {
      gap /= n;
      const Sample factor = sample({batch, n, n}, float64, static_cast<unsigned>(gap));
      factors.push_back(factor.array);
      expected = tabulate(batch * length, [&](int64_t at) {
        const int64_t i = at / gap % n;
        double total = 0;
        for (int64_t j = 0; j < n; ++j) {
          total += factor[(at / length * n + i) * n + j] *
                   expected[static_cast<std::size_t>(at + (j - i) * gap)];
        }
        return total;
      });
    }
    EXPECT_TRUE(matches(kron_matvec(factors, x.array), expected, 1e-12));
  }
}

}  // namespace
}  // namespace sinter::testing
