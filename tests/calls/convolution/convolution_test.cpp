// Convolution and its two gradients, against plain loops.
#include <string>

#include "tests/support/layers.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Convolutions);

// The shapes are those with channels first, whatever the format.
struct Problem {
  Shape x;
  Shape w;
  nn::ConvOptions options = {};
  Format format = {};

  nn::ConvOptions call_options() const { return format.applied_to(options); }

  std::string name() const {
    return (::testing::Message() << format.dtype << ' ' << x << " by " << w
                                 << (format.channels_last ? ", channels last" : ""))
        .GetString();
  }
};

// An input, weights, and a gradient of the result, with what each direction makes of them.
class Operands {
 public:
  explicit Operands(const Problem& problem)
      : x(Tensor::random(problem.x, 1)),
        w(Tensor::random(problem.w, 2)),
        dy(Tensor::random(plain::conv(x, w, problem.options).shape, 3)),
        format_(problem.format),
        options_(problem.call_options()),
        forward_options_(options_) {
    forward_options_.output_padding = 0;
  }

  Array forward() const { return nn::conv(format_.upload(x), format_.upload(w), forward_options_); }
  Array transposed() const {
    return nn::conv_transpose(format_.upload(dy), format_.upload(w), options_);
  }
  Array weight_gradient() const {
    return nn::conv_weight_gradient(format_.upload(dy), format_.upload(x),
                                    format_.upload(w).shape(), forward_options_);
  }

  void expect_right() const {
    EXPECT_TRUE(format_.holds(forward(), plain::conv(x, w, options_)));
    EXPECT_TRUE(format_.holds(transposed(), plain::conv_transpose(dy, w, options_)));
    EXPECT_TRUE(
        format_.holds(weight_gradient(), plain::conv_weight_gradient(dy, x, w.shape, options_)));
  }

  Tensor x, w, dy;

 private:
  Format format_;
  nn::ConvOptions options_, forward_options_;
};

void expect_right(const Problem& problem) {
  SCOPED_TRACE(problem.name());
  Operands(problem).expect_right();
}

constexpr Format channels_last{.channels_last = true};

Problem ordinary(Format format = {}) {
  return {{2, 8, 7, 6}, {16, 8, 3, 3}, {.padding = 1}, format};
}

TEST_P(Convolutions, OneSpatialAxis) {
  expect_right({{2, 3, 17}, {4, 3, 5}});
  expect_right({{2, 4, 17},
                {6, 2, 3},
                {.stride = 2, .padding = 2, .dilation = 3, .groups = 2},
                channels_last});
}

TEST_P(Convolutions, TwoSpatialAxes) {
  expect_right(ordinary());
  expect_right(ordinary(channels_last));
}

TEST_P(Convolutions, ThreeSpatialAxes) {
  const nn::ConvOptions each_axis{.stride = {1, 2, 1}, .padding = {1, 0, 2}, .dilation = {2, 1, 1}};
  expect_right({{2, 3, 5, 7, 4}, {4, 3, 2, 3, 3}, each_axis});
  expect_right({{2, 4, 4, 5, 6}, {6, 2, 3, 2, 3}, {.padding = 1, .groups = 2}, channels_last});
}

TEST_P(Convolutions, StridePaddingAndDilationForEachAxis) {
  expect_right(
      {{2, 3, 11, 12}, {5, 3, 3, 2}, {.stride = {2, 3}, .padding = {1, 2}, .dilation = {2, 3}}});
}

TEST_P(Convolutions, OutputPaddingRestoresWhatTheStrideLeftOver) {
  expect_right({{2, 3, 10, 11}, {4, 3, 3, 3}, {.stride = {2, 3}, .output_padding = {1, 2}}});
}

TEST_P(Convolutions, StrideLongerThanTheWindow) {
  expect_right({{2, 8, 8, 8}, {8, 8, 1, 1}, {.stride = 2, .output_padding = 1}, channels_last});
}

TEST_P(Convolutions, PaddingWiderThanTheWindow) {
  expect_right({{2, 3, 4, 5}, {4, 3, 2, 3}, {.padding = {3, 4}}});
}

