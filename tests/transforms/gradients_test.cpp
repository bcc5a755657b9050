// The conventions of derivatives, what may go on inside a function, and what they cost.
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using In = const Arrays&;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

// The gradient of the sum of `f(x)`.
Array slope(const std::function<Array(const Array&)>& f, const Array& x) {
  return grad([&](In in) { return sum(f(in[0])); }, {x})[0];
}

SINTER_DEVICE_SUITE(Gradients);

TEST_P(Gradients, HaveTheShapesAndDTypesOfTheirInputs) {
  const Arrays inputs{array({1, 2, 3}, float16), array({{2.0}, {4.0}}), ones({2, 2}, float32),
                      zeros({0, 3})};
  const auto [value, grads] =
      value_and_grad([](In x) { return sum(x[0] * x[1]) + sum(x[3]); }, inputs);
  EXPECT_TRUE(matches(value, {36}));
  EXPECT_TRUE(matches(grads[0], {6, 6, 6}));
  EXPECT_TRUE(matches(grads[1], {6, 6}));
  EXPECT_TRUE(matches(grads[2], {0, 0, 0, 0}));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_EQ(grads[i].dtype(), inputs[i].dtype());
    EXPECT_EQ(grads[i].shape(), inputs[i].shape());
  }
}

TEST_P(Gradients, TellAnInputFromTheSameArrayElsewhere) {
  const Array a = array(3.0);
  const Arrays grads = grad([&](In x) { return x[0] * square(x[1]) * a; }, {a, a});
  EXPECT_TRUE(matches(grads[0], {27}));
  EXPECT_TRUE(matches(grads[1], {54}));
}

TEST_P(Gradients, OfAComplexInputPointUphill) {
  const Array g =
      slope([](const Array& z) { return square(abs(z)); }, array(std::complex(3.0, -4.0)));
  EXPECT_TRUE(matches(stack({real(g), imag(g)}), {6, -8}, 1e-14));
}

TEST_P(Gradients, TiesShareEqually) {
  const Array x = array({2.0, 5.0, 5.0, 1.0});
  EXPECT_TRUE(matches(slope([](const Array& a) { return max(a); }, x), {0, 0.5, 0.5, 0}));
  EXPECT_TRUE(matches(slope([](const Array& a) { return maximum(a, 2); }, x), {0.5, 1, 1, 0}));
  EXPECT_TRUE(matches(slope([](const Array& a) { return cummax(a); }, x), {1, 2, 1, 0}));
  const auto pooled = [](std::int64_t window) {
    return [=](const Array& a) {
      return nn::max_pool(reshape(a, {1, 1, -1}), window, {.stride = 2, .padding = 1});
    };
  };
  EXPECT_TRUE(
      matches(slope(pooled(3), array({-inf, -inf, -inf, 1.0, 1.0})), {0.5, 0.5, 0, 1.5, 0.5}));
  EXPECT_TRUE(matches(slope(pooled(40), pad(x, {{0, 34}}))(Slice(0, 4)), {0, 0.5, 0.5, 0}));
}

// The sums are fused into the extreme, and for the gradient are added again in another order.
TEST_P(Gradients, FindAnExtremeThatHasBeenEvaluated) {
  const Array points = sin(reshape(arange(64 * 2 * 8), {2, 64, 8}));
  eval(points);
  const std::function<Array(const Array&)> extremes[] = {
      [](const Array& d) { return min(d, 0); }, [](const Array& d) { return minimum(d(0), d(1)); },
      [](const Array& d) { return cummin(d, 0)(1); },
      [](const Array& d) { return -nn::max_pool(reshape(-transpose(d), {1, 64, 2}), 2); }};
  for (const auto& extreme : extremes) {
    const auto nearest = [&](const Array& offsets) {
      Array least = extreme(sum(square(points + cos(points)), 2) + offsets);
      eval(least);
      return least;
    };
    EXPECT_TRUE(matches(sum(slope(nearest, zeros({2, 64})), 0), Values(64, 1)));
  }
}

