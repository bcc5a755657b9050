// Batch-norm in training, in inference and backwards, against plain loops.
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "tests/support/layers.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(BatchNorms);

constexpr Format channels_last{.channels_last = true};
constexpr Options decomposed{.decompose_batch_norm = true};

// The tensors have their channels first, whatever the format.
struct Problem {
  Tensor x;
  Format format = {};
  double eps = 1e-5;
  Tensor gamma = Tensor::random(x.shape[1], 2);
  Tensor beta = Tensor::random(x.shape[1], 3);
  Tensor dy = Tensor::random(x.shape, 4);

  // That of the statistics and of the parameters' gradients.
  Format wide() const {
    return {format.dtype == float64 ? float64 : float32, false, format.storage};
  }

  nn::BatchNormOptions options() const {
    return {.eps = eps, .axis = format.channels_last ? -1 : 1};
  }

  nn::BatchNormResult train() const {
    return nn::batch_norm(format.upload(x), format.upload(gamma), format.upload(beta), options());
  }

  nn::BatchNormResult train(nn::RunningStatistics& running) const {
    return nn::batch_norm(format.upload(x), format.upload(gamma), format.upload(beta), running,
                          options());
  }

  Array infer(const Tensor& mean, const Tensor& var) const {
    return nn::batch_norm_inference(format.upload(x), format.upload(gamma), format.upload(beta),
                                    wide().upload(mean), wide().upload(var), options());
  }

  nn::BatchNormGradients backward() const {
    const plain::Moments moments = plain::channel_moments(x);
    return nn::batch_norm_backward(format.upload(dy), format.upload(x), format.upload(gamma),
                                   wide().upload(moments.mean),
                                   wide().upload(plain::inv_std(moments.var, eps)), options());
  }

  std::string name(const Options& how = {}) const {
    return (::testing::Message() << format.dtype << ' ' << x.shape
                                 << (format.channels_last ? ", channels last" : "")
                                 << (how.decompose_batch_norm ? ", decomposed" : ""))
        .GetString();
  }
};

Tensor batch(const Shape& shape, unsigned seed = 1) { return Tensor::random(shape, seed); }

Tensor variances(std::int64_t channels) {
  Tensor var = Tensor::random(channels, 6);
  for (double& value : var.values) value = std::abs(value) + 0.25;
  return var;
}

Problem ordinary(Format format = {}) { return {batch({3, 8, 5, 4}), format}; }

void expect_holds(const Problem& p, const nn::BatchNormResult& result) {
  const plain::Moments moments = plain::channel_moments(p.x);
  const Tensor inv_std = plain::inv_std(moments.var, p.eps);
  const Tensor y = plain::normalise(p.x, p.gamma, p.beta, moments.mean, inv_std);
  EXPECT_TRUE(p.format.holds(result.y, y));
  EXPECT_TRUE(p.wide().holds(result.mean, moments.mean));
  EXPECT_TRUE(p.wide().holds(result.inv_std, inv_std));
}

void expect_holds(const Problem& p, const nn::BatchNormGradients& gradients) {
  const auto [dx, dgamma, dbeta] = plain::batch_norm_backward(p.dy, p.x, p.gamma, p.eps);
  EXPECT_TRUE(p.format.holds(gradients.dx, dx));
  EXPECT_TRUE(p.wide().holds(gradients.dgamma, dgamma));
  EXPECT_TRUE(p.wide().holds(gradients.dbeta, dbeta));
}

void expect_training(const Problem& p, const Options& how) {
  SCOPED_TRACE("training on " + p.name(how));
  const nn::BatchNormResult result = p.train();
  EXPECT_NO_THROW(eval({result.y, result.mean, result.inv_std}, how));
  expect_holds(p, result);
}

void expect_inference(const Problem& p, const Options& how) {
  SCOPED_TRACE("inference on " + p.name(how));
  const Tensor mean = Tensor::random(p.gamma.shape, 5), var = variances(p.gamma.size());
  const Array y = p.infer(mean, var);
  EXPECT_NO_THROW(eval(y, how));
  EXPECT_TRUE(
      p.format.holds(y, plain::normalise(p.x, p.gamma, p.beta, mean, plain::inv_std(var, p.eps))));
}

void expect_backward(const Problem& p, const Options& how) {
  SCOPED_TRACE("backward on " + p.name(how));
  const nn::BatchNormGradients gradients = p.backward();
  EXPECT_NO_THROW(eval({gradients.dx, gradients.dgamma, gradients.dbeta}, how));
  expect_holds(p, gradients);
}

