// Passes that take several steps give the bits of single steps.
#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;

const Slice in{1, -1}, lo{_, -2}, hi{2, _}, head{_, -1}, tail{1, _};

struct Case {
  const char* name;
  std::int64_t steps;
  std::vector<Shape> shapes;  // Of the state, and then of the `constants`.
  DType dtype;
  Arrays (*body)(Arrays arrays, const Array& step);
  std::size_t constants = 0;
};

Array mean_around(const Array& u) { return 0.25 * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi)); }

Array box_mean(const Array& u) {
  return (u(lo, in, in) + u(hi, in, in) + u(in, lo, in) + u(in, hi, in) + u(in, in, lo) +
          u(in, in, hi)) *
         0.16;
}

const Case cases[] = {
    {"wide_line",
     37,
     {{1500}},
     float32,
     [](Arrays s, const Array&) {
       const Array u = s[0];
       s[0].at(Slice{2, -2}) = 0.3 * (u(Slice{_, -4}) + u(Slice{3, -1}) + u(Slice{4, _}));
       return s;
     }},
    {"two_sweeps",
     7,
     {{150, 140}, {150, 140}},
     float64,
     [](Arrays s, const Array&) {
       s[1].at(in, in) = mean_around(s[0]);
       s[0].at(in, in) = mean_around(s[1]);
       return s;
     }},
    {"copied_walls",
     13,
     {{131, 97}, {131, 97}},
     float64,
     [](Arrays s, const Array&) -> Arrays {
       Array& p = s[0];
       p.at(in, in) = mean_around(p) - 0.01 * s[1](in, in);
       p.at(_, -1) = p(_, -2), p.at(0, _) = p(1, _), p.at(_, 0) = p(_, 1), p.at(-1, _) = 0;
       return {p};
     },
     1},
    {"leapfrog_on_a_torus",
     11,
     {{90, 132}, {90, 132}, {132}},
     float32,
     [](Arrays s, const Array&) -> Arrays {
       const Array& u = s[1];
       const Array around =
           roll(u, 1, 0) + roll(u, -1, 0) + roll(u, {1, -2}, {0, 1}) + roll(u, 1, 1);
       return {u, 2 * u - s[0] + 0.1 * s[2] * (around - 4 * u)};
     },
     1},
    {"ghost_cells",
     6,
     {{70, 75}},
     float16,
     [](Arrays s, const Array&) {
       Array& u = s[0];
       u.at(in, in) = mean_around(u);
       u.at(0, _) = u(-2, _), u.at(-1, _) = u(1, _);
       return s;
     }},
    {"staggered_with_a_source",
     9,
     {{101, 103}, {101, 102}, {100, 103}, {9}},
     float32,
     [](Arrays s, const Array& step) -> Arrays {
       Array &e = s[0], &hx = s[1], &hy = s[2];
       hx -= 0.5 * (e(_, tail) - e(_, head));
       hy += 0.5 * (e(tail, _) - e(head, _));
       e.at(in, in) += 0.5 * (hy(tail, in) - hy(head, in) - hx(in, tail) + hx(in, head));
       e.at(50, 40) += s[3](step);
       return {e, hx, hy};
     },
     1},
    {"padded",
     5,
     {{77, 81}},
     int16,
     [](Arrays s, const Array& step) -> Arrays {
       const Array wide = pad(s[0], 1, {.mode = PadMode::edge});
       return {((wide(lo, lo) + wide(hi, hi) + wide(in, lo) + step) % 7).astype(int16)};
     }},
    {"mirrored",
     8,
     {{75, 83}},
     float32,
     [](Arrays s, const Array&) -> Arrays {
       const Array wide = pad(pad(s[0], {{2, 0}, {0, 1}}, {.mode = PadMode::reflect}),
                              {{0, 1}, {2, 0}}, {.mode = PadMode::symmetric});
       const Slice first{_, -3}, last{3, _};
       return {0.3 * (wide(first, last) + wide(last, first) + s[0])};
     }},
    {"stacked",
     5,
     {{3, 67, 70}},
     float64,
     [](Arrays s, const Array&) -> Arrays {
       const Array top = max(s[0], 0);
       return {stack({roll(s[0](1), 1, 0) * top, roll(s[0](2), -1, 1), s[0](0) + top})};
     }},
    {"box",
     5,
     {{24, 37, 70}, {24, 37, 70}},
     float64,
     [](Arrays s, const Array&) {
       s[1].at(in, in, in) = box_mean(s[0]);
       s[0].at(in, in, in) = box_mean(s[1]);
       return s;
     }},
    {"box_with_walls_and_rolls",
     7,
     {{20, 36, 41}},
     float32,
     [](Arrays s, const Array& step) {
       Array& u = s[0];
       u = 0.4 * (roll(u, {1, 1}, {0, 1}) + roll(u, -1, 0)) + 0.001 * step.astype(float32);
       u.at(_, _, tail) -= 0.1 * u(_, _, head);
       u.at(_, _, 0) = u(_, _, 2);
       return s;
     }},
    {"upwind_box",
     11,
     {{24, 37, 70}},
     float32,
     [](Arrays s, const Array&) -> Arrays {
       const Array blown = roll(s[0], 1, 0);
       return {0.5 * (blown + roll(blown, 1, 1))};
     }},
    {"pointwise",
     40,
     {{50, 31}, {31}},
     complex128,
     [](Arrays s, const Array& step) -> Arrays {
       return {where(abs(s[0]) < 2, s[0] * s[0] + s[1] - 0.6, step)};
     },
     1},
    {"one_point",
     300,
     {{3}, {300, 3}},
     float64,
     [](Arrays s, const Array& step) {
       const Array x = s[0](0), y = s[0](1), z = s[0](2);
       s[0] += 0.01 * stack({10 * (y - x), x * (28 - z) - y, x * y - 2.6 * z});
       s[1].at(step) = s[0];
       return s;
     }},
    {"sweep_of_the_interior",
     17,
     {{70, 19}},
     float32,
     [](Arrays s, const Array& k) {
       s[0].at(in, k + 1) = 0.5 * s[0](in, k) + s[0](in, k + 2);
       return s;
     }},
    {"sweep",
     19,
     {{40, 30, 19}, {41, 30, 19}},
     float64,
     [](Arrays s, const Array& k) -> Arrays {
       const Array before = s[0](_, _, maximum(k - 1, 0));
       s[0].at(_, _, k) += before * s[1](tail, _, k) / (1 + s[1](head, _, k));
       s[0].at(_, _, 18 - k) = s[0](_, _, k) * 0.5;
       return {s[0]};
     },
     1},
};

