// Fourier transforms, against the sums that define them.
#include <numbers>
#include <numeric>
#include <thread>

#include <gmock/gmock.h>
#include <omp.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/residuals.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using fft::Norm;
using std::int64_t;

SINTER_DEVICE_SUITE(Fourier);

// Each line along `axis` replaced by `length` elements, of which `element(line, k)` gives each.
Numbers along(const Numbers& a, int64_t axis, int64_t length,
              const std::function<Number(const std::vector<Number>&, int64_t)>& element) {
  const auto own = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(a.shape) : axis);
  const int64_t inner =
      std::accumulate(a.shape.begin() + own + 1, a.shape.end(), int64_t{1}, std::multiplies());
  const int64_t old_length = a.shape[own], outer = std::ssize(a.values) / old_length / inner;
  Numbers result{a.shape, std::vector<Number>(static_cast<std::size_t>(outer * length * inner))};
  result.shape[own] = length;
  for (int64_t place = 0; place < outer * inner; ++place) {
    std::vector<Number> line;
    line.reserve(static_cast<std::size_t>(old_length));
    for (int64_t j = 0; j < old_length; ++j)
      line.push_back(a.values.begin()[(place / inner * old_length + j) * inner + place % inner]);
    for (int64_t k = 0; k < length; ++k)
      result.values.begin()[(place / inner * length + k) * inner + place % inner] =
          element(line, k);
  }
  return result;
}

Number wave(int64_t j, int64_t k, int64_t n) {
  return std::polar(1.0,
                    2 * std::numbers::pi * static_cast<double>(j * k % n) / static_cast<double>(n));
}

// The first `kept` elements of an unscaled transform of `n` points.
Numbers dft(const Numbers& a, int64_t axis, int64_t n, bool is_inverse = false, int64_t kept = -1) {
  return along(a, axis, kept < 0 ? n : kept, [&](const std::vector<Number>& line, int64_t k) {
    Number total;
    for (int64_t j = 0; j < std::min(n, std::ssize(line)); ++j)
      total += line.begin()[j] * (is_inverse ? wave(j, k, n) : conj(wave(j, k, n)));
    return total;
  });
}

Numbers dft_to_real(const Numbers& a, int64_t axis, int64_t n) {
  return along(a, axis, n, [&](const std::vector<Number>& line, int64_t k) {
    double total = 0;
    for (int64_t j = 0; j < std::min(n / 2 + 1, std::ssize(line)); ++j)
      total += (j == 0 || 2 * j == n ? 1 : 2) * (line.begin()[j] * wave(j, k, n)).real();
    return Number(total);
  });
}

::testing::AssertionResult is_transform(const Array& actual, DType dtype, const Numbers& expected) {
  return agrees(actual, dtype, expected, {32 * finfo(dtype).eps, largest(expected)});
}

// All four kinds of transform.
void expect_transforms(const Shape& shape, const Shape& axes, const Shape& points, DType real,
                       Placement placement = Placement::dense) {
  SCOPED_TRACE(to_string(shape) + " over " + to_string(axes) + " to " + to_string(points) + " " +
               std::string(to_string(real)) + " " + ::testing::PrintToString(placement));
  const DType complex = result_type(real, complex64);
  const Numbers x = random_numbers(shape, real), z = random_numbers(shape, complex);
  Numbers forward = z, inverse = z, from_real = x, to_real = z;
  double count = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const bool is_last = i + 1 == axes.size();
    forward = dft(forward, axes[i], points[i]);
    inverse = dft(inverse, axes[i], points[i], true);
    from_real = dft(from_real, axes[i], points[i], false, is_last ? points[i] / 2 + 1 : -1);
    to_real =
        is_last ? dft_to_real(to_real, axes[i], points[i]) : dft(to_real, axes[i], points[i], true);
    count *= static_cast<double>(points[i]);
  }
  const fft::AxesOptions options{points, axes};
  const Array spectrum = stored(z, complex, placement);
  EXPECT_TRUE(is_transform(fft::irfftn(spectrum, options), real, 1 / count * to_real));
  EXPECT_TRUE(is_transform(fft::fftn(spectrum, options), complex, forward));
  EXPECT_TRUE(is_transform(fft::ifftn(spectrum, options), complex, 1 / count * inverse));
  EXPECT_TRUE(is_transform(fft::rfftn(stored(x, real, placement), options), complex, from_real));
}