void expect_right(const Problem& problem) {
  for (const Options& how : {Options{}, decomposed}) {
    expect_training(problem, how);
    expect_inference(problem, how);
    expect_backward(problem, how);
  }
}

TEST_P(BatchNorms, TwoAxes) { expect_right({batch({12, 5})}); }

TEST_P(BatchNorms, ThreeAxes) {
  expect_right({batch({3, 5, 7})});
  expect_right({batch({3, 16, 7}), channels_last});
}

TEST_P(BatchNorms, FourAxes) {
  expect_right(ordinary());
  expect_right(ordinary(channels_last));
}

TEST_P(BatchNorms, FiveAxes) {
  expect_right({batch({2, 3, 4, 3, 5})});
  expect_right({batch({2, 3, 4, 3, 5}), channels_last});
}

TEST_P(BatchNorms, Float16) {
  expect_right(ordinary({float16}));
  expect_right(ordinary({float16, true}));
  expect_right({batch({3, 7, 5, 4}), {float16, true}});
}

TEST_P(BatchNorms, Bfloat16) { expect_right(ordinary({bfloat16, true})); }

TEST_P(BatchNorms, Float64) { expect_right(ordinary({float64})); }

TEST_P(BatchNorms, TransposedOperands) { expect_right(ordinary({.storage = Storage::transposed})); }

TEST_P(BatchNorms, OperandsThatAreNotAligned) {
  expect_right(ordinary({float16, true, Storage::offset}));
}

TEST_P(BatchNorms, PendingOperands) { expect_right(ordinary({.storage = Storage::pending})); }

// The variance is about 1e-6, so an eps that was quietly raised to 1e-5 would show.
TEST_P(BatchNorms, EpsMayBeZero) {
  Problem problem = ordinary();
  problem.eps = 0;
  for (double& value : problem.x.values) value /= 1024;
  expect_right(problem);
}

TEST_P(BatchNorms, EpsMayBeLarge) {
  Problem problem = ordinary();
  problem.eps = 0.5;
  expect_right(problem);
}

TEST_P(BatchNorms, InferenceOnABatchLongerThanAGridAxis) {
  for (const Options& how : {Options{}, decomposed})
    expect_inference({batch({65536, 1, 1, 1})}, how);
}

TEST_P(BatchNorms, EmptyBatch) {
  const Problem problem{batch({0, 3, 4, 4})};
  EXPECT_TRUE(problem.format.holds(problem.train().y, problem.x));
  expect_inference(problem, {});
  expect_backward(problem, {});
}

// In float32 the mean of the squares, less the square of the mean, would keep no correct digit.
// The mean itself is rounded to 2^-10, which sets the tolerance.
void expect_small_spread_survives(const Format& format) {
  Problem p{batch({8, 32, 6, 6}), format};
  for (double& value : p.x.values) value += 10000;
  const plain::Moments moments = plain::channel_moments(p.x);
  const Tensor inv_std = plain::inv_std(moments.var, p.eps);
  for (const Options& how : {Options{}, decomposed}) {
    SCOPED_TRACE(p.name(how));
    const nn::BatchNormResult result = p.train();
    eval({result.y, result.mean, result.inv_std}, how);
    EXPECT_TRUE(p.wide().holds(result.mean, moments.mean, 1e-6));
    EXPECT_TRUE(p.wide().holds(result.inv_std, inv_std, 5e-3));
    EXPECT_TRUE(format.holds(result.y,
                             plain::normalise(p.x, p.gamma, p.beta, moments.mean, inv_std), 1e-2));
  }
}

TEST_P(BatchNorms, LargeMeanWithChannelsFirst) { expect_small_spread_survives({}); }

TEST_P(BatchNorms, LargeMeanWithChannelsLast) { expect_small_spread_survives(channels_last); }

TEST_P(BatchNorms, ResultsMayBeReadSingly) {
  const Problem p = ordinary();
  // With its siblings gone, a result is all that its call has to give.
  expect_holds(p, nn::BatchNormResult{p.train().y, p.train().mean, p.train().inv_std});
  expect_holds(p, nn::BatchNormGradients{p.backward().dx, p.backward().dgamma, p.backward().dbeta});
  expect_holds(p, p.train());
  expect_holds(p, p.backward());
}

