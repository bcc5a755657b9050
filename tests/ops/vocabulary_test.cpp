// The calculus, signals, polynomials, coordinates, sets and grids of bins: their natural calls,
// errors, kernels and extremes. The reference cases check their ordinary values.
#include <cmath>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;

TEST(Vocabulary, BracesMeanWhatTheyLookLike) {
  const Array v = array({0.0, 1.0, 4.0}), edges = array({0, 2, 4});
  EXPECT_TRUE(matches(gradient(v, {.spacing = 2})[0], {0.5, 1, 1.5}));
  EXPECT_TRUE(matches(diag(v)(diag_indices(3)), {0, 1, 4}));
  EXPECT_TRUE(matches(lexsort(array({{2, 1, 0}, {1, 1, 0}})), {2, 1, 0}));
  EXPECT_TRUE(matches(gradient(v, {.spacing = {v}})[0], {1, 1, 1}));
  EXPECT_EQ(sliding_window_view(v, 2).shape(), (Shape{2, 2}));
  EXPECT_EQ(histogram2d(v, v).counts.shape(), (Shape{10, 10}));
  EXPECT_EQ(histogram2d(v, v, {.density = true}).counts.shape(), (Shape{10, 10}));
  EXPECT_EQ(histogram2d(v, v, 3).counts.shape(), (Shape{3, 3}));
  EXPECT_EQ(histogram2d(v, v, {3, 4}).counts.shape(), (Shape{3, 4}));
  EXPECT_EQ(histogram2d(v, v, {edges, v.size()}).counts.shape(), (Shape{2, 3}));
  EXPECT_EQ(histogram2d(v, v, std::vector{4, 5}).counts.shape(), (Shape{4, 5}));
  EXPECT_TRUE(matches(histogramdd(v, 2, {.range = {{0, 2}}}).counts, {1, 1}));
  EXPECT_TRUE(matches(histogram_bin_edges(v, 2, {0, 1}), {0, 0.5, 1}));
  EXPECT_TRUE(matches(select({v > 2, v > 0}, {v, -v}), {0, -1, 4}));
  EXPECT_TRUE(matches(select({v > 2}, std::vector{v}, 7), {7, 7, 4}));
  EXPECT_EQ(block({{v, v}}).shape(), (Shape{1, 6}));
  EXPECT_EQ(block({{v}, {v}}).shape(), (Shape{2, 3}));
  EXPECT_EQ(hanning(4, float16).dtype(), float16);
  EXPECT_TRUE(matches(polymul(polyder(array({5})), v), {0, 0, 0}));
}

TEST(Vocabulary, ErrorsOfSampledFunctions) {
  const Array a = zeros({2, 3}), v = zeros({3}), z = zeros({3}, complex64);
  EXPECT_ERROR(interp(0, v, a), ShapeError, "interp", "(3,)", "(2, 3)");
  EXPECT_ERROR(interp(0, Array(), Array()), ShapeError, "interp", "(0,)");
  EXPECT_ERROR(interp(z, v, v), DTypeError, "interp", "complex64");
  EXPECT_ERROR(interp(v, v, v, {.left = z(0)}), DTypeError, "interp", "complex64");
  EXPECT_ERROR(interp(v, v, v, {.period = 0}), ValueError, "interp", "period");
  EXPECT_ERROR(interp(v, v, v, {.left = 1, .period = 2}), ValueError, "interp", "left");
  EXPECT_ERROR(gradient(a, {.edge_order = 3}), ValueError, "gradient", "edge_order");
  EXPECT_ERROR(gradient(a, {.edge_order = 2}), ShapeError, "gradient", "axis 0", "3 samples");
  EXPECT_ERROR(gradient(a, {.spacing = {v}}), ShapeError, "gradient", "2 axes");
  EXPECT_ERROR(gradient(a, {.spacing = {v, v}}), ShapeError, "gradient", "(3,)", "axis 0");
  EXPECT_ERROR(gradient(v, {.spacing = {z}}), DTypeError, "gradient", "complex64");
  EXPECT_ERROR(gradient(a, {.axes = {1, -1}}), ShapeError, "gradient", "1");
  EXPECT_ERROR(trapezoid(a, {.x = v, .axis = 0}), ShapeError, "trapezoid", "(3,)", "axis 0");
  EXPECT_ERROR(trapezoid(array(1)), ShapeError, "trapezoid", "axis");
  EXPECT_ERROR(unwrap(z), DTypeError, "unwrap", "complex64");
  EXPECT_ERROR(unwrap(v, {.period = 0}), ValueError, "unwrap", "period");
  EXPECT_ERROR(unwrap(v, {.axis = 1}), ShapeError, "unwrap", "axis");
  EXPECT_ERROR(hamming(-1), ValueError, "hamming", "-1");
  EXPECT_ERROR(bartlett(5, int32), DTypeError, "bartlett", "int32");
  EXPECT_ERROR(kaiser(5, NAN), ValueError, "kaiser", "beta");
  EXPECT_ERROR(geomspace(0, 1), ValueError, "geomspace", "zero");
  EXPECT_ERROR(geomspace(-1, 1), ValueError, "geomspace", "sign", "complex");
}