TEST_P(Gradients, AreZeroAtKinksOfSizes) {
  const Array zero = zeros(2);
  EXPECT_TRUE(matches(slope(nn::relu, zero), {0, 0}));
  EXPECT_TRUE(matches(
      slope([](const Array& a) { return abs(a) + norm(a) + stddev(a) + hypot(a, a); }, zero),
      {0, 0}));
  EXPECT_TRUE(matches(
      slope([](const Array& a) { return pow(a, 2) + pow(a, 0) + pow(0, a + 1); }, zero), {0, 0}));
}

TEST_P(Gradients, ABranchThatIsNotTakenAddsNothing) {
  const Array x = array({-1.0, 0.0, 4.0});
  EXPECT_TRUE(
      matches(slope([](const Array& a) { return where(a > 0, sqrt(a), 0); }, x), {0, 0, 0.25}));
  EXPECT_TRUE(matches(slope([](const Array& a) { return where(a > 0, a * log(a) / a, a); }, x),
                      {1, 1, 0.25}, 1e-15));
  EXPECT_TRUE(matches(slope([](const Array& a) { return sqrt(a)(a > 0); }, x), {0, 0, 0.25}));
  EXPECT_TRUE(matches(slope([](const Array& a) { return sqrt(a); }, x), {nan, inf, 0.25}));
}

TEST_P(Gradients, OfProductsNeedNoDivision) {
  EXPECT_TRUE(
      matches(slope([](const Array& a) { return prod(a); }, array({2.0, 0.0, 5.0})), {0, 10, 0}));
  EXPECT_TRUE(matches(slope([](const Array& a) { return cumprod(a); }, array({2.0, 0.0, 5.0})),
                      {1, 12, 0}));
}

TEST_P(Gradients, AreStableFarOut) {
  const Array x = array({-inf, -1e4, -80.0, 0.0, 80.0, 1e4, inf}, float32);
  const double tail = std::exp(-80.0);
  EXPECT_TRUE(matches(slope(nn::sigmoid, x) / array({1.0, 1.0, tail, 1.0, tail, 1.0, 1.0}),
                      {0, 0, 1, 0.25, 1, 0, 0}, 1e-5));
  for (const auto f : {nn::softplus, nn::silu, nn::gelu, nn::gelu_tanh})
    EXPECT_TRUE(matches(slope(f, x), {0, 0, 0, 0.5, 1, 1, 1}, 1e-6));
  EXPECT_TRUE(matches(slope([](const Array& a) { return atan2(a, inf); }, ones(1)), {0}));
  const Array logits = array({{1e4, 1e4, -inf}}, float32);
  EXPECT_TRUE(
      matches(slope([](const Array& a) { return nn::cross_entropy(a, array({0})); }, logits),
              {-0.5, 0.5, 0}, 1e-6));
  EXPECT_TRUE(matches(slope([](const Array& a) { return nn::softmax(a)(0, 0); }, logits),
                      {0.25, -0.25, 0}, 1e-6));
  EXPECT_TRUE(
      matches(slope([](const Array& a) { return nn::logsumexp(a); }, logits), {0.5, 0.5, 0}, 1e-6));
  for (const double scale : {1e-30, 1e30})
    EXPECT_TRUE(matches(
        slope([](const Array& a) { return norm(a); }, array({3 * scale, 4 * scale}, float32)),
        {0.6, 0.8}, 1e-6));
}

TEST_P(Gradients, PassThroughOrdinaryCode) {
  const auto f = [](const Array& a) {
    Array y = a;
    while (sum(y).item<double>() < 100) {
      y *= a;
      eval(y);
    }
    y.at(0) = 0;
    return y;
  };
  EXPECT_TRUE(matches(slope(f, array({2.0, 3.0})), {0, 405}));
}

TEST_P(Gradients, PassThroughOtherThreadsAndDevices) {
  const auto f = [](const Array& a) {
    Array own, other;
    std::thread([&] {
      own = square(a.to(Device::cpu()));
      other = slope([](const Array& b) { return 5 * b; }, a);
    }).join();
    return own.to(a.device()) * other;
  };
  EXPECT_TRUE(matches(slope(f, array({1.0, 2.0})), {10, 20}));
}