TEST_P(BatchNorms, BackwardTakesTheStatisticsOfAPendingForward) {
  const Problem p = ordinary();
  for (const Options& how : {Options{}, decomposed}) {
    SCOPED_TRACE(p.name(how));
    const nn::BatchNormResult forward = p.train();
    const nn::BatchNormGradients gradients =
        nn::batch_norm_backward(p.format.upload(p.dy), p.format.upload(p.x),
                                p.format.upload(p.gamma), forward.mean, forward.inv_std);
    eval({gradients.dx, gradients.dgamma, gradients.dbeta}, how);
    expect_holds(p, gradients);
  }
}

void move_towards(Tensor& average, const Tensor& newest, double momentum) {
  for (std::int64_t c = 0; c < average.size(); ++c)
    average[c] += momentum * (newest[c] - average[c]);
}

void expect_running_statistics(Problem p, double momentum) {
  for (const Options& how : {Options{}, decomposed}) {
    SCOPED_TRACE(p.name(how));
    Tensor mean = Tensor::random(p.gamma.shape, 5), var = variances(p.gamma.size());
    nn::RunningStatistics running{p.wide().upload(mean), p.wide().upload(var), momentum};
    for (const unsigned seed : {7U, 8U}) {
      p.x = batch(p.x.shape, seed);
      const nn::BatchNormResult result = p.train(running);
      eval({result.y, result.mean, result.inv_std, running.mean, running.var}, how);
      const plain::Moments moments = plain::channel_moments(p.x);
      move_towards(mean, moments.mean, momentum);
      move_towards(var, moments.unbiased_var, momentum);
      expect_holds(p, result);
      EXPECT_TRUE(p.wide().holds(running.mean, mean));
      EXPECT_TRUE(p.wide().holds(running.var, var));
    }
  }
}

TEST_P(BatchNorms, RunningStatisticsFollowTheUnbiasedVariance) {
  expect_running_statistics(ordinary(), 0.1);
  expect_running_statistics(ordinary({float16, true}), 0.75);
  expect_running_statistics({batch({12, 5})}, 1);
}

// A variance that was recovered from `inv_std` would be lost beside eps.
TEST_P(BatchNorms, RunningVarianceMayBeFarBelowEps) {
  Problem p = ordinary();
  for (double& value : p.x.values) value *= 0x1p-16;
  for (const Options& how : {Options{}, decomposed}) {
    SCOPED_TRACE(p.name(how));
    nn::RunningStatistics running{input(8), input(8), 1};
    const Array y = p.train(running).y;
    eval({y, running.mean, running.var}, how);
    EXPECT_TRUE(p.wide().holds(running.var, plain::channel_moments(p.x).unbiased_var));
  }
}

TEST_P(BatchNorms, CopiesOfRunningStatisticsKeepTheirValues) {
  const Problem p = ordinary();
  const Tensor mean = Tensor::random(8, 5), var = variances(8);
  const nn::RunningStatistics before{p.wide().upload(mean), p.wide().upload(var)};
  nn::RunningStatistics running = before;
  const Array y = p.train(running).y;
  eval(y, running.mean, running.var);
  EXPECT_TRUE(p.wide().holds(before.mean, mean, 0));
  EXPECT_TRUE(p.wide().holds(before.var, var, 0));
}

// Each channel is on its own side of some threshold between eps and the variance.
TEST_P(BatchNorms, RunningVarianceIsAccurateAtEveryScale) {
  constexpr std::int64_t channels = 16, plane = 20;
  Problem p{batch({6, channels, 5, 4}), channels_last};
  for (std::int64_t i = 0; i < p.x.size(); ++i)
    p.x[i] = std::ldexp(p.x[i], -static_cast<int>(i / plane % channels));
  nn::RunningStatistics running{input(channels), input(channels), 1};
  const Array y = p.train(running).y;
  eval(y, running.var);
  const Tensor wanted = plain::channel_moments(p.x).unbiased_var;
  for (std::int64_t c = 0; c < channels; ++c)
    EXPECT_NEAR(running.var(c).item<double>() / wanted[c], 1, 1e-5) << c;
}