TEST(Vocabulary, ErrorsOfProductsAndPolynomials) {
  const Array a = zeros({2, 3}), v = zeros({3});
  EXPECT_ERROR(cross(a, a, 0), ShapeError, "cross", "(2, 3)", "three");
  EXPECT_ERROR(vdot(a, v), ShapeError, "vdot", "(2, 3)", "(3,)");
  EXPECT_ERROR(matvec(v, v), ShapeError, "matvec", "(3,)");
  EXPECT_ERROR(vecmat(v, a), ShapeError, "vecmat", "(2, 3)", "(3,)");
  EXPECT_ERROR(polyadd(a, v), ShapeError, "polyadd", "(2, 3)");
  EXPECT_ERROR(polysub(v, a), ShapeError, "polysub", "(2, 3)");
  EXPECT_ERROR(polymul(v, a), ShapeError, "polymul", "(2, 3)");
  EXPECT_ERROR(polyder(v, -1), ValueError, "polyder", "-1");
  EXPECT_ERROR(polyint(v, 2, v), ShapeError, "polyint", "3 constants");
  EXPECT_ERROR(polyint(v, INT64_MAX), LimitError, "polyint", "2^24");
  EXPECT_ERROR(poly(a), ShapeError, "poly", "eigenvalues");
  EXPECT_ERROR(vander(a), ShapeError, "vander", "(2, 3)");
  EXPECT_ERROR(vander(v, {.columns = -1}), ShapeError, "vander", "-1");
}

TEST(Vocabulary, ErrorsOfPicking) {
  const Array a = zeros({2, 3}), v = zeros({3}), bytes = zeros({3}, uint8);
  EXPECT_ERROR(sliding_window_view(a, 2), ShapeError, "sliding_window_view", "2 axes");
  EXPECT_ERROR(sliding_window_view(a, 3, 0), ShapeError, "sliding_window_view", "axis 0");
  EXPECT_ERROR(sliding_window_view(v, -1), ShapeError, "sliding_window_view", "-1");
  EXPECT_ERROR(sliding_window_view(zeros({1LL << 40}), 1LL << 39), LimitError,
               "sliding_window_view", "2^56");
  EXPECT_ERROR(indices({2, -1}), ShapeError, "indices", "-1");
  EXPECT_ERROR(tril_indices(-1), ShapeError, "tril_indices", "-1");
  EXPECT_ERROR(triu_indices(1LL << 40), LimitError, "triu_indices", "2^56");
  EXPECT_ERROR(tril_indices_from(v), ShapeError, "tril_indices_from", "(3,)");
  EXPECT_ERROR(diag_indices(2, -1), ValueError, "diag_indices", "-1");
  EXPECT_ERROR(select({v > 0}, {1, 2}), ShapeError, "select", "2 choices");
  EXPECT_ERROR(choose(v, {v}), DTypeError, "choose", "float64");
  EXPECT_ERROR(choose(bytes, {}), ValueError, "choose", "at least one");
  EXPECT_ERROR(heaviside(v.astype(complex64), 0), DTypeError, "heaviside", "complex");
  EXPECT_ERROR(block({}), ValueError, "block", "at least one");
  EXPECT_ERROR(resize(v, {-1}), ShapeError, "resize", "-1");
  EXPECT_ERROR(ediff1d(bytes, {.prepend = 0.5}), DTypeError, "ediff1d", "uint8");
  EXPECT_ERROR(trim_zeros(v, {.axes = 1}), ShapeError, "trim_zeros", "axis");
  EXPECT_ERROR(packbits(v), DTypeError, "packbits", "float64");
  EXPECT_ERROR(unpackbits(bytes, {.count = -25}), ValueError, "unpackbits", "24 bits");
}