TEST_P(Fourier, TakesAnyLength) {
  for (const int n : {1, 2, 3, 4, 15, 16, 31, 131, 256}) {
    expect_transforms({n}, {0}, {n}, float64);
    expect_transforms({3, n}, {-1}, {n}, float32);
  }
}

TEST_P(Fourier, TakesAnyAxesInAnyOrder) {
  const Shape shape{4, 5, 6, 3};
  for (const Shape& axes : std::vector<Shape>{{0},
                                              {1},
                                              {3},
                                              {0, 1},
                                              {1, 2},
                                              {2, 3},
                                              {3, 2},
                                              {0, 2},
                                              {0, 1, 2},
                                              {3, 0, 2},
                                              {0, 1, 2, 3},
                                              {2, 3, 1, 0}}) {
    Shape points;
    for (const int64_t axis : axes) points.push_back(shape.begin()[axis]);
    expect_transforms(shape, axes, points, axes.size() % 2 == 0 ? float32 : float64);
  }
  expect_transforms({2, 3, 2, 3, 2}, {0, 1, 2, 3, 4}, {2, 3, 2, 3, 2}, float64);
  expect_transforms({37, 19}, {0}, {37}, float32);
}

TEST_P(Fourier, CutsAndPads) {
  expect_transforms({5, 6}, {0, 1}, {8, 3}, float64);
  expect_transforms({5, 6}, {1, 0}, {1, 14}, float64);
  expect_transforms({5, 6}, {0, 1}, {4, 1}, float32);
  EXPECT_EQ(fft::fftn(ones({5, 6, 7}), {.shape = {-1, 4}}).shape(), Shape(5, 6, 4));
  EXPECT_TRUE(is_transform(fft::fft(zeros({0}), {.n = 2}), complex128, {{2}, {0, 0}}));
  EXPECT_EQ(fft::irfft2(ones({0, 4, 3})).to_vector<double>().size(), 0);
}

TEST_P(Fourier, TakesViews) {
  using enum Placement;
  for (const Placement placement : {column_major, sliced, shifted, flipped, pending}) {
    expect_transforms({6, 10}, {0, 1}, {6, 10}, float32, placement);
    expect_transforms({3, 7}, {1}, {7}, float64, placement);
  }
}

// cuFFT has other kernels for long lines, which treat what breaks the symmetry in other ways.
TEST_P(Fourier, IgnoresWhatBreaksTheSymmetryOfALongSpectrum) {
  for (const int n : {4096, 1 << 16}) {
    Array z = zeros({4, n / 2 + 1}, complex64);
    z.at(0, Slice(0, _, n / 2)) = std::complex(0.0, 1e6);
    z.at(1, -1) = 1e6;
    z.at(3, -1) = -1e6;
    EXPECT_LT(max(abs(fft::irfft2(z))).item<double>(), 1e-4) << n;
    EXPECT_LT(max(abs(fft::irfft(z(0)))).item<double>(), 1e-4) << n;
  }
}