TEST_P(BatchNorms, AResidualAndAReluKeepWhatIsNotFinite) {
  for (const Format& format :
       {Format{}, channels_last, Format{float16}, Format{float16, true}, Format{bfloat16, true}}) {
    Problem p = ordinary(format);
    SCOPED_TRACE(p.name());
    // This channel's mean is so far from zero that it is computed again.
    for (std::int64_t i = 0; i < p.x.size(); ++i)
      if (i / 20 % 8 == 2) p.x[i] = 64 + std::round(p.x[i]);
    p.beta[5] = std::numeric_limits<double>::quiet_NaN();
    p.beta[6] = -std::numeric_limits<double>::infinity();
    p.beta[7] = -p.beta[6];
    Tensor residual = Tensor::random(p.x.shape, 9);
    for (const std::int64_t i : {0, 40}) {
      residual[i] = p.beta[5];
      residual[i + 1] = p.beta[6];
      residual[i + 2] = -p.beta[6];
    }
    const plain::Moments moments = plain::channel_moments(p.x);
    Tensor alone =
        plain::normalise(p.x, p.gamma, p.beta, moments.mean, plain::inv_std(moments.var, p.eps));
    Tensor added = alone;
    for (std::int64_t i = 0; i < alone.size(); ++i) {
      added[i] = std::max(alone[i] + residual[i], 0.0);
      alone[i] = std::max(alone[i], 0.0);
    }
    const Array first = nn::relu(p.train().y),
                second = nn::relu(p.train().y + format.upload(residual));
    EXPECT_TRUE(format.holds(first, alone));
    EXPECT_TRUE(format.holds(second, added));
  }
}

// The residual all but cancels, which would show a result that was not rounded before it.
TEST_P(BatchNorms, AResidualIsAddedToTheRoundedResult) {
  for (const DType dtype : {float16, bfloat16}) {
    const Problem p = ordinary({dtype, true});
    const Array residual = -p.train().y;
    eval(residual);
    const Array y = nn::relu(p.train().y + residual);
    EXPECT_TRUE(p.format.holds(y, Tensor::filled(p.x.shape, 0), 0));
  }
}

TEST_P(BatchNorms, AHeldResultIsNotGivenItsRelu) {
  const Problem p = ordinary({float16, true});
  const nn::BatchNormResult result = p.train();
  eval(nn::relu(result.y));
  expect_holds(p, result);
}

TEST_P(BatchNorms, LargeOnesWithTheChannelsFirstFeedTheirNeighbours) {
  for (const DType dtype : {float32, float16}) {
    const Problem p{batch({5, 24, 93, 95}), {dtype}};
    nn::BatchNormResult result = p.train();
    result.y = 0.5 * (2 * result.y);
    eval(result.y, result.mean, result.inv_std);
    expect_holds(p, result);
  }
}

std::string explained_for_a_gpu(const std::vector<Array>& arrays, const Options& options = {}) {
  return plan(arrays, options, Target::cuda(90)).explain();
}

TEST(BatchNormPlans, CudnnTakesTheNeighboursThatItIsQuickerWith) {
  using ::testing::HasSubstr, ::testing::Not;
  for (const Format& format : {Format{float16, true}, Format{bfloat16, true}}) {
    const Problem p = ordinary(format);
    const Array residual = format.upload(p.dy);
    nn::RunningStatistics running{input(8), input(8)};
    const Array y = nn::relu(p.train(running).y + residual);
    EXPECT_THAT(explained_for_a_gpu({y}), HasSubstr(", plus a residual, then relu"));
    EXPECT_THAT(explained_for_a_gpu({y, running.var}), Not(HasSubstr("spread")));
    EXPECT_THAT(explained_for_a_gpu({y}, {.fuse = false}), Not(HasSubstr("then relu")));
    const Array floored = maximum(p.train().y, 1);
    EXPECT_THAT(explained_for_a_gpu({floored}), Not(HasSubstr("then relu")));
    for (const DType other : {int32, uint8, format.dtype == float16 ? bfloat16 : float16}) {
      const Array cast = maximum(p.train().y.astype(other), 0).astype(format.dtype);
      EXPECT_THAT(explained_for_a_gpu({cast}), Not(HasSubstr("then relu"))) << other;
    }
  }
  const Problem p = ordinary({float16});
  const Array alone = nn::relu(p.train().y), added = nn::relu(p.train().y + p.format.upload(p.dy));
  EXPECT_THAT(explained_for_a_gpu({alone}), HasSubstr("elements, then relu"));
  EXPECT_THAT(explained_for_a_gpu({added}), Not(HasSubstr("then relu")));
}