// Returns the loop's report.
std::string expect_bits_of_single_steps(const Case& test, std::int64_t steps) {
  SCOPED_TRACE(test.name);
  Arrays state;
  for (const Shape& shape : test.shapes)
    state.push_back(noise(shape, test.dtype, unsigned(state.size()) + 1));
  const Arrays constants(state.end() - std::ptrdiff_t(test.constants), state.end());
  state.resize(state.size() - test.constants);
  const auto with = [&](const Arrays& more) {
    return [&, more](Arrays now, const Array& step) {
      now.insert(now.end(), more.begin(), more.end());
      return test.body(now, step);
    };
  };
  const Arrays found = iterate(steps, state, with(constants));
  const std::string report = plan(found).explain();
  eval(found);

  // The emulator would take long over single steps, and the CPU's arithmetic is the same.
  const Device device = default_device();
  const Device reference = emulator::is_emulated(device) ? Device::cpu() : device;
  const auto moved = [&](Arrays arrays) {
    for (Array& array : arrays) array = array.to(reference);
    return arrays;
  };
  set_default_device(reference);
  EXPECT_TRUE(same_bits(found, step_by_step(steps, moved(state), with(moved(constants)))))
      << report;
  set_default_device(device);
  return report;
}

SINTER_DEVICE_SUITE(FusedSteps);

TEST_P(FusedSteps, GiveTheBitsOfSingleSteps) {
  for (const Case& test : cases) {
    for (const std::int64_t steps : {std::int64_t{1}, std::int64_t{2}, test.steps})
      expect_bits_of_single_steps(test, steps);
  }
}

