// Each kind of body takes several steps to a pass on the CPU, and gives the bits of single steps.
#include <gmock/gmock.h>
#include <omp.h>

#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;
using ::testing::Not;

const Slice in{1, -1}, lo{_, -2}, hi{2, _}, head{_, -1}, tail{1, _};

class BlockedSteps : public ::testing::Test {
 protected:
  void SetUp() override { set_default_device(Device::cpu()); }
};

using Body = std::function<Arrays(Arrays state, const Array& step)>;

// Returns the loop's report.
std::string expect_blocked(std::int64_t steps, const Arrays& state, const Body& body) {
  const Arrays found = iterate(steps, state, StepBody(body));
  std::string report = plan(found).explain();
  EXPECT_THAT(report, HasSubstr(" to a pass"));
  eval(found);
  EXPECT_TRUE(same_bits(found, step_by_step(steps, state, body))) << report;
  return report;
}

void expect_several_tiles(const std::string& report, const std::string& grid) {
  EXPECT_THAT(report, HasSubstr("a grid of " + grid + ", in tiles of"));
  EXPECT_THAT(report, Not(HasSubstr("tiles of " + grid)));
}

Array mean_around(const Array& u) { return 0.25 * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi)); }

Arrays smooth(Arrays s, const Array& /*step*/) {
  s[0].at(in, in) = mean_around(s[0]);
  return s;
}

TEST_F(BlockedSteps, AgreeWithPlainLoopsOnAnyNumberOfThreads) {
  constexpr std::size_t length = 400'003;
  constexpr int steps = 37;
  const Array first = noise({length}, float32);
  std::vector<float> u = first.to_vector<float>();
  for (int step = 0; step < steps; ++step) {
    float before = u[0];
    for (float* at = &u[1]; at < &u.back(); ++at)
      before = std::exchange(*at, 0.5F * (before + at[1]));
  }
  const int usual = omp_get_max_threads();
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    const Arrays found = iterate(steps, {first}, [](Arrays s) {
      s[0].at(in) = 0.5 * (s[0](lo) + s[0](hi));
      return s;
    });
    expect_several_tiles(plan(found).explain(), "400003");
    EXPECT_TRUE(found[0].to_vector<float>() == u) << threads;
  }
  omp_set_num_threads(usual);
}

TEST_F(BlockedSteps, TakeEveryStepOfASmallGridInOnePass) {
  EXPECT_THAT(expect_blocked(200, {noise({17, 23})}, smooth), HasSubstr("fused 200 to a pass"));
}

TEST_F(BlockedSteps, CopyWallsAndReadCoefficients) {
  const Array source = noise({433, 401}, float64, 2), across = noise({433, 1}, float64, 3);
  const std::string report = expect_blocked(19, {noise({401, 433})}, [&](Arrays s, const Array&) {
    Array& p = s[0];
    p.at(in, in) = mean_around(p) - (transpose(source) * exp(-across(_, 0)))(in, in);
    p.at(_, -1) = p(_, -2), p.at(_, -2) = 0.5, p.at(0, _) = 2 * p(1, _);
    p.at(Slice{-3, _}, _) = p(Slice{-4, -1}, _);
    return s;
  });
  expect_several_tiles(report, "401 x 433");
}

TEST_F(BlockedSteps, CarrySeveralFields) {
  const Array pulse = noise({11}, float32);
  const Arrays state{noise({301, 303}, float32), noise({301, 302}, float32, 2),
                     noise({300, 303}, float32, 3), noise({}, float32, 4)};
  const std::string report = expect_blocked(11, state, [&](Arrays s, const Array& step) {
    Array &e = s[0], &hx = s[1], &hy = s[2], &rate = s[3];
    hx -= rate * (e(_, tail) - e(_, head));
    hy += rate * (e(tail, _) - e(head, _));
    e.at(in, in) += 0.5 * (hy(tail, in) - hy(head, in) - hx(in, tail) + hx(in, head));
    e.at(150, 40) += pulse(step);
    rate *= 0.9;
    return s;
  });
  expect_several_tiles(report, "301 x 303");
}

TEST_F(BlockedSteps, CarryFieldsThatAreAlikeOrDoNotChange) {
  const Array fixed = noise({30, 40}, float64, 9);
  Arrays state;
  for (unsigned seed = 1; seed <= 6; ++seed) state.push_back(noise({30, 40}, float64, seed));
  expect_blocked(7, state, [&](Arrays s, const Array& step) -> Arrays {
    const Array mixed = roll(s[0], 1, 0) - s[1] * s[2] + s[3] * s[4] - s[5];
    return {mixed, mixed, s[3], s[2], fixed, zeros_like(fixed) + step};
  });
}