TEST(BatchNormPlans, ExplainSaysWhereDecomposingWins) {
  const Array x = input({64, 64, 16, 64}), c = input(64);
  const auto advises = ::testing::HasSubstr("decompose_batch_norm would be quicker");
  EXPECT_THAT(explained_for_a_gpu({nn::batch_norm(x, c, c).y}), advises);
  EXPECT_THAT(explained_for_a_gpu({nn::batch_norm(x, c, c, {.axis = -1}).y}), Not(advises));
}

TEST(BatchNormPlans, TheChannelsMoveLastWhereANeighbourMovesThemBack) {
  const Array x = input({64, 64, 16, 64}), c = input(64);
  const auto moves = ::testing::HasSubstr("has its channels moved last");
  const Array y = nn::relu(nn::batch_norm(x, c, c).y + x);
  EXPECT_THAT(explained_for_a_gpu({y}), moves);
  EXPECT_EQ(plan({y}, {}, Target::cuda(90)).steps().size(), 3);
  EXPECT_THAT(explained_for_a_gpu({y}, decomposed), Not(moves));
  const nn::BatchNormResult held = nn::batch_norm(x, c, c);
  EXPECT_THAT(explained_for_a_gpu({nn::relu(held.y)}), Not(moves));
}

TEST(BatchNormPlans, TheRunningStatisticsOfAllLayersShareTheirLaunches) {
  const auto steps_for = [](int layers) {
    std::vector<Array> results{input({6, 8, 5, 4})};
    for (int layer = 0; layer < layers; ++layer) {
      nn::RunningStatistics running{input(8), input(8)};
      results[0] = nn::batch_norm(results[0], input(8), input(8), running).y;
      results.insert(results.end(), {running.mean, running.var});
    }
    return std::ssize(plan(results, {}, Target::cuda(90)).steps());
  };
  EXPECT_EQ(steps_for(6) - steps_for(2), 4);
}

TEST(BatchNormPlans, GainsAreComputedOnceForLargeHalfImages) {
  const Array c = input(64), images = input({64, 56, 56, 64}, float16);
  const Array y = nn::batch_norm_inference(images, c, c, c, c, {.axis = -1});
  EXPECT_EQ(plan({y}, decomposed, Target::cuda(90)).steps().size(), 2);
}

TEST(BatchNormPlans, OrdinaryCasesGoToCudnnUnlessDecomposed) {
  for (const Problem& p : {ordinary(), ordinary(channels_last)}) {
    for (const Options& how : {Options{}, decomposed}) {
      SCOPED_TRACE(p.name(how));
      const bool expected = !how.decompose_batch_norm;
      nn::RunningStatistics running{input(8), input(8)};
      EXPECT_EQ(plans_cudnn({p.train().y}, how), expected);
      EXPECT_EQ(plans_cudnn({p.train(running).y, running.var}, how), expected);
      EXPECT_EQ(plans_cudnn({p.infer(p.beta, variances(8))}, how), expected);
      EXPECT_EQ(plans_cudnn({p.backward().dx}, how), expected);
    }
  }
}

TEST(BatchNormErrors, NameBothShapes) {
  const Array x = input({2, 3, 4, 4}), good = input(3), bad = input(5), dy = input({2, 3, 4, 5});
  const auto names_both = refuses_shapes(x.shape(), bad.shape());
  nn::RunningStatistics running{good, bad};
  EXPECT_THAT([&] { nn::batch_norm(x, good, good, running); }, names_both);
  EXPECT_THAT([&] { nn::batch_norm_inference(x, bad, good, good, good); }, names_both);
  EXPECT_THAT([&] { nn::batch_norm_inference(x, good, good, good, bad); }, names_both);
  EXPECT_THAT([&] { nn::batch_norm_backward(x, x, good, bad, good); }, names_both);
  EXPECT_THAT([&] { nn::batch_norm_backward(dy, x, good, good, good); },
              refuses_shapes(dy.shape(), x.shape()));
}

TEST(BatchNormErrors, BadArgumentsAreRefusedAtTheCall) {
  const Array x = input({2, 3, 4, 4}), c = input(3);
  EXPECT_THROW(nn::batch_norm_inference(c, c, c, c, c), ShapeError);
  EXPECT_THROW(nn::batch_norm_inference(x, c, c, c, c, {.axis = 4}), ShapeError);
  EXPECT_THROW(nn::batch_norm_inference(x, c, c, c, c, {.eps = -1}), ValueError);
  EXPECT_THROW(nn::batch_norm_backward(x, x.astype(int32), c, c, c), DTypeError);
}

}  // namespace
}  // namespace sinter::testing