TEST(Vocabulary, ErrorsOfGrouping) {
  const Array a = zeros({2, 3}), v = zeros({3});
  EXPECT_ERROR(lexsort({}), ValueError, "lexsort", "at least one");
  EXPECT_ERROR(digitize(v, a), ShapeError, "digitize", "(2, 3)");
  EXPECT_ERROR(unique(v, 1), ShapeError, "unique", "axis");
  EXPECT_ERROR(histogram2d(v, a), ShapeError, "histogram2d", "(3,)", "(2, 3)");
  EXPECT_ERROR(histogram2d(v, v, {2, 0}), ValueError, "histogram2d", "bins is 0");
  EXPECT_ERROR(histogram2d(v, v, 1 << 20), LimitError, "histogram2d", "2^30");
  EXPECT_ERROR(histogram2d(v, v, array({1, 0})), ValueError, "histogram2d", "ascend");
  EXPECT_ERROR(histogramdd(a, {2, 2}), ShapeError, "histogramdd", "3 coordinates");
  EXPECT_ERROR(histogramdd(a, {.range = {{0, 1}}}), ShapeError, "histogramdd", "1 ranges");
  EXPECT_ERROR(histogramdd(a, {.weights = v}), ShapeError, "histogramdd", "weights");
  EXPECT_ERROR(histogramdd(zeros({2, 13})), ShapeError, "histogramdd", "(2, 13)");
  EXPECT_ERROR(histogram_bin_edges(v, 2, {1, 0}), ValueError, "histogram_bin_edges", "range");
  EXPECT_ERROR(bincount(zeros({4, 1}, int8), {.minlength = 1LL << 55}), LimitError, "bincount",
               "2^56");
}

TEST(Vocabulary, FusesIntoItsConsumer) {
  const Array x = input({300, 200}), v = input({200}), p = input({500, 3});
  const Array bytes = input({200}, uint8);
  const auto [rows, columns] = triu_indices_from(x, 1);
  const Arrays slopes = gradient(x, {.spacing = {0.5, v}, .edge_order = 2});
  for (const Array& one : {interp(x, v, v, {.left = 0}),
                           hypot(slopes[0], slopes[1]),
                           trapezoid(exp(x), {.x = v}),
                           unwrap(x),
                           hanning(200) * v,
                           blackman(200),
                           bartlett(200),
                           geomspace(1, 9, 200),
                           cross(p, 2 * p),
                           vdot(x, exp(x)),
                           vander(v, {.columns = 6}),
                           polyder(v),
                           polyint(v),
                           polysub(v, p(0)),
                           indices({30, 20}),
                           x(rows, columns),
                           select({x > 0, x < 0}, {x, 1}),
                           choose(bytes, {x, v}),
                           heaviside(x, 0.5),
                           block({{x, x}, {x, x}}),
                           resize(v, {7, 99}),
                           ediff1d(x, {.prepend = 0}),
                           packbits(x > 0),
                           unpackbits(bytes),
                           bitwise_count(bytes),
                           floor(x.astype(complex64))}) {
    EXPECT_EQ(step_count({one + 1}), 1) << to_dot({one});
  }
  EXPECT_LE(step_count({digitize(x, v) + 1}), 3);
}

TEST(Vocabulary, SlidingWindowsAreNeverStored) {
  const Array line = input({1 << 20}), image = input({1024, 1024}), cube = input({64, 64, 64});
  for (const Array& one :
       {mean(sliding_window_view(line, 5), -1), mean(sliding_window_view(line, 1000), -1),
        stddev(sliding_window_view(image, 20, 0), -1),
        mean(sliding_window_view(2 * image, {3, 3}), {-2, -1}),
        max(sliding_window_view(pad(cube, 1), {3, 3, 3}), {-3, -2, -1})}) {
    EXPECT_TRUE(costs_at_most({one}, {.launches = 1, .passes = 2.05}));
  }
}