TEST_P(Convolutions, WindowAsLargeAsThePaddedImage) {
  expect_right({{1, 2, 3, 2}, {3, 2, 5, 4}, {.padding = 1}});
}

TEST_P(Convolutions, Groups) {
  expect_right({{2, 6, 6, 5}, {9, 2, 3, 3}, {.groups = 3}});
  expect_right({{2, 6, 6, 5}, {9, 2, 3, 3}, {.groups = 3}, channels_last});
}

TEST_P(Convolutions, Depthwise) {
  expect_right({{2, 5, 7, 7}, {10, 1, 3, 3}, {.stride = 2, .padding = 1, .groups = 5}});
  expect_right({{2, 8, 6, 6}, {8, 1, 3, 3}, {.padding = 1, .groups = 8}, {float16, true}});
}

TEST_P(Convolutions, Float16) {
  expect_right(ordinary({float16}));
  expect_right(ordinary({float16, true}));
  expect_right({{2, 3, 9, 9}, {5, 3, 3, 3}, {.stride = 2}, {float16, true}});
}

TEST_P(Convolutions, Bfloat16) {
  expect_right(ordinary({bfloat16}));
  expect_right(ordinary({bfloat16, true}));
}

TEST_P(Convolutions, Float64) {
  expect_right(ordinary({float64}));
  expect_right(ordinary({float64, true}));
}

TEST_P(Convolutions, Bias) {
  for (const Format& format : {Format{}, channels_last, Format{float16, true}}) {
    const Problem problem = ordinary(format);
    SCOPED_TRACE(problem.name());
    const Operands of(problem);
    const nn::ConvOptions options = problem.call_options();
    const Tensor out_bias = Tensor::random(16, 4), in_bias = Tensor::random(8, 5);
    const Array x = format.upload(of.x), w = format.upload(of.w), dy = format.upload(of.dy);
    EXPECT_TRUE(format.holds(nn::conv(x, w, format.upload(out_bias), options),
                             plain::add_bias(plain::conv(of.x, of.w, options), out_bias)));
    EXPECT_TRUE(
        format.holds(nn::conv_transpose(dy, w, format.upload(in_bias), options),
                     plain::add_bias(plain::conv_transpose(of.dy, of.w, options), in_bias)));
  }
}

TEST_P(Convolutions, TransposedOperands) {
  expect_right(ordinary({.storage = Storage::transposed}));
}

TEST_P(Convolutions, OperandsThatAreNotAligned) {
  expect_right(ordinary({.storage = Storage::offset}));
  expect_right(ordinary({float16, true, Storage::offset}));
}

TEST_P(Convolutions, StridedOperands) { expect_right(ordinary({.storage = Storage::strided})); }

TEST_P(Convolutions, PendingOperands) { expect_right(ordinary({.storage = Storage::pending})); }

TEST_P(Convolutions, EmptyBatchGivesNoImagesAndAZeroGradient) {
  expect_right({{0, 3, 5, 5}, {4, 3, 3, 3}});
  expect_right({{0, 3, 5, 5}, {4, 3, 3, 3}, {}, channels_last});
}

// TF32 keeps ten bits of a fraction, so it would drop the 2^-12 of every factor. No term is
// negative, so each result would be short by nearly 2^-11 of itself, five times the tolerance.
TEST_P(Convolutions, Float32IsNotRoundedToTf32) {
  for (const Format& format : {Format{}, channels_last}) {
    const Problem problem{{2, 64, 6, 6}, {64, 64, 3, 3}, {.padding = 1}, format};
    SCOPED_TRACE(problem.name());
    Operands operands(problem);
    for (Tensor* tensor : {&operands.x, &operands.w, &operands.dy}) {
      for (double& value : tensor->values) value = (value < 0 ? 1 : 2) * (1 + 0x1p-12);
    }
    operands.expect_right();
  }
}

