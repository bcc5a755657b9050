// What the reference cases cannot show about math, statistics and layers: how calls are spelled,
// what their errors say, and that they fuse.
#include <algorithm>
#include <complex>

#include <sinter/nan_statistics.hpp>
#include <sinter/statistics.hpp>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

template <class A>
constexpr bool has_minmax_of_two = requires(A a) { minmax(a, a); };
static_assert(!has_minmax_of_two<Array>);

TEST(NumericCalls, EitherBoundOfClipMayBeLeftOut) {
  const Array a = array({-2, 0, 5});
  EXPECT_TRUE(matches(clip(a, {}, 1), {-2, 0, 1}));
  EXPECT_TRUE(matches(clip(a, 0, std::nullopt), {0, 0, 5}));
  EXPECT_TRUE(matches(clip(a, -a, {}), {2, 0, 5}));
  EXPECT_TRUE(matches(clip(a, {}, {}), {-2, 0, 5}));
  EXPECT_TRUE(matches(clip(a, -1, a - 1), {-3, -1, 4}));
}

TEST(NumericCalls, BracesAreAxesUnlessTheyNameAnOption) {
  const Array a = ones({2, 3});
  const Array w = ones({3});
  EXPECT_EQ(sum(a, {.dtype = int8}).dtype(), int8);
  EXPECT_EQ(rms(a, {0}).shape(), Shape{3});
  EXPECT_EQ(nanminmax(a, {.keepdims = true}).max.shape(), Shape(1, 1));
  EXPECT_EQ(nanvar(a, {.ddof = 1}).shape(), Shape{});
  EXPECT_EQ(average(a, {1}, {.weights = w}).shape(), Shape{2});
  EXPECT_EQ(average(w, {.weights = w}).shape(), Shape{});
  EXPECT_EQ(cov(a, {.aweights = w}).shape(), Shape(2, 2));
  EXPECT_EQ(cov(a, w, {.ddof = 0}).shape(), Shape(3, 3));
  EXPECT_EQ(corrcoef(a, {.rowvar = false}).shape(), Shape(3, 3));
  EXPECT_EQ(cumulative_sum(w, {0}).shape(), Shape{3});
  EXPECT_EQ(cumulative_sum(w, {.include_initial = true}).shape(), Shape{4});
  EXPECT_EQ(cumulative_prod(w, {.dtype = int8}).dtype(), int8);
  EXPECT_EQ(nn::logsumexp(a).shape(), Shape{2});
  EXPECT_EQ(nn::logsumexp(a, {0}).shape(), Shape{3});
  EXPECT_EQ(nn::logsumexp(a, {0, 1}).shape(), Shape{});
  EXPECT_TRUE(matches(polyval({2, 1}, w), {3, 3, 3}));
}

TEST(NumericCalls, LeaveTheStandardLibrarysNamesakesAlone) {
  using namespace std;
  EXPECT_TRUE(matches(fmin(ldexp(array(1.0), 3), 20), {8}));
  const auto [low, high] = minmax(array({3, 1, 2}));
  EXPECT_TRUE(matches(high - low, {2}));
  EXPECT_EQ(fmin(ldexp(1.0, 3), 20), 8);
  EXPECT_EQ(make_complex(1, 2).item<complex<double>>(), complex(1.0, 2.0));
}

TEST(NumericErrors, NameTheFunctionThatWasCalled) {
  const Array a = ones({2, 3}, float32);
  const Array z = a.astype(complex64);
  EXPECT_ERROR(add(a, ones({2})), ShapeError, "add", "(2, 3)", "(2,)");
  EXPECT_ERROR(positive(a > 0), DTypeError, "positive", "bool");
  EXPECT_ERROR(logaddexp(a, z), DTypeError, "logaddexp", "complex64");
  EXPECT_ERROR(modf(z), DTypeError, "modf", "complex64");
  EXPECT_ERROR(ldexp(a, 0.5), DTypeError, "ldexp", "integer", "float64");
  EXPECT_ERROR(bit_cast(a, float64), ShapeError, "bit_cast", "(2, 3)", "12 bytes", "float64");
  EXPECT_ERROR(allclose(a, ones({2})), ShapeError, "allclose", "(2, 3)");
  EXPECT_ERROR(nanargmin(ones({0})), ShapeError, "nanargmin", "(0,)");
  EXPECT_ERROR(average(a, 0, {.weights = ones({3})}), ShapeError, "average", "(3,)", "(2, 3)");
  EXPECT_ERROR(cov(a, ones({2})), ShapeError, "cov", "3 and 2 observations");
  EXPECT_ERROR(cumulative_sum(a), ShapeError, "cumulative_sum", "(2, 3)");
  EXPECT_ERROR(nn::silu(z), DTypeError, "silu", "complex64");
  EXPECT_ERROR(nn::cross_entropy(a, arange(3)), ShapeError, "cross_entropy", "(3,)", "(2,)");
}