TEST_P(Gradients, ThreadsHaveTapesOfTheirOwn) {
  const Array shared = array({1.0, 2.0});
  Arrays found(4);
  std::vector<std::jthread> threads;
  threads.reserve(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    threads.emplace_back([&, i] {
      for (int turn = 0; turn < 20; ++turn)
        eval(found[i] = slope([&](const Array& a) { return i * a * shared; }, shared));
    });
  }
  threads.clear();
  EXPECT_TRUE(matches(concatenate(found), {0, 0, 1, 2, 2, 4, 3, 6}));
}

TEST_P(Gradients, NestedOnesAreNotConfused) {
  const auto outer = [](const Array& x) {
    return x * slope([&](const Array& y) { return x + y; }, x);
  };
  EXPECT_TRUE(matches(slope(outer, array(3.0)), {1}));
  const auto third = [](const Array& x) {
    return slope([](const Array& y) { return slope([](const Array& z) { return pow(z, 4); }, y); },
                 x);
  };
  EXPECT_TRUE(matches(slope(third, array(2.0)), {48}));
}

TEST_P(Gradients, StopAndFollowCustomRules) {
  const Array x = array({-2.0, 3.0});
  EXPECT_TRUE(matches(slope([](const Array& a) { return a * stop_gradient(a); }, x), {-2, 3}));
  const ArrayFunction clipped = custom_vjp([](In in) { return Arrays{floor(in[0])}; },
                                           [](In, In, In g) { return Arrays{clip(g[0], -1, 5)}; });
  EXPECT_TRUE(matches(slope([&](const Array& a) { return square(clipped({a})[0]); }, x), {-1, 5}));
  const CustomOp<double(double)> cube(
      "cube", {"x"}, "x * x * x", [](double v) { return v * v * v; },
      [](In in, const Array&) { return Arrays{3 * square(in[0])}; });
  EXPECT_TRUE(matches(slope(cube, x), {12, 27}));
}

TEST_P(Gradients, RunInsideCompileAndIterate) {
  int calls = 0;
  const auto descend = [&](In p) {
    ++calls;
    return Arrays{p[0] - 0.25 * slope([](const Array& a) { return square(a); }, p[0])};
  };
  const Compiled step = compile(descend);
  EXPECT_TRUE(matches(step(step({array({4.0, 8.0})}))[0], {1, 2}));
  EXPECT_TRUE(matches(iterate(3, {array({4.0, 8.0})}, descend)[0], {0.5, 1}));
  EXPECT_EQ(calls, 2);
}

TEST_P(Gradients, ReachWhatACompiledFunctionCaptures) {
  const Array x = array({1.0, 2.0, 3.0});
  Array w;
  const Compiled scaled = compile([&](In in) { return Arrays{2 * w * in[0]}; });
  const auto here = [&](const Array& a) {
    w = a;
    return scaled({x})[0];
  };
  const auto elsewhere = [&](const Array& a) {
    return std::async(std::launch::async, here, a).get();
  };
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_TRUE(matches(slope(here, x), {2, 4, 6}));
    EXPECT_TRUE(matches(slope(elsewhere, x), {2, 4, 6}));
  }
}

TEST_P(Gradients, ReachWhatFunctionsHandOutByTheirCaptures) {
  const Array x = array({1.0, 2.0, 3.0});
  Array saved;
  const auto keeps = [&](In in) {
    saved = square(in[0]);
    return Arrays{saved * in[0]};
  };
  const auto both = [&](const Array& a) {
    const Array cubes = checkpoint(keeps)({a})[0];
    return cubes + saved;
  };
  EXPECT_TRUE(matches(slope(both, x), {5, 16, 33}));
  const ArrayFunction cube =
      custom_vjp(keeps, [&](In, In, In g) { return Arrays{3 * saved * g[0]}; });
  EXPECT_TRUE(matches(
      slope([&](const Array& a) { return slope([&](const Array& b) { return cube({b})[0]; }, a); },
            x),
      {6, 12, 18}));
}