// Many terms for each weight tempt an algorithm that adds atomically, in any order.
TEST_P(Convolutions, SecondRunGivesTheSameBits) {
  random::Generator generator(1);
  const Array x = generator.normal({16, 8, 24, 24}, float32);
  const Array w = generator.normal({8, 8, 3, 3}, float32);
  const Array dy = generator.normal({16, 8, 22, 22}, float32);
  eval(x, w, dy);
  const auto repeats = [](const auto& call) { return call().to_bytes() == call().to_bytes(); };
  EXPECT_TRUE(repeats([&] { return nn::conv(x, w); }));
  EXPECT_TRUE(repeats([&] { return nn::conv_transpose(dy, w); }));
  EXPECT_TRUE(repeats([&] { return nn::conv_weight_gradient(dy, x, w.shape()); }));
}

TEST(ConvolutionPlans, OrdinaryCasesGoToCudnn) {
  for (const Problem& problem : {ordinary(), ordinary(channels_last), Problem{{2, 3, 9}, {4, 3, 3}},
                                 Problem{{2, 3, 4, 4, 4}, {4, 3, 2, 2, 2}}}) {
    SCOPED_TRACE(problem.name());
    const Operands operands(problem);
    EXPECT_TRUE(plans_cudnn({operands.forward()}));
    EXPECT_TRUE(plans_cudnn({operands.transposed()}));
    EXPECT_TRUE(plans_cudnn({operands.weight_gradient()}));
  }
}

TEST(ConvolutionErrors, NameBothShapes) {
  const Array x = input({2, 4, 6, 6});
  for (const Shape& w : {Shape{5, 3, 3, 3}, Shape{5, 4, 3}}) {
    EXPECT_THAT([&] { nn::conv(x, input(w)); }, refuses_shapes(x.shape(), w));
  }
  const Array tall = input({5, 4, 7, 3});
  EXPECT_THAT([&] { nn::conv(x, tall); }, refuses_shapes({6, 6}, {7, 3}));
  const Array w = input({5, 2, 3, 3}), dy = input({2, 5, 3, 4});
  EXPECT_THAT([&] { nn::conv(x, w, {.groups = 2}); }, refuses_shapes(x.shape(), w.shape()));
  EXPECT_THAT([&] { nn::conv_transpose(x, w); }, refuses_shapes(x.shape(), w.shape()));
  EXPECT_THAT(([&] { nn::conv_weight_gradient(dy, x, {5, 4, 3, 3}); }),
              refuses_shapes(dy.shape(), {2, 5, 4, 4}));
}

TEST(ConvolutionErrors, BadArgumentsAreRefusedAtTheCall) {
  const Array x = input({2, 4, 6, 6}), w = input({4, 4, 3, 3});
  EXPECT_THROW(nn::conv(input({2, 4}), input({4, 4})), ShapeError);
  EXPECT_THROW(nn::conv(input({1, 1, 2, 2, 2, 2}), input({1, 1, 1, 1, 1, 1})), ShapeError);
  EXPECT_THROW(nn::conv(x, w, input(3)), ShapeError);
  EXPECT_THROW(nn::conv(x.astype(int32), w.astype(int32)), DTypeError);
  EXPECT_THROW(nn::conv(x, w, {.stride = {1, 1, 1}}), Error);
  EXPECT_THROW(nn::conv(x, w, {.stride = 0}), ValueError);
  EXPECT_THROW(nn::conv(x, w, {.padding = -1}), ValueError);
  EXPECT_THROW(nn::conv(x, w, {.dilation = 0}), ValueError);
  EXPECT_THROW(nn::conv(x, w, {.groups = 0}), ValueError);
  EXPECT_THROW(nn::conv_transpose(x, w, {.stride = 2, .output_padding = 2}), ValueError);
}

TEST(DecomposedConvolutions, ATransposeMultipliesOnlyWhatOverlaps) {
  const auto on_cpu = [](const Array& a) { return a.to(Device::cpu()); };
  const double inf = INFINITY;
  EXPECT_TRUE(matches(
      nn::conv_transpose(on_cpu(ones({1, 1, 3})), on_cpu(array({{{1.0, inf}}})), {.stride = 2}),
      {1, inf, 1, inf, 1, inf}));
  const Array x = on_cpu(input({1, 8, 16, 16})), w = on_cpu(input({8, 8, 16, 16}));
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(nn::conv_transpose(x, w, {.stride = 16}));
  EXPECT_LT(stats().peak_bytes - before, 8 << 20);
}

}  // namespace
}  // namespace sinter::testing