// Most of the tiles are then clear of the edges.
TEST_P(FusedSteps, GiveThemOnLargerGrids) {
  for (Case test : cases) {
    if (test.steps > 20 || std::string_view(test.name).starts_with("sweep")) continue;
    for (Shape& shape : test.shapes) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] += shape[axis] < 20 ? 0 : shape.size() == 3 && shape[0] >= 20 ? 62 : 502;
    }
    expect_bits_of_single_steps(test, test.steps);
  }
}

TEST_P(FusedSteps, AgreeWithPlainLoops) {
  constexpr std::size_t rows = 301, columns = 263;
  const Array first = noise({rows, columns});
  std::vector<double> u = first.to_vector<double>();
  for (int step = 0; step < 21; ++step) {
    const std::vector<double> old = u;
    for (std::size_t at = columns; at < (rows - 1) * columns; ++at) {
      if (at % columns != 0 && at % columns != columns - 1)
        u[at] = 0.25 * (old[at - columns] + old[at + columns] + old[at - 1] + old[at + 1]);
    }
  }
  const Arrays found = iterate(21, {first}, [](Arrays s) {
    s[0].at(in, in) = mean_around(s[0]);
    return s;
  });
  EXPECT_EQ(found[0].to_vector<double>(), u);
}

// The cost model must find each case worth fusing. On a wide GPU a small grid is bound by launches.
// Some in three dimensions pay only where it is bound by memory, on a narrow one.
SINTER_EMULATED_SUITE(EmulatedSteps, passes::Hardware{90, 40});
SINTER_EMULATED_SUITE(EmulatedStepsOnANarrowGpu, sm_90);

bool needs_narrow_gpu(const Case& test) { return std::string_view(test.name).ends_with("box"); }

void expect_fused_bits(const Case& test) {
  EXPECT_THAT(expect_bits_of_single_steps(test, test.steps), HasSubstr(" to a pass")) << test.name;
}

TEST_P(EmulatedSteps, GiveTheBitsOfSingleSteps) {
  for (const Case& test : cases) {
    if (!needs_narrow_gpu(test)) expect_fused_bits(test);
  }
}

TEST_P(EmulatedStepsOnANarrowGpu, GiveTheBitsOfSingleSteps) {
  for (const Case& test : cases) {
    if (needs_narrow_gpu(test)) expect_fused_bits(test);
  }
}

std::string report_for_gpu(const Arrays& state, const std::function<Arrays(const Arrays&)>& body) {
  return plan(iterate(1000, state, body), {}, Target::cuda(90)).explain();
}

TEST(StepFusion, SaysWhatPreventsIt) {
  const Array u = zeros({500, 500});
  const auto obstacle = [&](Array (*step)(const Array&)) {
    return report_for_gpu({u}, [&](const Arrays& s) { return Arrays{step(s[0])}; });
  };
  EXPECT_THAT(obstacle([](const Array& a) { return a - sum(a); }),
              HasSubstr("not fused because a step has a reduction, sum"));
  EXPECT_THAT(obstacle([](const Array& a) { return a + transpose(a); }),
              HasSubstr("not near neighbours"));
  EXPECT_THAT(obstacle([](const Array& a) { return a - a(0, _); }),
              HasSubstr("not near neighbours"));
  EXPECT_THAT(obstacle([](const Array& a) { return flip(a, 0) * 2; }), HasSubstr("is flipped"));
  EXPECT_THAT(obstacle([](const Array& a) { return matmul(a, a); }), HasSubstr("from matmul"));
  EXPECT_THAT(obstacle([](const Array& a) { return roll(a, 200, 0) + a; }),
              HasSubstr("not fused because no tile"));
}

TEST(StepFusion, MovesAFractionOfTheBytes) {
  const Arrays state{zeros({8192, 8192}, float32)};
  const Arrays end = iterate(1000, state, [](Arrays s) {
    s[0].at(in, in) = mean_around(s[0]);
    return s;
  });
  const Plan made = plan(end, {}, Target::cuda(90));
  const Step& loop = made.steps().back();
  EXPECT_EQ(loop.kind, StepKind::loop);
  EXPECT_LE(loop.bytes_read + loop.bytes_written, 2 * state[0].size() * 4 * 1000 / 6);
  EXPECT_THAT(loop.source, HasSubstr("sinter_steps"));
  EXPECT_THAT(made.dot(), HasSubstr(" to a pass"));
}

}  // namespace
}  // namespace sinter::testing