TEST_P(Gradients, WhereEigenvaluesRepeat) {
  const auto draws = [](const Array& t) {
    return random::Generator(1).multivariate_normal(zeros(2), eye(2) + t * (1 - eye(2)), {3});
  };
  const auto difference = sum(draws(array(1e-6)) - draws(array(-1e-6))).item<double>() / 2e-6;
  EXPECT_TRUE(matches(slope(draws, array(0.0)), {difference}, 1e-7));
  const auto vector = [](int which) {
    return [=](const Array& a) { return square(linalg::eigh(a).vectors(_, which)); };
  };
  const Array matrix = diag(array({1.0, 1.0, 2.0}));
  EXPECT_TRUE(any(isnan(slope(vector(0), matrix))).item<bool>());
  EXPECT_TRUE(matches(slope(vector(2), matrix), Values(9), 1e-14));
}

TEST_P(Gradients, OfALoopSeeItsOwnRandomDraws) {
  const auto walked = [](bool is_recorded) {
    return [=](const Array& a) {
      random::Generator generator(5);
      const auto step = [&](In s) { return Arrays{s[0] * generator.uniform(0.5, 1.5, {3}) + a}; };
      Arrays state{a};
      for (int i = 0; !is_recorded && i < 11; ++i) state = step(state);
      if (is_recorded) state = iterate(11, state, step);
      return state[0] * generator.uniform(0.5, 1.5, {3});
    };
  };
  EXPECT_TRUE(matches(slope(walked(true), ones(3)),
                      slope(walked(false), ones(3)).to_vector<double>(), 1e-14));
}

TEST_P(Gradients, OfALoopKeepAboutTheRootOfItsSteps) {
  const Array x = full({4096}, 0.5);
  const auto states_kept = [&](std::int64_t steps) {
    const auto f = [&](const Array& a) {
      return iterate(steps, {a}, [](In s) { return Arrays{sin(s[0])}; })[0];
    };
    eval(x);
    const auto before = stats().bytes_in_use;
    reset_stats();
    double expected = 1;
    for (double value = 0.5, i = 0; i < static_cast<double>(steps); ++i)
      expected *= std::cos(std::exchange(value, std::sin(value)));
    EXPECT_NEAR(slope(f, x)(0).item<double>(), expected, 1e-12);
    return static_cast<double>(stats().peak_bytes - before) / (4096 * 8);
  };
  EXPECT_LT(states_kept(100), 2 * 10 + 12);
  EXPECT_LT(states_kept(1600), 2 * 40 + 12);
}

TEST_P(Gradients, RestOnTheChecksOfTheirFunctions) {
  EXPECT_THROW(slope([](const Array& a) { return linalg::inv(a); }, zeros({2, 2})).to_bytes(),
               LinAlgError);
  EXPECT_THROW(slope([](const Array& a) { return a(array({7})); }, zeros(3)).to_bytes(),
               IndexError);
  EXPECT_THROW(slope([](const Array& a) { return nn::cross_entropy(a, array({7})); }, zeros({1, 3}))
                   .to_bytes(),
               IndexError);
}

TEST(GradientErrors, NameTheCallAndTheCause) {
  const Array x = ones(3);
  const auto identity = [](In in) { return in; };
  EXPECT_THAT([&] { grad([](In in) { return in[0]; }, {x}); },
              ThrowsMessage<ShapeError>(AllOf(HasSubstr("grad"), HasSubstr("0-d"))));
  EXPECT_THAT([&] { grad([](In in) { return sum(in[0]); }, {arange(3)}); },
              ThrowsMessage<DTypeError>(HasSubstr("input 0 is int64")));
  EXPECT_THROW(grad([](In in) { return argmax(in[0]); }, {x}), DTypeError);
  EXPECT_THROW(grad({}, {x}), ValueError);
  EXPECT_THROW(vjp(identity, {x}, {ones(2)}), ShapeError);
  EXPECT_THROW(jvp(identity, {x}, {}), ShapeError);
  EXPECT_THROW(vmap(identity)({x, ones(2)}), ShapeError);
  EXPECT_THROW(vmap(identity, {.in_axes = {std::nullopt}})({x}), ValueError);
  EXPECT_THAT([&] { vmap([](In in) { return Arrays{array(in[0].item<double>())}; })({x}); },
              ThrowsMessage<ValueError>(HasSubstr("vmap")));
  EXPECT_THROW(slope(
                   [](const Array& a) {
                     return custom_vjp([](In in) { return in; },
                                       [](In, In, In) { return Arrays(); })({a})[0];
                   },
                   x),
               ShapeError);
}