TEST_P(Fourier, HasNumPysNormsAndDefaults) {
  const Numbers x = random_numbers({4, 6}, float64), z = random_numbers({4, 6}, complex128);
  const Array real = stored(x, float64), complex = stored(z, complex128);
  for (const auto& [norm, power] :
       {std::pair(Norm::backward, 0.0), {Norm::ortho, 0.5}, {Norm::forward, 1.0}}) {
    const auto there = [power](double n) { return std::pow(n, -power); };
    const auto back = [power](double n) { return std::pow(n, power - 1); };
    const auto conjugate = [](Numbers a) {
      for (Number& element : a.values) element = conj(element);
      return a;
    };
    EXPECT_TRUE(is_transform(fft::fft(real, {.norm = norm}), complex128, there(6) * dft(x, 1, 6)));
    EXPECT_TRUE(is_transform(fft::ifft(complex, {.axis = 0, .norm = norm}), complex128,
                             back(4) * dft(z, 0, 4, true)));
    EXPECT_TRUE(is_transform(fft::rfft(real, {.norm = norm}), complex128,
                             there(6) * dft(x, 1, 6, false, 4)));
    EXPECT_TRUE(is_transform(fft::irfft(complex, {.norm = norm}), float64,
                             back(10) * dft_to_real(z, 1, 10)));
    EXPECT_TRUE(is_transform(fft::hfft(complex, {.n = 9, .norm = norm}), float64,
                             there(9) * dft_to_real(conjugate(z), 1, 9)));
    EXPECT_TRUE(is_transform(fft::ihfft(real, {.norm = norm}), complex128,
                             back(6) * dft(x, 1, 6, true, 4)));
    EXPECT_TRUE(is_transform(fft::fft2(complex, {.norm = norm}), complex128,
                             there(24) * dft(dft(z, 0, 4), 1, 6)));
    EXPECT_TRUE(is_transform(fft::ifft2(fft::fft2(complex, {.norm = norm}), {.norm = norm}),
                             complex128, z));
    EXPECT_TRUE(
        is_transform(fft::irfft2(fft::rfft2(real, {.norm = norm}), {.norm = norm}), float64, x));
  }
}

TEST_P(Fourier, ChoosesItsPrecisionAsNumPyDoes) {
  for (const DType dtype : {bool_, int8, uint64, float16, bfloat16}) {
    const bool is_half = dtype == float16 || dtype == bfloat16;
    EXPECT_TRUE(is_transform(fft::rfft(array({1, 1, 0, 0}, dtype)),
                             is_half ? complex64 : complex128, {{3}, {2, {1, -1}, 0}}));
    EXPECT_EQ(fft::hfft(ones({3}, dtype)).dtype(), is_half ? float32 : float64);
  }
}

TEST_P(Fourier, LeavesItsInputAsItWas) {
  const Numbers z = random_numbers({16, 9}, complex128);
  const Numbers expected = dft_to_real(dft(z, 0, 16, true), 1, 16);
  const fft::AxesOptions unscaled{.norm = Norm::forward};
  const Array kept = stored(z, complex128), computed = kept * 1,
              from_a_call = fft::ifft(fft::fft(kept));
  for (const Array& spectrum : {kept, computed, from_a_call}) {
    const Array first = fft::irfft2(spectrum, unscaled), second = fft::irfft2(spectrum),
                twice = 2 * spectrum;
    eval(first, second, twice);
    EXPECT_TRUE(is_transform(first, float64, expected));
    EXPECT_TRUE(is_transform(second, float64, 1.0 / 256 * expected));
    EXPECT_TRUE(is_transform(twice, complex128, 2 * z));
    EXPECT_TRUE(is_transform(spectrum, complex128, z));
  }
}

TEST_P(Fourier, RunsInARecordedLoop) {
  const Numbers x = random_numbers({8, 12}, float64);
  const Array shift = exp(make_complex(0, -2 * std::numbers::pi * fft::rfftfreq(12)));
  const Arrays end = iterate(12 * 3 + 1, {stored(x, float64)}, [&](const Arrays& state) -> Arrays {
    return {fft::irfft2(fft::rfft2(state[0]) * shift)};
  });
  const Numbers rolled = along(x, 1, 12, [](const std::vector<Number>& line, int64_t k) {
    return line.begin()[(k + 11) % 12];
  });
  EXPECT_TRUE(agrees(end[0], float64, rolled, {1e-12, largest(x)}));
}