SINTER_DEVICE_SUITE(Numerics);

TEST_P(Numerics, ALabelOutOfRangeRaisesWhenTheLossIsRead) {
  const Array logits = sample({2, 3}).array;
  for (const int label : {3, -1, -3, -4}) {
    const Array loss = nn::cross_entropy(logits, array({0, label}), {.ignore_index = -2});
    eval(loss);
    EXPECT_ERROR(loss.item<float>(), IndexError, "cross_entropy", "size 3");
  }
}

TEST_P(Numerics, ConstantsFollowTheirOperandsDevice) {
  const Array a = ones({2, 2}, float32).to(Device::cpu());
  for (const Array& result :
       {fmin(1, a), logaddexp(0, a), ldexp(2, a > 0), isclose(1, a), polyval(a, 2), nanmin(a),
        bit_cast(a, uint8), cumulative_sum(a, 0, {.include_initial = true}),
        cov(a, {.aweights = a(0)}), nn::cross_entropy(a, argmax(a, 1))}) {
    EXPECT_EQ(result.device(), Device::cpu());
  }
}

TEST(NumericFusion, ElementwiseCompositionsAreOneKernel) {
  const Array x = input({300, 200}, float16);
  const auto [mantissa, exponent] = frexp(x);
  EXPECT_EQ(step_count({ldexp(nextafter(mantissa, 1), exponent)}), 1);
  EXPECT_EQ(step_count({isclose(sinc(x), logaddexp(round(x, 2), nan_to_num(x)))}), 1);
  EXPECT_EQ(step_count({polyval(input({8}), x)}), 1);
  EXPECT_EQ(step_count({bit_cast(x + 1, uint8) + 1}), 1);
  EXPECT_EQ(step_count({bit_cast(x + 1, complex128) + 1}), 1);
  EXPECT_EQ(step_count({nn::mish(nn::silu(nn::glu(x)))}), 1);
}

TEST(NumericFusion, RowStatisticsAndLayersAreOneKernelThatReadsItsInputOnce) {
  const Array x = input({4096, 1024});
  const auto [low, high] = nanminmax(x, 1);
  for (const Array& result :
       {rms(x, 1), ptp(x, 1), high - low, nanmean(x, 1), nanvar(x, 1), nanargmin(x, 1),
        nanrms(x, 1), nn::log_softmax(x), nn::rms_norm(x, input({1024}))}) {
    ASSERT_EQ(step_count({result}), 1);
    EXPECT_LE(plan({result}, {}, Target::cuda(90)).steps()[0].bytes_read, 4 * (x.size() + 1024));
  }
}

TEST(NumericFusion, CrossEntropyPlansAsItDoesWrittenByHand) {
  using namespace indexing;
  const Array logits = input({256, 50257});
  const Array labels = input({256}, int64);
  const Array picked = take_along_axis(logits, labels(_, newaxis), 1)(_, 0);
  const Plan by_hand = plan({mean(nn::logsumexp(logits, 1) - picked)}, {}, Target::cuda(90));
  const Plan built_in = plan({nn::cross_entropy(logits, labels)}, {}, Target::cuda(90));
  ASSERT_EQ(built_in.steps().size(), by_hand.steps().size()) << built_in.explain();
  for (std::size_t i = 0; i < by_hand.steps().size(); ++i) {
    EXPECT_EQ(built_in.steps()[i].bytes_read, by_hand.steps()[i].bytes_read) << built_in.explain();
  }
}

}  // namespace
}  // namespace sinter::testing