TEST_F(BlockedSteps, GoRoundPeriodicAxesOfAnyLength) {
  for (const Shape& shape : {Shape{13, 14}, Shape{6000, 15}, Shape{290, 330}}) {
    const Array along = arange(shape[1]);
    expect_blocked(21, {noise(shape, int32), noise(shape, int32, 2)},
                   [&](Arrays s, const Array&) -> Arrays {
                     const Array& u = s[1];
                     const Array next = roll(u, 1, 0) + roll(u, {-1, 2}, {0, 1}) * roll(u, -1, 1);
                     return {u, (next - s[0] + roll(along, 3).astype(int32)) ^ u};
                   });
  }
}

TEST_F(BlockedSteps, CutThreeAxesAndLeaveABatchApart) {
  const auto body = [](Arrays s, const Array&) {
    const Array u = s[0];
    s[0].at(ellipsis, in, in, in) =
        0.16 * (u(ellipsis, lo, in, in) + u(ellipsis, hi, in, in) + u(ellipsis, in, lo, in) +
                u(ellipsis, in, hi, in) + u(ellipsis, in, in, lo) + u(ellipsis, in, in, hi));
    return s;
  };
  expect_several_tiles(expect_blocked(7, {noise({61, 59, 67}, float32)}, body), "61 x 59 x 67");
  expect_blocked(7, {noise({37, 14, 15, 16}, float32)}, body);
}

TEST_F(BlockedSteps, GiveStrayPointsNothingThatTraps) {
  const Array divisors = noise({38, 68}, int64, 2);
  expect_blocked(9, {noise({40, 70}, int64)}, [&](Arrays s, const Array&) {
    s[0].at(in, in) = (s[0](lo, in) * 7 + s[0](in, hi) + 5) % divisors + s[0](hi, lo);
    return s;
  });
}

TEST_F(BlockedSteps, GiveVectorFunctionsTheSameBitsAnywhere) {
  expect_blocked(9, {noise({45, 67}, float32)}, [](Arrays s, const Array&) {
    s[0].at(in, in) = sin(mean_around(s[0])) + log1p(s[0](lo, hi));
    return s;
  });
}

TEST_F(BlockedSteps, TakePointwiseBodiesWithCustomOpsAndGathers) {
  const CustomOp<double(double, double)> blend(
      "blend", {"a", "b"}, "a / 2 + b", +[](double a, double b) { return a / 2 + b; });
  const Array table = noise({4}, float64, 3);
  expect_blocked(15, {noise({71, 45}), noise({71, 45}, int64, 2)},
                 [&](Arrays s, const Array& step) -> Arrays {
                   return {blend(s[0], table(s[1] - 2)), (s[1] + step) & 3};
                 });
}

TEST_F(BlockedSteps, SweepLines) {
  const Array weights = noise({51, 43, 19}, float64, 2);
  expect_blocked(19, {noise({50, 43, 19})}, [&](Arrays s, const Array& k) {
    s[0].at(_, _, k) += s[0](_, _, maximum(k - 1, 0)) * weights(tail, _, k);
    s[0].at(_, _, 18 - k) = 0.25;
    return s;
  });
}

TEST_F(BlockedSteps, RecordTheHistoryOfOnePoint) {
  expect_blocked(50, {noise({2}), zeros({50, 2})}, [](Arrays s, const Array& step) {
    s[0] += 0.1 * stack({s[0](1), -s[0](0)});
    s[1].at(step) = s[0];
    return s;
  });
}

TEST_F(BlockedSteps, ReportABadIndexOnlyIfAStepMeetsIt) {
  const Array forcing = noise({10}), first = noise({20, 30});
  const auto after = [&](std::int64_t steps) {
    return iterate(steps, {first}, [&](const Arrays& s, const Array& step) {
      return smooth({s[0] + forcing(step)}, step);
    })[0];
  };
  EXPECT_THAT(plan({after(11)}).explain(), HasSubstr(" to a pass"));
  EXPECT_NO_THROW(after(10).to_vector<double>());
  EXPECT_THROW(after(11).to_vector<double>(), IndexError);
}

TEST_F(BlockedSteps, AreRefusedWhereTilesWouldMostlyOverlap) {
  const Arrays end = iterate(100, {zeros({2000, 2000})}, [](const Arrays& s) -> Arrays {
    return {roll(s[0], 300, 0) + roll(s[0], -300, 1)};
  });
  EXPECT_THAT(plan(end).explain(), HasSubstr("a pass for each step is as quick"));
}

}  // namespace
}  // namespace sinter::testing