TEST_P(Fourier, CountsItsWorkspaceAndOutlivesItsPlans) {
  const Array long_prime = ones({100'003}, complex64);
  eval(long_prime);
  reset_stats();
  const int64_t before = stats().bytes_in_use;
  eval(fft::fft(long_prime));
  EXPECT_GT(stats().peak_bytes - before, 2 * 8 * long_prime.size());
  for (int n = 2; n < 60; ++n) EXPECT_NEAR(fft::fft(ones({n}))(0).item<Number>().real(), n, 1e-10);
}

TEST_P(Fourier, GivesTheSameBitsOnAnyThreads) {
  const Array x = stored(random_numbers({3, 150, 200}), float32);
  const auto bits = [&](int threads) {
    std::vector<std::byte> bytes;
    std::thread([&] {
      omp_set_num_threads(threads);
      bytes = fft::irfft2(fft::rfft2(x)).to_bytes();
    }).join();
    return bytes;
  };
  EXPECT_EQ(bits(1), bits(3));
}

TEST_P(Fourier, ListsAndShiftsFrequencies) {
  EXPECT_THAT(fft::fftfreq(5, 0.1).to_vector<double>(), ::testing::ElementsAre(0, 2, 4, -4, -2));
  EXPECT_THAT(fft::fftfreq(4).to_vector<double>(), ::testing::ElementsAre(0, 0.25, -0.5, -0.25));
  EXPECT_THAT(fft::rfftfreq(5, 0.1, float32).to_vector<float>(), ::testing::ElementsAre(0, 2, 4));
  const Array a = reshape(arange(6), {2, 3});
  EXPECT_THAT(fft::fftshift(a).to_vector<int64_t>(), ::testing::ElementsAre(5, 3, 4, 2, 0, 1));
  EXPECT_THAT(fft::ifftshift(a, -1).to_vector<int64_t>(), ::testing::ElementsAre(1, 2, 0, 4, 5, 3));
}

TEST(FourierPlans, ScalingJoinsANeighbour) {
  const Array z = ones({64, 64}, complex64), x = ones({64, 64}, float32);
  eval(z, x);
  const auto kinds = [](const Array& result) {
    const std::vector steps = plan({result}, {}, Target::cuda(90)).steps();
    std::vector<StepKind> all(steps.size());
    std::ranges::transform(steps, all.begin(), &Step::kind);
    return all;
  };
  constexpr StepKind kernel = StepKind::kernel, transform = StepKind::fft;
  using ::testing::ElementsAre;
  EXPECT_THAT(kinds(fft::fft2(z)), ElementsAre(transform));
  EXPECT_THAT(kinds(fft::fft(z, {.axis = 0})), ElementsAre(transform));
  EXPECT_THAT(kinds(abs(fft::ifft2(z))), ElementsAre(transform, kernel));
  EXPECT_THAT(kinds(fft::ifft2(z * z)), ElementsAre(kernel, transform));
  EXPECT_THAT(kinds(2 * fft::ifft(fft::fft(z))), ElementsAre(transform, transform, kernel));
  EXPECT_THAT(kinds(fft::irfft(z * z)), ElementsAre(kernel, transform));
  // Beside the two transforms, the spectrum is read once and written once.
  EXPECT_TRUE(costs_at_most({fft::irfft2(fft::rfft2(x) * x(0, Slice(0, 33)))}, {5, 7}));
  EXPECT_THAT(plan({fft::rfft2(x)}, {}, Target::cuda(90)).explain(),
              ::testing::HasSubstr("cuFFT rfft"));
}

TEST(FourierErrors, NameTheFunctionAndTheCause) {
  const Array a = ones({4, 6});
  EXPECT_ERROR(fft::fft(a, {.n = 0}), ValueError, "fft", "n is 0");
  EXPECT_ERROR(fft::ifft(a, {.axis = 2}), ShapeError, "ifft", "axis 2");
  EXPECT_ERROR(fft::fft(array(1.0)), ShapeError, "fft");
  EXPECT_ERROR(fft::fft(ones({0})), ValueError, "fft", "0 points");
  EXPECT_ERROR(fft::irfft(ones({1})), ValueError, "irfft", "0 points");
  EXPECT_ERROR(fft::rfft(a.astype(complex64)), DTypeError, "rfft", "complex64");
  EXPECT_ERROR(fft::fft2(ones({4})), ShapeError, "fft2");
  EXPECT_ERROR(fft::fftn(a, {.axes = {0, -2}}), ShapeError, "fftn");
  EXPECT_ERROR(fft::fftn(a, {.shape = Shape{2}, .axes = {0, 1}}), ShapeError, "fftn",
               "a length for each");
  EXPECT_ERROR(fft::fftfreq(0), ValueError, "fftfreq", "n is 0");
  EXPECT_ERROR(fft::rfftfreq(4, 0), ValueError, "rfftfreq", "apart");
}

}  // namespace
}  // namespace sinter::testing