TEST(GradientErrors, AMissingRuleIsNeverAZero) {
  const Array x = ones(3);
  const auto refuses = [](const char* name) {
    return ThrowsMessage<ValueError>(AllOf(HasSubstr(name), HasSubstr("cannot be differentiated")));
  };
  const CustomOp<double(double)> twice("twice", {"x"}, "2 * x", [](double v) { return 2 * v; });
  EXPECT_THAT([&] { slope(twice, x); }, refuses("twice"));
  EXPECT_THAT([&] { slope([](const Array& a) { return gammainc(a, 1); }, x); },
              refuses("gammainc"));
  EXPECT_THAT([&] { slope([](const Array& a) { return bit_cast(a, float32); }, x); },
              refuses("bit_cast"));
  EXPECT_THAT(
      [&] { slope([](const Array& a) { return map<double>(a, [](double v) { return v; }); }, x); },
      refuses("map"));
  EXPECT_THAT(
      [&] { slope([](const Array& a) { return random::Generator(1).gamma(a, 1, {3}); }, x); },
      refuses("gamma"));
  const auto captures = [](const Array& a) {
    return custom_vjp([&](In in) { return Arrays{in[0] * a}; },
                      [](In, In, In g) { return g; })({a})[0];
  };
  const auto looped = [&](const Array& a) {
    return iterate(2, {x}, [&](In s) { return Arrays{s[0] * a}; })[0];
  };
  EXPECT_THAT(
      [&] {
        slope([&](const Array& a) { return std::async(std::launch::async, looped, a).get(); }, x);
      },
      refuses("iterate"));
  EXPECT_THAT([&] { slope(captures, x); }, ThrowsMessage<ValueError>(HasSubstr("captured")));
  EXPECT_TRUE(
      matches(slope([&](const Array& a) { return a * twice(stop_gradient(a)); }, x), {2, 2, 2}));
}

TEST(GradientCosts, AnElementwiseOneJoinsItsUpdate) {
  const Array x = input({1 << 20});
  EXPECT_TRUE(costs_at_most(
      {x - 0.1 * slope([](const Array& a) { return tanh(a) * exp(-square(a)); }, x)}, {1, 2}));
}

TEST(GradientCosts, RowsOfLogitsAreReadOnce) {
  const Array logits = input({4096, 1024}), labels = input({4096}, int64);
  EXPECT_TRUE(
      costs_at_most({slope([&](const Array& a) { return nn::cross_entropy(a, labels); }, logits)},
                    {2, 2.1}, Target::cuda(90)));
}

TEST(GradientCosts, MaxPoolingTakesTwoKernels) {
  const Array x = input({8, 112, 112, 64}, float16), dy = input({8, 56, 56, 64}, float16);
  const Array dx =
      nn::max_pool_backward(dy, x, 3, {.stride = 2, .padding = 1, .channels_last = true});
  EXPECT_TRUE(costs_at_most({dx}, {2, 3}, Target::cuda(90)));
}

TEST(GradientCosts, ACheckpointKeepsLess) {
  const Array w = input({64, 64}), x = input({2048, 64});
  const auto peak = [&](bool is_checkpointed) {
    const ArrayFunction block = [](In in) {
      Array y = in[0];
      for (int layer = 0; layer < 6; ++layer) y = tanh(matmul(y, in[1]));
      return Arrays{y};
    };
    const auto f = [&](const Array& weights) {
      Array y = x;
      for (int i = 0; i < 6; ++i)
        y = (is_checkpointed ? checkpoint(block) : block)({y, weights})[0];
      return y;
    };
    reset_stats();
    eval(slope(f, w));
    return stats().peak_bytes;
  };
  EXPECT_LT(2 * peak(true), peak(false));
}

TEST(GradientPictures, KeepNames) {
  const Array w = named(ones(3), "weights");
  const Array g = slope([](const Array& a) { return sin(named(a * a, "hidden")); }, w);
  EXPECT_THAT(to_dot({g}), AllOf(HasSubstr("grad weights"), HasSubstr("grad hidden")));
}

}  // namespace
}  // namespace sinter::testing
