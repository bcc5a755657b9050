// Bad input throws at the call, and the message starts with the function and names what is wrong.
#include <cmath>
#include <limits>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

#include "tests/graph/expect_error.hpp"

namespace sinter {
namespace {

template <class... Classes>
constexpr bool are_errors = (std::derived_from<Classes, Error> && ...);
static_assert(std::derived_from<Error, std::runtime_error>);
static_assert(are_errors<ShapeError, DTypeError, IndexError, ValueError, LimitError, FileError,
                         DeviceError, OutOfMemory>);

class Errors : public ::testing::Test {
 protected:
  const Array matrix = ones({2, 3}, float32);
  const Array three = ones({3}, float32);
  const Array four = ones({4}, float32);
  const Array bytes = ones({3}, int8);
  const Array flags = ones({3}, bool_);
  const Array waves = ones({3}, complex64);
};

TEST_F(Errors, ShapesThatDoNotBroadcast) {
  EXPECT_ERROR(matrix + four, ShapeError, "operator+", "(2, 3)", "(4,)");
  EXPECT_ERROR(matrix > four, ShapeError, "operator>", "(2, 3)", "(4,)");
  EXPECT_ERROR(matrix && four, ShapeError, "logical_and", "(2, 3)", "(4,)");
  EXPECT_ERROR(pow(matrix, four), ShapeError, "pow", "(2, 3)", "(4,)");
  EXPECT_ERROR(where(four, matrix, 0), ShapeError, "where", "(2, 3)", "(4,)");
  EXPECT_ERROR(clip(matrix, 0, four), ShapeError, "clip", "(2, 3)", "(4,)");
  EXPECT_ERROR(broadcast_to(matrix, {3}), ShapeError, "broadcast_to", "(2, 3)", "(3,)");
}

TEST_F(Errors, DTypesThatAnOpLacks) {
  EXPECT_ERROR(matrix ^ 2, DTypeError, "operator^", "float32", "pow");
  EXPECT_ERROR(bytes << 1.5, DTypeError, "operator<<", "float64", "astype");
  EXPECT_ERROR(~matrix, DTypeError, "operator~", "float32");
  EXPECT_ERROR(-flags, DTypeError, "operator-", "bool", "!");
  EXPECT_ERROR(+flags, DTypeError, "operator+", "bool", "astype");
  EXPECT_ERROR(flags - flags, DTypeError, "operator-", "bool", "^");
  EXPECT_ERROR(cbrt(waves), DTypeError, "cbrt", "complex64", "real");
  EXPECT_ERROR(ones({3}, int64) & ones({3}, uint64), DTypeError, "operator&", "int64", "uint64");
}

TEST_F(Errors, NumbersThatADTypeCannotHold) {
  EXPECT_ERROR(bytes + 300, ValueError, "operator+", "300", "int8", "astype");
  EXPECT_ERROR(maximum(-1, ones({3}, uint64)), ValueError, "maximum", "-1", "uint64");
  EXPECT_ERROR(where(flags, bytes, 300), ValueError, "where", "300", "int8");
  EXPECT_ERROR(pow(bytes, -2), ValueError, "pow", "-2", "int8");
  EXPECT_ERROR(full({2}, std::nan(""), int32), ValueError, "full", "nan", "int32");
  EXPECT_ERROR(full({2}, std::complex(1.0, 2.0), float32), DTypeError, "full", "1+2j", "float32");
}

TEST_F(Errors, CompoundAssignmentKeepsItsTarget) {
  Array target = bytes;
  EXPECT_ERROR(target += ones({2, 3}, int8), ShapeError, "operator+=", "(2, 3)", "(3,)");
  EXPECT_ERROR(target /= 2, DTypeError, "operator/=", "float64", "int8");
  EXPECT_EQ(target.dtype(), int8);
  EXPECT_EQ(target.to_vector<int>(), std::vector({1, 1, 1}));
}

TEST_F(Errors, Creation) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  EXPECT_ERROR(zeros({2, -3}), ShapeError, "zeros", "(2, -3)");
  EXPECT_ERROR(eye(-1), ShapeError, "eye", "(-1, -1)");
  EXPECT_ERROR(ones({huge, huge}), LimitError, "ones", "1099511627776");
  EXPECT_ERROR(ones({huge, 1}) * ones({huge}), LimitError, "operator*", "1099511627776");
  EXPECT_ERROR(arange(0, 5, 0), ValueError, "arange", "step");
  EXPECT_ERROR(arange(std::nan("")), ValueError, "arange", "length");
  EXPECT_ERROR(arange(std::numeric_limits<double>::infinity()), LimitError, "arange", "2^56");
  EXPECT_ERROR(arange(std::complex(1.0, 2.0)), DTypeError, "arange", "real");
  EXPECT_ERROR(linspace(0, 1, -2), ValueError, "linspace", "-2");
  EXPECT_ERROR(array({{1, 2}, {3}}), ShapeError, "array", "2", "1");
  EXPECT_THROW(from_host(std::vector({1, 2, 3}), {2, 2}), ShapeError);
}

TEST_F(Errors, Rearrangement) {
  const Array deepest = ones(std::vector(max_ndim, 1));
  EXPECT_ERROR(reshape(matrix, {4, -1}), ShapeError, "reshape", "(2, 3)", "(4, -1)");
  EXPECT_ERROR(reshape(matrix, {-1, -1}), ShapeError, "reshape", "(-1, -1)");
  EXPECT_ERROR(transpose(matrix, {0}), ShapeError, "transpose", "(2, 3)");
  EXPECT_ERROR(transpose(matrix, {1, -1}), ShapeError, "transpose", "axis 1", "twice");
  EXPECT_ERROR(swapaxes(matrix, 0, 2), ShapeError, "swapaxes", "axis 2", "2 axes");
  EXPECT_ERROR(flip(matrix, -3), ShapeError, "flip", "axis -3");
  EXPECT_ERROR(squeeze(matrix, 1), ShapeError, "squeeze", "axis 1", "(2, 3)");
  EXPECT_ERROR(expand_dims(matrix, all_axes), ValueError, "expand_dims", "all_axes");
  EXPECT_ERROR(expand_dims(deepest, 0), LimitError, "expand_dims", "12");
  EXPECT_ERROR(matrix.shape(2), ShapeError, "shape", "axis 2");
}

TEST_F(Errors, Reductions) {
  EXPECT_ERROR(sum(matrix, 2), ShapeError, "sum", "axis 2", "2 axes");
  EXPECT_ERROR(mean(matrix, {0, -2}), ShapeError, "mean", "axis 0", "twice");
  EXPECT_ERROR(stddev(three, -2), ShapeError, "stddev", "axis -2", "1 axis");
  EXPECT_ERROR(max(zeros({0, 3}), 0), ShapeError, "max", "(0, 3)");
  EXPECT_ERROR(argmin(zeros({0})), ShapeError, "argmin", "(0,)");
}

TEST_F(Errors, Matmul) {
  EXPECT_ERROR(matmul(matrix, four), ShapeError, "matmul", "(2, 3)", "(4,)", "transpose");
  EXPECT_ERROR(matmul(matrix, ones({})), ShapeError, "matmul", "(2, 3)", "()");
  EXPECT_ERROR(matmul(ones({2, 1, 3}), ones({5, 3, 1})), ShapeError, "matmul", "(2, 1, 3)",
               "(5, 3, 1)");
}

TEST_F(Errors, Layers) {
  EXPECT_ERROR(nn::gelu(bytes), DTypeError, "gelu", "int8", "astype");
  EXPECT_ERROR(nn::softmax(waves), DTypeError, "softmax", "complex64");
  EXPECT_ERROR(nn::softmax(matrix, 2), ShapeError, "softmax", "axis 2");
  EXPECT_ERROR(nn::layer_norm(matrix, four, three), ShapeError, "layer_norm", "gamma", "(4,)",
               "(2, 3)");
  EXPECT_ERROR(nn::layer_norm(matrix, three, waves), DTypeError, "layer_norm", "beta", "complex64");
  EXPECT_ERROR(nn::batch_norm(three, three, three), ShapeError, "batch_norm", "(3,)");
  EXPECT_ERROR(nn::batch_norm(matrix, three, three, {.axis = 0}), ShapeError, "batch_norm", "gamma",
               "(3,)", "(2,)");
  EXPECT_ERROR(nn::batch_norm(matrix, three, three, {.eps = -1}), ValueError, "batch_norm", "eps",
               "-1");
}

TEST_F(Errors, ReadingOneElementOfMany) {
  EXPECT_ERROR(matrix.item<float>(), ShapeError, "item", "(2, 3)");
  EXPECT_ERROR(static_cast<bool>(matrix == matrix), ShapeError, "conversion to bool", "(2, 3)",
               "all");
  EXPECT_ERROR(static_cast<bool>(zeros({0})), ShapeError, "conversion to bool", "(0,)");
}

}  // namespace
}  // namespace sinter
