// Convolutions against a plain loop, at sizes that the reference cases cannot hold.
#include <cmath>

#include <gmock/gmock.h>

#include "backend/cuda/jit/nvrtc.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using indexing::_;
using std::int64_t;
using Numbers = std::vector<std::complex<double>>;

// Whole numbers so small that every sum is exact, in any order.
Array small_numbers(int64_t count, DType dtype, unsigned seed) {
  const Array re = floor(sample({count}, float64, seed).array);
  if (dtype != complex64 && dtype != complex128) return re.astype(dtype);
  return make_complex(re, floor(sample({count}, float64, seed + 7).array)).astype(dtype);
}

template <class T>
std::vector<T> by_a_loop(const std::vector<T>& x, const std::vector<T>& v, ConvolveMode mode) {
  std::vector<T> all(x.size() + v.size() - 1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t k = 0; k < v.size(); ++k) all[i + k] += x[i] * v[k];
  }
  const int64_t reach = std::ssize(v) - 1;
  if (mode == ConvolveMode::full) return all;
  if (mode == ConvolveMode::valid) return {all.begin() + reach, all.end() - reach};
  return {all.begin() + reach / 2, all.begin() + reach / 2 + std::ssize(x)};
}

void expect_convolves(int64_t length, int64_t taps, DType dtype, ConvolveMode mode) {
  const Array x = small_numbers(2 * length, dtype, 1)(Slice{_, _, -2});
  const Array v = small_numbers(3 * taps, dtype, 2)(Slice{1, _, 3});
  const Numbers expected =
      by_a_loop(x.to_vector<std::complex<double>>(), v.to_vector<std::complex<double>>(), mode);
  const Array y = convolve(x, v, mode);
  EXPECT_EQ(y.dtype(), dtype);
  EXPECT_TRUE(y.to_vector<std::complex<double>>() == expected)
      << length << " by " << taps << " of " << dtype;
}

void expect_infinities_stay_put(int64_t length, int64_t taps) {
  Values x(static_cast<std::size_t>(length), 1), v(static_cast<std::size_t>(taps), 1);
  const auto expect_as_a_loop = [&] {
    const Array y = convolve(from_host(x).astype(float32), from_host(v).astype(float32));
    EXPECT_TRUE(matches(y, by_a_loop(x, v, ConvolveMode::full)));
  };
  x[x.size() / 2] = NAN;
  expect_as_a_loop();
  x[x.size() / 2] = 1;
  v[v.size() / 2] = INFINITY;
  expect_as_a_loop();
}

SINTER_DEVICE_SUITE(Convolve);

TEST_P(Convolve, MatchesALoop) {
  for (const ConvolveMode mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid}) {
    for (const int64_t taps : {5, 16, 17, 255, 256}) expect_convolves(3841, taps, float32, mode);
    expect_convolves(1500, 1100, float32, mode);
    expect_convolves(1100, 1090, float32, mode);
  }
  expect_convolves(400'000, 5, float32, ConvolveMode::full);
  for (const DType dtype : {int32, int64, float64, complex64, complex128})
    expect_convolves(1400, 300, dtype, ConvolveMode::full);
}

TEST_P(Convolve, SpreadsNoInfinityOrNaNBeyondItsTerms) {
  expect_infinities_stay_put(2500, 7);
  expect_infinities_stay_put(2500, 300);
}

TEST_P(Convolve, TakesMemoryOnlyForItsResult) {
  const Array x = input({20'000}), v = input({3000});
  reset_stats();
  const int64_t before = stats().bytes_in_use;
  eval(convolve(x, v));
  // A short result has a row for each share of the taps, up to a fixed total.
  EXPECT_LT(stats().peak_bytes - before, 9 << 20);
}

TEST_P(Convolve, KeepsALongSumAccurate) {
  const Array y =
      convolve(full({100'200}, 0.1, float32), ones({100'000}, float32), ConvolveMode::valid);
  EXPECT_TRUE(matches(y, Values(201, 10'000), 1e-5));
}

TEST_P(Convolve, RunsInARecordedLoop) {
  for (const int64_t taps : {3, 40}) {
    const Array start = small_numbers(3000, float64, 1), v = small_numbers(taps, float64, 2);
    Values expected = start.to_vector<double>();
    for (int step = 0; step < 6; ++step)
      expected = by_a_loop(expected, v.to_vector<double>(), ConvolveMode::same);
    const Arrays end = iterate(6, {start}, [&](const Arrays& state) -> Arrays {
      return {convolve(state[0], v, ConvolveMode::same)};
    });
    EXPECT_TRUE(matches(end[0], expected));
  }
}

TEST(ConvolvePlan, FusesAShortFilterWithItsNeighbours) {
  const Array x = input({1 << 22});
  for (const int64_t taps : {5, 16}) {
    const Array y = tanh(convolve(2 * x, input({taps})));
    EXPECT_TRUE(costs_at_most({y}, {.launches = 1, .passes = 2.01}));
    EXPECT_THAT(plan({y}, {}, Target::cuda(90)).explain(), ::testing::HasSubstr("in patches"));
  }
}

TEST(ConvolvePlan, ReadsAndWritesOnceForALongFilter) {
  const Array x = input({1 << 22}), v = input({10'000});
  EXPECT_TRUE(costs_at_most({convolve(x, v)}, {.launches = 1, .passes = 2.01}));
  EXPECT_TRUE(costs_at_most({correlate(x, v)}, {.launches = 1, .passes = 2.01}));
  EXPECT_EQ(step_count({correlate(v, v, ConvolveMode::full)}), 2);
  EXPECT_EQ(step_count({correlate(x, x(Slice{9, _}))}), 2);
}

TEST(ConvolveErrors, NameTheCall) {
  EXPECT_ERROR(convolve(ones({2, 3}), ones({2})), ShapeError, "convolve", "(2, 3)", "nn::conv");
  EXPECT_ERROR(correlate(ones({2}), ones({0})), ShapeError, "correlate", "no elements");
}

SINTER_EMULATED_SUITE(EmulatedConvolve, sm_90);

TEST_P(EmulatedConvolve, MatchesALoop) {
  emulator::launched_kernels().clear();
  expect_convolves(2000, 290, float32, ConvolveMode::full);
  expect_convolves(1200, 1030, float32, ConvolveMode::valid);
  expect_infinities_stay_put(200, 50);
  expect_convolves(1200, 40, int64, ConvolveMode::same);
  expect_convolves(700, 23, complex128, ConvolveMode::full);
#if SINTER_HAS_CUDA
  // NVRTC refuses some code that the emulator's compiler takes.
  int compiled = 0;
  for (const cuda::Generated& kernel : emulator::launched_kernels()) {
    if (kernel.entry_point != "sinter_convolve") continue;
    EXPECT_EQ(cuda::compile_errors(kernel.complete_source(), "kernel.cu").value_or(""), "");
    ++compiled;
  }
  EXPECT_GT(compiled, 0);
#endif
}

}  // namespace
}  // namespace sinter::testing
