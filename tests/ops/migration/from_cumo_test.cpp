// Each Sinter line of docs/from-numpy-and-cumo.md that replaces Cumo's, beside Cumo's result.
#include "tests/ops/migration/examples.hpp"

namespace migration {
namespace {

SINTER_DEVICE_SUITE(FromCumo);

TEST_P(FromCumo, DTypes) {
  EXPECT_EQ(sn::dtype_of<bool>, sn::bool_);
  EXPECT_EQ(sn::dtype_of<std::int8_t>, sn::int8);
  EXPECT_EQ(sn::dtype_of<std::uint8_t>, sn::uint8);
  EXPECT_EQ(sn::dtype_of<float>, sn::float32);
  EXPECT_EQ(sn::dtype_of<double>, sn::float64);
  EXPECT_EQ(sn::dtype_of<std::complex<float>>, sn::complex64);
  EXPECT_EQ(sn::dtype_of<std::complex<double>>, sn::complex128);
  EXPECT_EQ(sn::finfo(sn::float32).eps, 0x1p-23);
  EXPECT_EQ(sn::iinfo(sn::int8).max, 127U);

  const sn::Array a = first_matrix(), p = sn::array({1, 2}, sn::int32);
  const sn::Array v = sn::array({1, 2}, sn::float32);
  EXPECT_EQ(a.astype(sn::float32).dtype(), sn::float32);
  EXPECT_EQ(sn::array({1, 2}).dtype(), sn::int64);
  EXPECT_EQ(p.dtype(), sn::int32);
  EXPECT_EQ((p + v).dtype(), sn::float64);
  EXPECT_EQ((p.astype(v.dtype()) + v).dtype(), sn::float32);
}

TEST_P(FromCumo, Creation) {
  const sn::Array a = first_matrix();
  EXPECT_EQ(sn::empty({2, 3}).shape(), (sn::Shape{2, 3}));
  EXPECT_HOLDS(zeros_like(a), {2, 3}, Values(6, 0));
  EXPECT_HOLDS(full_like(a, 7), {2, 3}, Values(6, 7));
  EXPECT_HOLDS(sn::arange(4, sn::int32), {4}, {0, 1, 2, 3});
  EXPECT_HOLDS(1 + 0.5 * reshape(sn::arange(6), {2, 3}), {2, 3}, {1, 1.5, 2, 2.5, 3, 3.5});
  EXPECT_HOLDS(sn::logspace(3, 0, 4, {.base = 2}), {4}, {8, 4, 2, 1}, rounding);
  EXPECT_HOLDS(sn::eye(2, 3, {.offset = 1, .value = 5}), {2, 3}, {0, 5, 0, 0, 0, 5});
}

TEST_P(FromCumo, RandomNumbers) {
  sn::random::Generator rng(42);
  sn::Array a = sn::zeros({100, 100}), p = sn::zeros({1000}, sn::int8);
  a = rng.uniform(2, 5, a.shape());
  EXPECT_TRUE(lies_in(a, 2, 5));
  p = rng.integers(2, 5, p.shape(), p.dtype());
  EXPECT_EQ(p.dtype(), sn::int8);
  EXPECT_HOLDS(unique(p), {3}, {2, 3, 4});
  a = rng.normal(10, 2, a.shape());
  EXPECT_NEAR(mean(a).item<double>(), 10, 0.1);
  EXPECT_NEAR(stddev(a).item<double>(), 2, 0.1);
}

TEST_P(FromCumo, VarianceDividesByOneLess) {
  const sn::Array a = first_matrix();
  EXPECT_HOLDS(var(a), {}, {34.0 / 6}, rounding);
  EXPECT_HOLDS(var(a, {.ddof = 1}), {}, {6.8}, rounding);
  EXPECT_HOLDS(stddev(a, {.ddof = 1}), {}, {std::sqrt(6.8)}, rounding);
}

TEST_P(FromCumo, ExtremesPassOverNaN) {
  const sn::Array a = matrix_with_nan(), b = second_matrix();
  EXPECT_HOLDS(max(a), {}, {NAN});
  EXPECT_HOLDS(nanmin(a), {}, {2});
  EXPECT_HOLDS(nanmax(a), {}, {8});
  EXPECT_HOLDS(nanminmax(a).min, {}, {2});
  EXPECT_HOLDS(nanminmax(a).max, {}, {8});
  EXPECT_HOLDS(nanptp(a), {}, {6});
  EXPECT_HOLDS(nanmedian(a), {}, {4});
  EXPECT_HOLDS(nansum(a), {}, {23});
  EXPECT_HOLDS(nanargmax(a), {}, {4});
  EXPECT_HOLDS(nanargmin(a), {}, {2});
  EXPECT_HOLDS(fmax(a, b), {2, 3}, {3, 2, 2, 4, 8, 6});
  EXPECT_HOLDS(fmin(a, b), {2, 3}, {1, 2, 2, 0, 1, 3});
}

TEST_P(FromCumo, IndicesAreFlat) {
  const sn::Array a = matrix_with_nan();
  const sn::Array flat = reshape(sn::arange(a.size()), a.shape());
  EXPECT_HOLDS(nanargmax(a, 1), {2}, {0, 1});
  EXPECT_HOLDS(squeeze(take_along_axis(flat, nanargmax(a, 1, {.keepdims = true}), 1), 1), {2},
               {0, 4});
  EXPECT_HOLDS(argsort(a, 1), {2, 3}, {2, 0, 1, 0, 2, 1});
  EXPECT_HOLDS(take_along_axis(flat, argsort(a, 1), 1), {2, 3}, {2, 0, 1, 3, 5, 4});
}

TEST_P(FromCumo, NoAxisMeansAllAndKeepsTheShape) {
  const sn::Array a = sn::array({{5, 1, 9}, {4, 8, 2}});
  EXPECT_HOLDS(sort(a), {2, 3}, {1, 5, 9, 2, 4, 8});
  EXPECT_HOLDS(reshape(sort(a, sn::all_axes), a.shape()), {2, 3}, {1, 2, 4, 5, 8, 9});
  EXPECT_HOLDS(reshape(argsort(a, sn::all_axes), a.shape()), {2, 3}, {1, 5, 3, 0, 4, 2});

  const sn::Array p = sn::array({{1, 2}, {100, 100}}, sn::int8);
  EXPECT_HOLDS(cumsum(p), {4}, {1, 3, 103, 203});
  EXPECT_HOLDS(reshape(cumsum(p), p.shape()).astype(p.dtype()), {2, 2}, {1, 3, 103, -53});
}

TEST_P(FromCumo, Subscripts) {
  const sn::Array a = first_matrix(), v = tens(), i = sn::array({1, 0}), j = sn::array({2, 0});
  EXPECT_HOLDS(a(_, newaxis, 1), {2, 1}, {1, 8});
  EXPECT_HOLDS(a(ellipsis, 0), {2}, {3, 4});
  EXPECT_HOLDS(a(ix_(i, j)), {2, 2}, {6, 4, 2, 3});
  EXPECT_HOLDS(a(i, j), {2}, {6, 3});
  EXPECT_HOLDS(a.flat(4), {}, {8});
  EXPECT_HOLDS(v(Slice{1, 3}), {2}, {20, 30});
  EXPECT_HOLDS(v(Slice{1, _}), {3}, {20, 30, 40});
}

TEST_P(FromCumo, Writes) {
  const sn::Array b = sn::array({7, 8, 9}, sn::int8);
  sn::Array a = first_matrix();
  const sn::Array copy = a;
  a.fill(b);
  EXPECT_HOLDS(a, {2, 3}, {7, 8, 9, 7, 8, 9});
  EXPECT_EQ(a.dtype(), sn::float64);
  a.at(0, _) = 5;
  EXPECT_HOLDS(a, {2, 3}, {5, 5, 5, 7, 8, 9});
  a.flat_at(4) = 0;
  EXPECT_HOLDS(a, {2, 3}, {5, 5, 5, 7, 0, 9});
  a += b;
  EXPECT_HOLDS(a, {2, 3}, {12, 13, 14, 14, 8, 18});
  a = triu(a);
  EXPECT_HOLDS(a, {2, 3}, {12, 13, 14, 0, 8, 18});
  fill_diagonal(a, 0);
  EXPECT_HOLDS(a, {2, 3}, {0, 13, 14, 0, 0, 18});
  EXPECT_HOLDS(copy, {2, 3}, {3, 1, 2, 4, 8, 6});
}

TEST_P(FromCumo, ShortListsAreRefused) {
  sn::Array v = tens();
  EXPECT_THROW(v.fill(sn::array({1, 2})), sn::ShapeError);
  EXPECT_THROW((v.at(_) = {1, 2}), sn::ShapeError);
  v.fill(pad(sn::array({1, 2}), {{0, v.size() - 2}}));
  EXPECT_HOLDS(v, {4}, {1, 2, 0, 0});

  EXPECT_THROW(sn::array({{1, 2}, {3}}), sn::ShapeError);
  EXPECT_HOLDS(sn::array({{1, 2}, {3, 0}}), {2, 2}, {1, 2, 3, 0});
}

TEST_P(FromCumo, IntegerDivisionTruncates) {
  sn::Array p = sn::array({7, -7, 7, -7, -6, -128}, sn::int8);
  sn::Array q = sn::array({2, 2, -2, -2, 2, 3}, sn::int8);
  EXPECT_EQ((p / q).dtype(), sn::float64);
  EXPECT_HOLDS(floor_divide(p - fmod(p, q), q), {6}, {3, -3, -3, 3, -3, -42});
  EXPECT_HOLDS(fmod(p, q), {6}, {1, -1, 1, -1, 0, -2});

  // No float holds these, so truncating `p / q` would not do.
  p = sn::array(INT64_MIN + 1);
  q = sn::array(2);
  EXPECT_EQ(floor_divide(p - fmod(p, q), q).item<std::int64_t>(), (INT64_MIN + 1) / 2);
}

TEST_P(FromCumo, Math) {
  sn::Array v = sn::array({0.5, -2.5, 1.5, 0.49999999999999994, -HUGE_VAL});
  EXPECT_HOLDS(round(v), {5}, {0, -2, 2, 0, -HUGE_VAL});
  EXPECT_HOLDS(trunc(v) + trunc(2 * modf(v).fractional), {5}, {1, -3, 2, 0, -HUGE_VAL});
  const sn::Array a = sn::array({{0.5, 1.5}});
  EXPECT_HOLDS(rint(a), {1, 2}, {0, 2});

  v = sn::array({1.0, 4.0});
  EXPECT_HOLDS(sqrt(v), {2}, {1, 2});
  EXPECT_HOLDS(sinc(v / std::numbers::pi), {2}, {std::sin(1.0), std::sin(4.0) / 4}, rounding);
  EXPECT_HOLDS(polyval({3, 0, 1}, v), {2}, {4, 49});

  using Numbers = std::vector<std::complex<double>>;
  sn::Array z = sn::array({2.0 + 2i, 0.0 - 3i});
  EXPECT_HOLDS(angle(z), {2}, {pi / 4, -pi / 2}, rounding);
  EXPECT_EQ(make_complex(-imag(z), real(z)).to_vector<std::complex<double>>(),
            (Numbers{-2.0 + 2i, 3.0 + 0i}));
  z = make_complex(v, imag(z));
  EXPECT_EQ(z.to_vector<std::complex<double>>(), (Numbers{1.0 + 2i, 4.0 - 3i}));
}

TEST_P(FromCumo, ComparisonsAndMasks) {
  const sn::Array a = sn::ones({1, 3}), b = sn::array({{1.0, 1 + 0x1p-50, 1 + 0x1p-49}});
  EXPECT_FALSE(array_equal(a, b));
  EXPECT_HOLDS(a == b, {1, 3}, {1, 0, 0});
  EXPECT_HOLDS(abs(a - b) <= (abs(a) + abs(b)) * 2 * sn::finfo(a.dtype()).eps, {1, 3}, {1, 1, 0});

  const sn::Array mask = sn::array({{false, true}, {false, false}});
  EXPECT_HOLDS(count_nonzero(mask), {}, {1});
  EXPECT_HOLDS(count_nonzero(!mask), {}, {3});
  EXPECT_HOLDS(all(mask), {}, {0});
  EXPECT_HOLDS(any(mask), {}, {1});
  EXPECT_HOLDS(!any(mask), {}, {0});
  EXPECT_HOLDS(flatnonzero(mask), {1}, {1});
  EXPECT_HOLDS(flatnonzero(!mask), {3}, {0, 2, 3});
}

TEST_P(FromCumo, Products) {
  const sn::Array a = first_matrix(), b = second_matrix();
  const sn::Array c = sn::array({{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}, sn::float64);
  EXPECT_HOLDS(sum(a * b, 1), {2}, {9, 26});
  EXPECT_HOLDS(sum(a * b, -1), {2}, {9, 26});
  EXPECT_HOLDS(matmul(c, c), {2, 2, 2}, {7, 10, 15, 22, 67, 78, 91, 106});
  EXPECT_HOLDS(a(ellipsis, newaxis) * b(ellipsis, newaxis, _), {2, 3, 3},
               {3, 6, 6, 1, 2, 2, 2, 4, 4, 0, 4, 12, 0, 8, 24, 0, 6, 18});
  EXPECT_HOLDS(2 * matmul(a, transpose(b)), {2, 2}, {18, 14, 64, 52});
  EXPECT_HOLDS(gemm(c, c, c, {.alpha = 2, .beta = 3}), {2, 2, 2},
               {17, 26, 39, 56, 149, 174, 203, 236});
  EXPECT_HOLDS(diagonal(c, 0, -2, -1), {2, 2}, {1, 4, 5, 8});
  EXPECT_HOLDS(trace(c, 0, -2, -1), {2}, {5, 13});
}

TEST_P(FromCumo, BatchesOfCountsAndComplexRounding) {
  const sn::Array a = first_matrix(), p = sn::array({{0, 2, 0}, {1, 1, 2}}),
                  z = sn::array(1.5 - 2.5i);
  EXPECT_HOLDS(bincount(p, {.weights = a, .minlength = 4}), {2, 4}, {5, 0, 1, 0, 0, 12, 6, 0});
  EXPECT_EQ(floor(z).item<std::complex<double>>(), 1.0 - 3i);
}

sn::Array image() { return sn::array({{{{1, 2}, {3, 4}}}}, sn::float64); }

TEST_P(FromCumo, Convolutions) {
  const sn::Array x = image(), w = sn::ones({1, 1, 2, 2}), v = sn::array({10.0});
  const sn::Array dy = sn::full({1, 1, 1, 1}, 2.0);
  EXPECT_HOLDS(sn::nn::conv(x, w, v, {.stride = 2, .padding = 1}), {1, 1, 2, 2}, {11, 12, 13, 14},
               rounding);
  EXPECT_HOLDS(sn::nn::conv_transpose(x, w, {.stride = 2})(0, 0, 2), {4}, {3, 3, 4, 4}, rounding);
  EXPECT_HOLDS(sn::nn::conv_transpose(x, w, {.stride = 2, .output_padding = 1})(0, 0, 2), {5},
               {3, 3, 4, 4, 0}, rounding);
  EXPECT_HOLDS(sn::nn::conv_weight_gradient(dy, x, w.shape()), {1, 1, 2, 2}, {2, 4, 6, 8},
               rounding);
}

TEST_P(FromCumo, AveragesLeaveThePaddingOut) {
  const sn::Array x = image();
  sn::Array dy = sn::ones({1, 1, 1, 1});
  EXPECT_HOLDS(sn::nn::max_pool(x, 2), dy.shape(), {4});
  EXPECT_HOLDS(sn::nn::max_pool_backward(dy, x, 2), x.shape(), {0, 0, 0, 1});
  EXPECT_HOLDS(sn::nn::avg_pool(x, 2, {.padding = 1}), x.shape(), {0.25, 0.5, 0.75, 1}, rounding);
  EXPECT_HOLDS(sn::nn::avg_pool(x, 2, {.padding = 1, .count_padding = false}), x.shape(),
               {1, 2, 3, 4}, rounding);
  dy = ones_like(x);
  EXPECT_HOLDS(sn::nn::avg_pool_backward(dy, x, 2, {.padding = 1, .count_padding = false}),
               x.shape(), {1, 1, 1, 1}, rounding);
}

TEST_P(FromCumo, BatchNormHasAnotherEps) {
  constexpr double tolerance = 1e-7;  // The other `eps` would be out by 4e-6.
  const sn::Array x = image(), dy = image(), gamma = sn::ones({1}), beta = sn::zeros({1});
  const sn::Array mean = sn::array({2.5}), var = sn::array({1.25});
  const double scale = 1 / std::sqrt(1.25 + 2e-5);
  const Values y{-1.5 * scale, -0.5 * scale, 0.5 * scale, 1.5 * scale};
  EXPECT_HOLDS(sn::nn::batch_norm(x, gamma, beta, {.eps = 2e-5, .axis = 1}).y, x.shape(), y,
               tolerance);
  EXPECT_HOLDS(sn::nn::batch_norm_inference(x, gamma, beta, mean, var, {.eps = 2e-5}), x.shape(), y,
               tolerance);

  sn::nn::RunningStatistics running{mean, var, 0.01};
  const sn::Array inv_std = sn::nn::batch_norm(x, gamma, beta, running, {.eps = 2e-5}).inv_std;
  EXPECT_HOLDS(running.var, {1}, {0.99 * 1.25 + 0.01 * 5 / 3}, tolerance);
  EXPECT_HOLDS(sn::nn::batch_norm_backward(dy, x, gamma, mean, inv_std).dgamma, {1}, {5 * scale},
               tolerance);
}

TEST_P(FromCumo, Shapes) {
  const sn::Array a = first_matrix();
  EXPECT_HOLDS(reshape(a, {-1, 2}), {3, 2}, {3, 1, 2, 4, 8, 6});
  EXPECT_TRUE(is_contiguous(a));
  EXPECT_FALSE(is_contiguous(a, sn::Order::fortran));
  EXPECT_HOLDS(flatnonzero(tril(ones_like(a))), {3}, {0, 3, 4});
  EXPECT_HOLDS(flatnonzero(sn::eye(a.shape(0), a.shape(1))), {2}, {0, 4});
  EXPECT_HOLDS(where(sn::eye(a.shape(-1)), a(ellipsis, newaxis), 0), {2, 3, 3},
               {3, 0, 0, 0, 1, 0, 0, 0, 2, 4, 0, 0, 0, 8, 0, 0, 0, 6});

  sn::Array v = tens();
  EXPECT_THROW(split(v, 3), sn::ShapeError);
  const std::vector<sn::Array> pieces = array_split(v, 3);
  ASSERT_EQ(pieces.size(), 3U);
  EXPECT_HOLDS(pieces[0], {2}, {10, 20});
  EXPECT_HOLDS(pieces[2], {1}, {40});

  v = sn::array({7, 8, 9});
  EXPECT_THROW(sn::concatenate({a, v}), sn::ShapeError);
  EXPECT_HOLDS(sn::vstack({a, v}), {3, 3}, {3, 1, 2, 4, 8, 6, 7, 8, 9});
}

TEST_P(FromCumo, OnTheHost) {
  const sn::Array a = first_matrix(), v = sn::array({0.5, 2.0});
  Values seen;
  const auto f = [&](double x) { seen.push_back(x); };
  sn::for_each<double>(a, f);
  EXPECT_EQ(seen, (Values{3, 1, 2, 4, 8, 6}));

  std::vector<Values> columns;
  for (const sn::Array& column : unstack(a, 1)) columns.push_back(column.to_vector<double>());
  EXPECT_EQ(columns, (std::vector<Values>{{3, 4}, {1, 8}, {2, 6}}));
  EXPECT_EQ(format_elements(v, "{:.1f}"), (std::vector<std::string>{"0.5", "2.0"}));

  const sn::Array p = sn::array({0x01020304, 1}, sn::int32);
  EXPECT_HOLDS(
      bit_cast(flip(bit_cast(p(ellipsis, newaxis), sn::uint8), -1), p.dtype())(ellipsis, 0), {2},
      {0x04030201, 0x01000000});
}

}  // namespace
}  // namespace migration
