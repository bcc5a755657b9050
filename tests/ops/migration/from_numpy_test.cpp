// Each Sinter line of docs/from-numpy-and-cumo.md that replaces NumPy's, beside NumPy's result.
#include <algorithm>

#include "tests/io/scratch_folder.hpp"
#include "tests/ops/migration/examples.hpp"

namespace migration {
namespace {

SINTER_DEVICE_SUITE(FromNumPy);

TEST_P(FromNumPy, MakingAndReading) {
  const sn::Array a = first_matrix();
  const Values values{0.5, 1.5};
  EXPECT_HOLDS(sn::array({{1, 2}, {3, 4}}), {2, 2}, {1, 2, 3, 4});
  EXPECT_HOLDS(sn::from_host(values), {2}, values);
  EXPECT_EQ(a.to_vector<double>(), (Values{3, 1, 2, 4, 8, 6}));
  EXPECT_EQ(a(0, 1).item<double>(), 1);
  EXPECT_EQ(a.shape(0), 2);
  EXPECT_EQ(a.size() * itemsize(a.dtype()), 48);
  const sn::Array shift = sn::eye(2, {.offset = 1, .dtype = sn::int8});
  EXPECT_HOLDS(shift, {2, 2}, {0, 1, 0, 0});
  EXPECT_EQ(shift.dtype(), sn::int8);
}

TEST_P(FromNumPy, Statistics) {
  sn::Array a = first_matrix();
  EXPECT_HOLDS(sum(a, 1, {.keepdims = true}), {2, 1}, {6, 18});
  EXPECT_EQ(sum(a).item<double>(), 24);
  EXPECT_HOLDS(stddev(a), {}, {std::sqrt(34.0 / 6)}, rounding);
  EXPECT_HOLDS(var(a, {.ddof = 1}), {}, {6.8}, rounding);
  EXPECT_HOLDS(cummax(a, 1), {2, 3}, {3, 3, 3, 4, 8, 8});
  EXPECT_HOLDS(norm(a, {.ord = 1, .axes = 1}), {2}, {6, 18});
  a = matrix_with_nan();
  EXPECT_HOLDS(nanstddev(a), {}, {std::sqrt(4.64)}, rounding);

  EXPECT_NO_THROW(nanargmax(a, 1).to_vector<std::int64_t>());
  a.at(0) = NAN;
  EXPECT_THROW(nanargmax(a, 1).to_vector<std::int64_t>(), sn::ValueError);
}

TEST_P(FromNumPy, Order) {
  sn::Array a = first_matrix();
  EXPECT_HOLDS(sort(a, sn::all_axes), {6}, {1, 2, 3, 4, 6, 8});
  EXPECT_HOLDS(topk(a, 2, {.smallest = true}).values, {2, 2}, {1, 2, 4, 6});
  a = sort(a);
  EXPECT_HOLDS(a, {2, 3}, {1, 2, 3, 4, 6, 8});

  const sn::Array i = sn::array({2, 0, 2});
  const auto [values, counts] = unique_counts(i);
  EXPECT_HOLDS(values, {2}, {0, 2});
  EXPECT_HOLDS(counts, {2}, {1, 2});

  const sn::Array v = sn::array<double>({1, NAN, 3});
  EXPECT_HOLDS(flip(sort(v)), {3}, {NAN, 3, 1});
  EXPECT_HOLDS(sort(v, {.descending = true}), {3}, {3, 1, NAN});
}

TEST_P(FromNumPy, Arithmetic) {
  const sn::Array a = first_matrix(), b = second_matrix(), v = sn::array({0, -1}, sn::float64);
  const sn::Array p = sn::array({7, -7}, sn::int8), q = sn::array({2, 2}, sn::int8);
  const sn::Array z = sn::array({3.0 + 4i});
  EXPECT_HOLDS(matmul(a, transpose(b)), {2, 2}, {9, 7, 32, 26});
  EXPECT_HOLDS(pow(a, 2), {2, 3}, {9, 1, 4, 16, 64, 36});
  EXPECT_HOLDS(floor_divide(p, q), {2}, {3, -4});
  EXPECT_HOLDS(p % q, {2}, {1, 1});
  EXPECT_HOLDS(~p, {2}, {-8, 6});
  EXPECT_HOLDS(asin(v), {2}, {0, -pi / 2}, rounding);
  EXPECT_HOLDS(atan2(v, 1), {2}, {0, -pi / 4}, rounding);
  EXPECT_HOLDS(abs(z), {1}, {5}, rounding);
  EXPECT_EQ(conj(z).item<std::complex<double>>(), 3.0 - 4i);
  EXPECT_HOLDS(real(z), {1}, {3});
  EXPECT_HOLDS(bit_cast(p, sn::uint8), {2}, {7, 249});

  EXPECT_THROW(where(p > 0, p, 300), sn::ValueError);
  EXPECT_HOLDS(where(p > 0, p, sn::array(300).astype(p.dtype())), {2}, {7, 44});
}

TEST_P(FromNumPy, Shapes) {
  const sn::Array a = first_matrix(), b = second_matrix(), v = tens();
  EXPECT_HOLDS(matrix_transpose(a), {3, 2}, {3, 4, 1, 8, 2, 6});
  EXPECT_HOLDS(transpose(a, {1, 0}), {3, 2}, {3, 4, 1, 8, 2, 6});
  EXPECT_HOLDS(flatten(a), {6}, {3, 1, 2, 4, 8, 6});
  EXPECT_HOLDS(flip(a, 1), {2, 3}, {2, 1, 3, 6, 8, 4});
  EXPECT_HOLDS(flip(a, 0), {2, 3}, {4, 8, 6, 3, 1, 2});
  EXPECT_HOLDS(sn::concatenate({a, b}, 1), {2, 6}, {3, 1, 2, 1, 2, 2, 4, 8, 6, 0, 1, 3});
  EXPECT_HOLDS(erase(a, 0, 1), {2, 2}, {1, 2, 8, 6});
  EXPECT_HOLDS(transpose(reshape(transpose(a), {2, 3})), {3, 2}, {3, 8, 4, 2, 1, 6});

  EXPECT_EQ(append(v, 1.0).dtype(), sn::float32);
  EXPECT_EQ(append(v, sn::array(1.0)).dtype(), sn::float64);
}

TEST_P(FromNumPy, Positions) {
  const sn::Array a = first_matrix();
  EXPECT_HOLDS(stack(nonzero(a > 3)), {2, 3}, {1, 1, 1, 0, 1, 2});
  EXPECT_HOLDS(stack(nonzero(triu(sn::ones({2, 2})))), {2, 3}, {0, 0, 1, 0, 1, 1});
}

TEST_P(FromNumPy, PickingAndPlacing) {
  const sn::Array b = second_matrix(), i = sn::array({5, 0, 2}), j = sn::array({2, 7, 5});
  sn::Array a = first_matrix(), v = tens();
  EXPECT_HOLDS(a(a > 3), {3}, {4, 8, 6});
  EXPECT_HOLDS(v(v > 25), {2}, {30, 40});
  EXPECT_HOLDS(sn::select({v < 15, v > 35}, {-v, 1}), {4}, {-10, 0, 0, 1});
  EXPECT_HOLDS(i(!isin(i, j)), {1}, {0});
  EXPECT_HOLDS(unique_all(i).indices(isin(unique(i), j)), {2}, {2, 0});
  a.flat_at(i) = 0;
  EXPECT_HOLDS(a, {2, 3}, {0, 1, 0, 4, 8, 0});
  v = sn::array({7, 9});
  a.at(a > 3) = v;
  EXPECT_HOLDS(a, {2, 3}, {0, 1, 0, 7, 9, 0});
  a = where(a > 3, b, a);
  EXPECT_HOLDS(unique(a, 0), {1, 3}, {0, 1, 0});
}

TEST_P(FromNumPy, ShortCompositions) {
  const sn::Array a = sn::array({{3}, {4}}), v = sn::array({1.5, -2.5, 0.5});
  const sn::Array p = sn::array({2}), q = sn::array({-1}), z = sn::array({1.0 + 0i, 2i});
  EXPECT_HOLDS(sn::eye(2), {2, 2}, {1, 0, 0, 1});
  EXPECT_HOLDS(diag(flatten(a)), {2, 2}, {3, 0, 0, 4});
  EXPECT_HOLDS(trunc(v), {3}, {1, -2, 0});
  EXPECT_HOLDS(deg2rad(v), {3}, {pi / 120, -pi / 72, pi / 360}, rounding);
  EXPECT_HOLDS(pow(p.astype(sn::float64), q), {1}, {0.5}, rounding);
  EXPECT_HOLDS(max(v), {}, {1.5});
  EXPECT_HOLDS(round(v, 1), {3}, {1.5, -2.5, 0.5});
  EXPECT_HOLDS(abs(v), {3}, {1.5, 2.5, 0.5});
  EXPECT_HOLDS(p << 1, {1}, {4});
  EXPECT_HOLDS(imag(z) == 0, {2}, {1, 0});
  EXPECT_TRUE(isdtype(z.dtype(), sn::DTypeKind::complex_floating));
  EXPECT_HOLDS(real(sort(v.astype(sn::complex128))), {3}, {-2.5, 0.5, 1.5});
  EXPECT_HOLDS(nextafter(abs(v), INFINITY) - abs(v), {3}, {0x1p-52, 0x1p-51, 0x1p-53});
  EXPECT_HOLDS(gradient(v, {.spacing = {0.5}})[0], {3}, {-8, -1, 6});
  EXPECT_HOLDS(convolve(v, v, sn::ConvolveMode::same), {3}, {-7.5, 7.75, -2.5});
}

TEST_P(FromNumPy, IndicesThatAreRefused) {
  const sn::Array v = tens(), i = sn::array({1, 6, -5});
  const sn::Array unread = v(i);
  EXPECT_THROW(unread.to_bytes(), sn::IndexError);
  EXPECT_THROW(v(i.to_vector<std::int64_t>()), sn::IndexError);
  EXPECT_HOLDS(v(i % v.size()), {3}, {20, 30, 40});

  EXPECT_THROW(take(v, v > 15), sn::IndexError);
  EXPECT_HOLDS(take(v, (v > 15).astype(sn::int64)), {4}, {10, 20, 20, 20});
}

TEST_P(FromNumPy, Writes) {
  const sn::Array b = second_matrix(), i = sn::array({1, 2, 1});
  sn::Array a = first_matrix();
  sn::Array row = a(0);
  row.at(1) = 9;
  EXPECT_HOLDS(a(0), {3}, {3, 1, 2});
  a.at(0, 1) = 5;
  EXPECT_HOLDS(a, {2, 3}, {3, 5, 2, 4, 8, 6});
  a += b;
  EXPECT_HOLDS(a, {2, 3}, {4, 7, 4, 4, 9, 9});

  sn::Array v = tens();
  v.at(i) += 1;
  EXPECT_HOLDS(v, {4}, {10, 22, 31, 40});
  v.at(i) = v(i) + 1;
  EXPECT_HOLDS(v, {4}, {10, 23, 32, 40});
  v.at(i).maximum(25);
  EXPECT_HOLDS(v, {4}, {10, 25, 32, 40});
}

TEST_P(FromNumPy, FlatWritesOfTooFewValues) {
  const sn::Array v = sn::array({10, 20}), i = sn::array({0, 2, 5});
  sn::Array a = first_matrix();
  EXPECT_THROW(a.flat_at(i) = v, sn::ShapeError);
  a.flat_at(i) = v(sn::arange(i.size()) % v.size());
  EXPECT_HOLDS(a, {2, 3}, {10, 1, 20, 4, 8, 10});
}

TEST_P(FromNumPy, OnTheHost) {
  const sn::Array p = sn::array({1, 258}, sn::int16), a = sn::array({{0.126, 2.0}});
  const std::vector bytes{std::byte{1}, std::byte{0}, std::byte{2}, std::byte{1}};
  EXPECT_EQ(p.to_bytes(), bytes);
  EXPECT_HOLDS(sn::from_bytes(bytes, {bytes.size() / 2}, sn::int16), {2}, {1, 258});

  const auto f = [](double x) { return -x; };
  EXPECT_HOLDS(sn::map<double>(a, f), {1, 2}, {-0.126, -2});
  EXPECT_EQ(to_string(a, {.precision = 2}), "[[0.13 2.  ]]");

  const sn::testing::ScratchFolder folder;
  const std::filesystem::path path = folder / "a.npy";
  save_npy(path, a);
  EXPECT_HOLDS(sn::load_npy(path), {1, 2}, {0.126, 2});
  sn::save_npz(path, {{"a", a}});
  EXPECT_HOLDS(sn::load_npz(path).at("a"), {1, 2}, {0.126, 2});
  sn::save_npz(path, {{"a", a}}, {.compress = true});
  EXPECT_HOLDS(sn::load_npz(path).at("a"), {1, 2}, {0.126, 2});
  save_text(path, a, {.delimiter = ',', .format = "{:.2f}"});
  EXPECT_HOLDS(sn::load_text(path), {2}, {0.13, 2});
  folder.write("a.npy", "0 0 0\n1 2 3\n4 5 6\n");
  EXPECT_HOLDS(sn::load_text(path, {.dtype = sn::int64, .skip_rows = 1, .columns = {0, 2}}), {2, 2},
               {1, 3, 4, 6});
}

TEST_P(FromNumPy, RandomNumbers) {
  sn::random::Generator rng(42);
  const sn::Array fractions = rng.uniform({2, 3}), deviates = rng.normal({2, 3});
  EXPECT_EQ(fractions.shape(), (sn::Shape{2, 3}));
  EXPECT_TRUE(lies_in(fractions, 0, 1));
  EXPECT_EQ(deviates.shape(), (sn::Shape{2, 3}));
  EXPECT_TRUE(lies_in(deviates, -6, 6));

  sn::Array v = tens();
  v = rng.permutation(v);
  EXPECT_TRUE(std::ranges::is_permutation(v.to_vector<double>(), Values{10, 20, 30, 40}));
}

TEST_P(FromNumPy, DevicesAsInCuPy) {
  const sn::Device device = GetParam();
  sn::set_default_device(device);
  const sn::Array a = first_matrix(), b = second_matrix();
  EXPECT_EQ(a.device(), device);
  const sn::Array on_host = a.to(sn::Device::cpu());
  EXPECT_TRUE(on_host.device().is_cpu());
  EXPECT_HOLDS(on_host, {2, 3}, {3, 1, 2, 4, 8, 6});

  EXPECT_EQ(sn::testing::step_count({a * b + 1}), 1);
  EXPECT_HOLDS(a * b + 1, {2, 3}, {4, 3, 5, 1, 9, 19});
  sn::synchronize();
  sn::release_cached_memory();
  EXPECT_EQ(sn::memory_usage().cached, 0);
}

}  // namespace
}  // namespace migration
