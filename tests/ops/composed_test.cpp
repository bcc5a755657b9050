// Functions that are composed of others: their natural calls, errors, devices and kernels. The
// reference cases check their values.
#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using namespace std::complex_literals;

template <class A>
constexpr bool norm_takes_a_number = requires(A a) { norm(a, 1); };
static_assert(!norm_takes_a_number<Array>, "it could be an order or an axis");

TEST(Composed, BracesMeanWhatTheyLookLike) {
  EXPECT_TRUE(matches(eye(2, {.offset = 1}), {0, 1, 0, 0}));
  EXPECT_TRUE(matches(tri(2, {.offset = -1}), {0, 0, 1, 0}));
  EXPECT_EQ(eye(2, 3, {.batch = {4, 5}}).shape(), (Shape{4, 5, 2, 3}));
  EXPECT_EQ(eye(2, {.dtype = int8}).dtype(), int8);
  EXPECT_EQ(tri(2, 3, bool_).shape(), (Shape{2, 3}));
  EXPECT_EQ(tri(2).dtype(), float64);
  EXPECT_EQ(empty({2, 3}).shape(), (Shape{2, 3}));
  EXPECT_TRUE(matches(linspace(0, 1, 2, {.endpoint = false}), {0, 0.5}));
  EXPECT_EQ(linspace(0, 1i).dtype(), complex128);
  EXPECT_EQ(linspace(0, 1i, 3, complex64).dtype(), complex64);
  EXPECT_TRUE(matches(logspace(0, 2, 3, int32), {1, 10, 100}));
  EXPECT_TRUE(matches(logspace(0, 2, 3, {.base = 2}), {1, 2, 4}, 1e-15));

  const Array a = array({1, 2, 4, 8, 16, 32});
  EXPECT_EQ(split(a, 3).size(), 3U);
  EXPECT_EQ(split(a, {3}).size(), 2U);
  EXPECT_EQ(split(a, {}).size(), 1U);
  EXPECT_EQ(split(a, {1, a.size() - 1}).at(1).size(), 4);
  EXPECT_EQ(split(a, {std::size_t{2}}).at(0).size(), 2);
  EXPECT_EQ(split(a, std::vector{1, 2}).size(), 3U);
  EXPECT_TRUE(matches(erase(a, {0, -1}), {2, 4, 8, 16}));
  EXPECT_TRUE(matches(erase(a, Slice{_, _, 2}), {2, 8, 32}));
  EXPECT_TRUE(matches(erase(a, {true, true, false, true, true, false}), {4, 32}));
  EXPECT_TRUE(matches(insert(a(Slice{_, 2}), {false, true}, 0), {1, 0, 2}));
  EXPECT_TRUE(matches(diff(a, {.prepend = 0}), {1, 1, 2, 4, 8, 16}));
  EXPECT_TRUE(matches(diff(a, 5), {1}));
  EXPECT_TRUE(matches(rot90(array({{1, 2}, {3, 4}})), {2, 4, 1, 3}));
  EXPECT_TRUE(matches(norm(eye(2), {.ord = 1, .axes = 0}), {1, 1}));
  EXPECT_EQ(tensordot(ones({2, 3}), ones({2, 5}), {0}, {0}).shape(), (Shape{3, 5}));
  EXPECT_EQ(broadcast_shapes({{2, 3}}), (Shape{2, 3}));
  EXPECT_EQ(broadcast_shapes({}), Shape{});

  EXPECT_EQ(result_type(a.astype(float32), 2.0, int8), float32);
  EXPECT_EQ(result_type({int8, uint8, float16}), float16);
  EXPECT_EQ(result_type(a), int64);
  EXPECT_TRUE(isdtype(int8, {DTypeKind::boolean, DTypeKind::integral}));
  EXPECT_FALSE(isdtype(float32, {DTypeKind::boolean, DTypeKind::integral}));
}

TEST(Composed, ErrorsNameTheCallAndTheRemedy) {
  const Array a = zeros({2, 3});
  EXPECT_ERROR(arange(0, 1i), DTypeError, "arange", "start + step * arange(count)");
  EXPECT_ERROR(logspace(0, 1i, 3, float32), DTypeError, "logspace", "float32", "complex");
  EXPECT_ERROR(diag(zeros({2, 2, 2})), ShapeError, "diag", "(2, 2, 2)", "diagonal");
  EXPECT_ERROR(meshgrid(std::vector(13, a)), LimitError, "meshgrid", "12");
  EXPECT_ERROR(moveaxis(a, all_axes, {1, 0}), ValueError, "moveaxis", "list the axes");
  EXPECT_ERROR(hsplit(a, 2), ShapeError, "hsplit", "(2, 3)", "array_split");
  EXPECT_ERROR(vstack({a, ones({2})}), ShapeError, "vstack", "(2, 3)", "(1, 2)");
  EXPECT_ERROR(insert(a, 4, 0, 1), IndexError, "insert", "index 4", "axis 1", "size 3");
  EXPECT_ERROR(erase(a, newaxis), IndexError, "erase", "an integer, a slice");
  EXPECT_ERROR(erase(a, {true, false}, 1), IndexError, "erase", "mask", "size 3");
  EXPECT_ERROR(dot(a, a), ShapeError, "dot", "(2, 3)", "(3,) and (2,)");
  EXPECT_ERROR(kron(zeros({1LL << 40}), zeros({1LL << 40})), LimitError, "kron", "2^56");
  EXPECT_ERROR(finfo(int8), DTypeError, "finfo", "int8", "iinfo");
  EXPECT_ERROR(result_type(std::vector<DType>()), ValueError, "result_type", "at least one");
}