// Large enough for a stencil's schedule, in which overlapping windows share their loads.
void expect_sums_of_boxes(int64_t rows, int64_t columns, int steps) {
  const Sample image = sample({rows, columns}, float64);
  Values expected = image.host;
  for (int step = 0; step < steps; ++step) {
    expected = tabulate(rows * columns, [&](int64_t at) {
      double total = 0;
      for (int64_t i = at / columns - 1; i <= at / columns + 1; ++i) {
        for (int64_t j = at % columns - 1; j <= at % columns + 1; ++j) {
          if (i >= 0 && i < rows && j >= 0 && j < columns)
            total += expected[std::size_t(i * columns + j)];
        }
      }
      return total;
    });
  }
  const auto boxes = [](const Arrays& state) -> Arrays {
    return {sum(sliding_window_view(pad(state[0], 1), {3, 3}), {2, 3})};
  };
  const Arrays found = steps == 1 ? boxes({image.array}) : iterate(steps, {image.array}, boxes);
  EXPECT_TRUE(matches(found[0], expected));
}

SINTER_EMULATED_SUITE(EmulatedVocabulary, sm_90);

TEST_P(EmulatedVocabulary, SumsBoxes) { expect_sums_of_boxes(150, 202, 1); }

SINTER_DEVICE_SUITE(VocabularyOnDevice);

TEST_P(VocabularyOnDevice, RaisesWhatOnlyTheDeviceKnowsWhenRead) {
  const Array v = array({3.0, 1.0, 2.0});
  const Array backwards = interp(v, v, v), tangled = digitize(v, v),
              far = choose(array({0, 2}), {v(0), v(1)});
  EXPECT_ERROR(backwards.to_bytes(), ValueError, "interp", "ascend");
  EXPECT_ERROR(tangled.to_bytes(), ValueError, "digitize", "ascend or descend");
  EXPECT_ERROR(far.to_bytes(), IndexError, "choose", "2");
}

TEST_P(VocabularyOnDevice, WaitsForNothingInACompiledFunction) {
  const auto all_of_them = compile([](const Arrays& in) -> Arrays {
    const Array& v = in[0];
    const auto [rows, columns] = tril_indices(2);
    return {interp(2, v, 2 * v),
            gradient(square(v), {.spacing = {v}, .edge_order = 2})[0],
            digitize(2, v),
            lexsort({v, v > 0, -v}),
            outer(v, v)(rows, columns),
            histogram2d(v, v, 2, {.range = {{0, 4}, {0, 8}}}).counts,
            unwrap(v, {.period = 3})};
  });
  const Arrays out = all_of_them({array({0.0, 1.0, 3.0})});
  EXPECT_TRUE(matches(out[0], {4}));
  EXPECT_TRUE(matches(out[1], {0, 2, 6}, 1e-15));
  EXPECT_TRUE(matches(out[2], {2}));
  EXPECT_TRUE(matches(out[3], {2, 1, 0}));
  EXPECT_TRUE(matches(out[4], {0, 0, 1}));
  EXPECT_TRUE(matches(out[5], {2, 0, 1, 0}));
  EXPECT_TRUE(matches(out[6], {0, 1, 0}));
}

TEST_P(VocabularyOnDevice, TakesSelectionsUnderAMask) {
  const Array all = array({1.0, -1.0, 2.0, 4.0}), v = all(all > 0);
  EXPECT_TRUE(matches(interp(v, array({0, 4}), array({0, 8})), {2, 4, 8}));
  EXPECT_TRUE(matches(gradient(v)[0], {1, 1.5, 2}));
  EXPECT_TRUE(matches(select({v > 1}, {v}), {0, 2, 4}));
  EXPECT_TRUE(matches(sum(sliding_window_view(v, 2), 1), {3, 6}));
  EXPECT_TRUE(matches(imag(floor(make_complex(v, v / 2))), {0, 1, 2}));
}

TEST_P(VocabularyOnDevice, StaysOnItsOperandsDevice) {
  const Array x = ones({3, 3}), v = ones({3}), bytes = ones({3}, uint8);
  set_default_device(devices().front() == GetParam() ? Device::cpu() : devices().front());
  for (const Array& result :
       {interp(1, v, v, {.left = 0}), gradient(x)[0], unwrap(v), vander(v), poly(v), polyint(v),
        convolve(v, v), tril_indices_from(x).rows, diag_indices_from(x)[0], select({v > 0}, {1}),
        resize(v(Slice{0, 0}), {2}), ediff1d(v, {.append = 0}), trim_zeros(v), packbits(bytes),
        unpackbits(bytes), digitize(1, v), unique(x, 0), histogramdd(x, 2).counts,
        bincount(x.astype(int8))}) {
    EXPECT_EQ(result.device(), GetParam());
  }
}