TEST(Composed, FuseIntoTheirConsumers) {
  const Array x = input({300, 200}), v = input({200}), small = input({3, 2}),
              i = input({50}, int32);
  const std::vector<Array> grid = meshgrid({v, v}), place = unravel_index(i, {7, 9});
  for (const Array& one : {x * eye(300, 200, {.offset = 1}),
                           x * tri(300, 200),
                           tril(x),
                           diag(v, 2),
                           grid[0] * grid[1],
                           logspace(0, 1i, 99),
                           rot90(x),
                           hstack({x, x}),
                           append(x, v),
                           split(exp(x), 3)[1],
                           insert(x, 5, v, 0),
                           insert(x, {5, 9}, v, 0),
                           erase(x, 5, 1),
                           erase(x, Slice{_, _, 3}, 1),
                           erase(x, {1, 7}, 0),
                           diff(x),
                           diff(x, 2, 0, {.prepend = 0}),
                           outer(v, v),
                           kron(x, small),
                           place[0] + place[1],
                           ravel_multi_index({i, i}, {7, 9})}) {
    EXPECT_EQ(step_count({tanh(one) + 1}), 1) << to_dot({one});
    EXPECT_EQ(step_count({sum(one * 2, 0)}), 1) << to_dot({one});
  }
}

TEST(Composed, DotProductsAndNormsAreOneKernel) {
  const Array x = input({300, 200}), v = input({200});
  for (const Array& one :
       {dot(exp(v), v + 1), vecdot(exp(x), v), tensordot(x, exp(x)), trace(exp(x)), norm(v - 1),
        x / norm(x, {.ord = 3, .axes = 1, .keepdims = true})}) {
    EXPECT_EQ(step_count({one * 2}), 1) << to_dot({one});
  }
}

TEST(Composed, MatrixProductsAreOneLibraryCall) {
  const Array x = input({30, 20}), cube = input({4, 30, 20});
  for (const Array& one :
       {dot(x, transpose(x)), inner(x, x), dot(x, x(0)), inner(cube, x), tensordot(cube, x)}) {
    const std::vector<Step> steps = plan({one}, {}, Target::cuda(90)).steps();
    ASSERT_EQ(steps.size(), 1U) << to_dot({one});
    EXPECT_EQ(steps[0].kind, StepKind::gemm);
  }
}

SINTER_DEVICE_SUITE(ComposedOnDevice);

TEST_P(ComposedOnDevice, FlatIndicesOutOfRangeRaiseWhenRead) {
  const auto raises = ::testing::Throws<IndexError>();
  for (const std::int64_t bad : {INT64_MIN, std::int64_t{-1}, std::int64_t{6}, INT64_MAX}) {
    const Array indices = array({std::int64_t{1}, bad});
    const Array position = ravel_multi_index({array({0, 1}), indices}, {2, 6});
    EXPECT_THAT([&] { position.to_bytes(); }, raises) << bad;
    for (const Array& coordinate : unravel_index(indices, {2, 3})) {
      EXPECT_THAT([&] { coordinate.to_bytes(); }, raises) << bad;
    }
  }
  EXPECT_ERROR(unravel_index(array({UINT64_MAX}), {6})[0].to_bytes(), IndexError, "unravel_index",
               "size 6");
}

TEST_P(ComposedOnDevice, StayOnTheirOperandsDevice) {
  const Array x = ones({3, 3}), v = ones({3}), i = array({1, 2});
  set_default_device(devices().front() == GetParam() ? Device::cpu() : devices().front());
  for (const Array& result :
       {empty_like(x), tril(x), diag(v, 1), append(v, 1), insert(v, {0, 2}, 5), insert(v, 1, 5),
        erase(v, Slice{_, _, 2}), erase(v, {1}), diff(v, {.append = 0}), norm(v, {.ord = 0}),
        ravel_multi_index({i, i}, {3, 3}), unravel_index(i, {2, 2})[0]}) {
    EXPECT_EQ(result.device(), GetParam());
  }
}

}  // namespace
}  // namespace sinter::testing