TEST_P(VocabularyOnDevice, MovingSumsFollowAGrowingSlice) {
  const Sample x = sample({400}, float64);
  for (int64_t length = 300; length < 312; ++length) {
    const Array windows = sliding_window_view(x.array(Slice{length % 3, length}), 3);
    EXPECT_TRUE(matches(sum(windows, 1), tabulate(length - length % 3 - 2, [&](int64_t i) {
                          return x[i + length % 3] + x[i + length % 3 + 1] + x[i + length % 3 + 2];
                        })));
  }
}

TEST_P(VocabularyOnDevice, WindowsOfALongLineAreFoundByTheirPositions) {
  const Array windows = sliding_window_view(arange(1LL << 33), 1000);
  EXPECT_TRUE(matches(windows(-2, Slice{-2, _}), {0x1p33 - 3, 0x1p33 - 2}));
  const Sample x = sample({100'000}, float32);
  EXPECT_TRUE(matches(sum(sliding_window_view(x.array, 50), 1), tabulate(99'951, [&](int64_t i) {
                        double total = 0;
                        for (int64_t k = 0; k < 50; ++k) total += x[i + k];
                        return total;
                      })));
}

TEST_P(VocabularyOnDevice, SumsBoxesOnceOrInALoop) {
  expect_sums_of_boxes(520, 602, 1);
  expect_sums_of_boxes(150, 202, 6);
}

TEST_P(VocabularyOnDevice, TrianglesAreExactWhereFloatsAreNot) {
  constexpr int64_t n = 1 << 28;
  const auto [rows, columns] = tril_indices(n);
  for (const int64_t row : {n - 1, n - 12'345, int64_t{94'906'267}}) {
    const int64_t start = row * (row + 1) / 2;
    const Slice seam{start - 1, start + 1};
    EXPECT_EQ(rows(seam).to_vector<int64_t>(), (std::vector{row - 1, row}));
    EXPECT_EQ(columns(seam).to_vector<int64_t>(), (std::vector<int64_t>{row - 1, 0}));
  }
  EXPECT_EQ(triu_indices(3, INT64_MIN).rows.size(), 9);
  EXPECT_EQ(tril_indices(3, INT64_MAX).rows.size(), 9);
}

TEST_P(VocabularyOnDevice, KaiserDoesNotOverflow) {
  // From SciPy: i0e(beta * s) / i0e(beta) * exp(beta * (s - 1)).
  EXPECT_TRUE(
      matches(kaiser(201, 1e4)(Slice{98, 101}), {0.1353217480163, 0.6065382421516, 1}, 1e-11));
  EXPECT_TRUE(matches(kaiser(5, 1.7e308), {0, 0, 1, 0, 0}));
}

TEST_P(VocabularyOnDevice, UnwrapsACounterPastItsRange) {
  EXPECT_TRUE(matches(unwrap(array({250, 2, 10}, uint8), {.period = 256}), {250, 258, 266}));
  EXPECT_TRUE(matches(unwrap(array({2, 250}, uint32), {.period = 256}), {2, -6}));
}

TEST_P(VocabularyOnDevice, UnwrappingGathersNoError) {
  const Array phases = arange(200'000) * 1.75;
  const Array found = unwrap((phases % 4).astype(float32), {.period = 4});
  EXPECT_TRUE(matches(found, tabulate(200'000, [](int64_t i) { return 1.75 * double(i); })));
}

TEST_P(VocabularyOnDevice, LongDistinctRowsTakeFewSorts) {
  Array a = zeros({4, 100'000}, int16);
  a.at(0, -1) = 1;
  a.at(2, 77'777) = -1;
  eval(a);
  reset_stats();
  const auto [values, inverse] = unique_inverse(a, 0);
  EXPECT_TRUE(matches(inverse, {2, 1, 0, 1}));
  EXPECT_TRUE(matches(sum(values, 1), {-1, 0, 1}));
  EXPECT_LT(stats().launches, 60);
}

TEST_P(VocabularyOnDevice, TheWholeUniqueFamilyTakesAnAxis) {
  const Array a = array({{2, 1}, {1, 9}, {2, 1}});
  EXPECT_TRUE(matches(unique(a, 0), {1, 9, 2, 1}));
  EXPECT_TRUE(matches(unique_values(a, 1), {1, 2, 9, 1, 1, 2}));
  EXPECT_TRUE(matches(unique_counts(a, -2).counts, {1, 2}));
  EXPECT_TRUE(matches(unique(array<double>({NAN, 1, NAN}), 0), {1, NAN}));
}

}  // namespace
}  // namespace sinter::testing
