// Outside a loop, one pass over a large stencil's stages gives the bits of one for each.
#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr, ::testing::Not;

const Slice inside{1, -1}, below{_, -2}, above{2, _};
const auto is_one_pass = HasSubstr("kernel stages");

// For the emulated one, or else for an H100, whatever the device.
std::string explained_for_a_gpu(const Arrays& arrays, const Options& options = {}) {
  const bool is_emulated = emulator::is_emulated(default_device());
  return plan(arrays, options, is_emulated ? std::nullopt : std::optional(Target::cuda(90)))
      .explain();
}

Array around_in_a_box(const Array& u) {
  return 0.125 * (u(below, inside, inside) + u(above, inside, inside) + u(inside, below, inside) +
                  u(inside, above, inside) + u(inside, inside, below) + u(inside, inside, above));
}

void sweep_four_times(Array& a, Array& b) {
  for (int pair = 0; pair < 2; ++pair) {
    b.at(inside, inside, inside) = around_in_a_box(a);
    a.at(inside, inside, inside) = around_in_a_box(b);
  }
}

void sweep_by_loops(const Shape& shape, const std::vector<double>& from, std::vector<double>& to) {
  const auto planes = std::size_t(shape[0]), rows = std::size_t(shape[1]),
             row = std::size_t(shape[2]);
  const std::size_t plane = rows * row;
  for (std::size_t i = 1; i + 1 < planes; ++i) {
    for (std::size_t j = 1; j + 1 < rows; ++j) {
      for (std::size_t at = i * plane + j * row + 1; at % row != row - 1; ++at) {
        to[at] = 0.125 * (from[at - plane] + from[at + plane] + from[at - row] + from[at + row] +
                          from[at - 1] + from[at + 1]);
      }
    }
  }
}

void expect_sweeps_of_plain_loops(const Shape& shape) {
  Array a = noise(shape), b = noise(shape, float64, 2);
  const Array first = a;
  const std::vector<double> first_by_loops = a.to_vector<double>();
  std::vector<double> a_by_loops = first_by_loops, b_by_loops = b.to_vector<double>();
  for (int step = 0; step < 2; ++step) {
    sweep_four_times(a, b);
    EXPECT_THAT(explained_for_a_gpu({a, b}), is_one_pass);
    eval(a, b);
  }
  for (int pair = 0; pair < 4; ++pair) {
    sweep_by_loops(shape, a_by_loops, b_by_loops);
    sweep_by_loops(shape, b_by_loops, a_by_loops);
  }
  EXPECT_TRUE(a.to_vector<double>() == a_by_loops);
  EXPECT_TRUE(b.to_vector<double>() == b_by_loops);
  EXPECT_TRUE(first.to_vector<double>() == first_by_loops);
}

// A Runge-Kutta step of diffusion on a torus, with a source.
Array after_four_stages(const Array& u, const Array& source) {
  const auto rate = [&](const Array& v) {
    return roll(v, 1, 0) + roll(v, -1, 0) + roll(v, 1, 1) + roll(v, -1, 1) - 4 * v + source;
  };
  const Array k1 = rate(u), k2 = rate(u + 0.05 * k1), k3 = rate(u + 0.05 * k2);
  return u + (k1 + 2 * (k2 + k3) + rate(u + 0.1 * k3)) / 60;
}

// `step` gives the next grid. Returns the plans that it took, of which the first must be one pass.
std::int64_t expect_unfused_bits(const Shape& shape,
                                 const std::function<Array(const Array&, int)>& step) {
  Array u = noise(shape, float32);
  std::int64_t plans = 0;
  for (int number = 0; number < 10; ++number) {
    const Array expected = step(u, number);
    eval({expected}, {.fuse = false});
    u = step(u, number);
    if (number == 0) {
      EXPECT_THAT(explained_for_a_gpu({u}), is_one_pass);
    }
    reset_stats();
    eval(u);
    plans += stats().plan_misses;
    EXPECT_TRUE(same_bits({u}, {expected})) << number;
  }
  return plans;
}

void expect_few_plans_as_slices_move(const Shape& shape) {
  const Array pulses = noise({10}, float32, 2), pending = 0.5 * arange(10, float32);
  EXPECT_LE(expect_unfused_bits(shape,
                                [&](const Array& u, int step) {
                                  return after_four_stages(u, pulses(step) + pending(step));
                                }),
            2);
  const auto with_moving_source = [](Array u, int step) {
    u.at(40 + step, 50) = 1;
    return after_four_stages(u, zeros({}, float32));
  };
  EXPECT_LE(expect_unfused_bits(shape, with_moving_source), 7);
}

// The source is a reduction of the grid, and its results feed another and a record.
Arrays adaptive_step(const Arrays& state, const Array& step) {
  const Array &u = state[0], scale = 0.01 / max(abs(u));
  const Array next = after_four_stages(after_four_stages(u, scale), scale);
  Array record = state[2];
  record.at(step) = next(7);
  return {next, max(next), record};
}

void expect_bits_among_other_work(const Shape& shape) {
  const Arrays first{noise(shape, float32), zeros({}, float32), zeros({3, shape[1]}, float32)};
  Arrays expected = first;
  for (int step = 0; step < 3; ++step) {
    expected = adaptive_step(expected, full({}, step, int64));
    eval(expected, {.fuse = false});
  }
  const Arrays in_a_loop = iterate(3, first, adaptive_step);
  EXPECT_THAT(explained_for_a_gpu(adaptive_step(first, zeros({}, int64))), is_one_pass);
  EXPECT_THAT(explained_for_a_gpu(in_a_loop), is_one_pass);
  EXPECT_TRUE(same_bits(step_by_step(3, first, adaptive_step), expected));
  EXPECT_TRUE(same_bits(in_a_loop, expected));
}

// One result is needed, through a reduction, before the other can be computed.
void expect_bits_where_a_result_feeds_an_operand(const Shape& shape) {
  const Array u = noise(shape, float32);
  const auto both = [&] {
    const Array doubled = 2 * u;
    return Arrays{doubled, after_four_stages(after_four_stages(doubled, max(doubled)), u(3, 4))};
  };
  const Arrays found = both(), expected = both();
  EXPECT_THAT(explained_for_a_gpu(found), is_one_pass);
  eval(found);
  eval(expected, {.fuse = false});
  EXPECT_TRUE(same_bits(found, expected));
}

// A pass merges so many reshapes, by way of a copy that has other strides.
void expect_bits_with_a_strided_operand(const Shape& shape) {
  const Array u = noise(shape, float32);
  const Array wider = noise({5, shape[0], shape[1] + 8}, float32, 2)(_, _, Slice{_, shape[1]});
  eval(wider);
  Array source = wider(2);
  for (int twice = 0; twice < 2; ++twice)
    source = reshape(reshape(source, {2, -1, shape[1]}), shape);
  const Array found = after_four_stages(u, source), expected = after_four_stages(u, source);
  EXPECT_THAT(explained_for_a_gpu({found}), is_one_pass);
  eval(found);
  eval({expected}, {.fuse = false});
  EXPECT_TRUE(same_bits({found}, {expected}));
}

SINTER_DEVICE_SUITE(FusedStages);
// Its cache is so small, and its memory so slow, that small grids are worth fusing.
constexpr passes::Hardware slow_sm_90{
    90, 3, false, nullptr, {.bytes_per_clock = 2, .cache_bytes = 1 << 15}};
SINTER_EMULATED_SUITE(EmulatedStages, slow_sm_90);

TEST_P(FusedStages, AgreeWithPlainLoops) { expect_sweeps_of_plain_loops({170, 171, 186}); }
TEST_P(EmulatedStages, AgreeWithPlainLoops) { expect_sweeps_of_plain_loops({30, 35, 58}); }

TEST_P(FusedStages, TakeFewPlansAsSlicesMove) { expect_few_plans_as_slices_move({2001, 2100}); }
TEST_P(EmulatedStages, TakeFewPlansAsSlicesMove) { expect_few_plans_as_slices_move({131, 150}); }

TEST_P(FusedStages, KeepTheirBitsAmongOtherWork) {
  expect_bits_among_other_work({2001, 2100});
  expect_bits_where_a_result_feeds_an_operand({2001, 2100});
}
TEST_P(EmulatedStages, KeepTheirBitsAmongOtherWork) {
  expect_bits_among_other_work({131, 150});
  expect_bits_where_a_result_feeds_an_operand({131, 150});
}

TEST_P(FusedStages, ReadAStridedOperand) { expect_bits_with_a_strided_operand({2000, 2100}); }
TEST_P(EmulatedStages, ReadAStridedOperand) { expect_bits_with_a_strided_operand({132, 150}); }

TEST(StageFusion, WritesEachGridOnce) {
  Array a = input({250, 250, 250}, float64), b = input({250, 250, 250}, float64);
  sweep_four_times(a, b);
  const Plan made = plan({a, b}, {}, Target::cuda(90));
  ASSERT_EQ(made.steps().size(), 1);
  EXPECT_EQ(made.steps()[0].bytes_written, 2 * a.size() * 8);
  EXPECT_THAT(made.explain(), is_one_pass);
  EXPECT_THAT(explained_for_a_gpu({a, b}, {.fuse = false}), Not(is_one_pass));
}

TEST(StageFusion, LeavesWhatOrdinaryKernelsDoAsWell) {
  const Array small = input({300, 300}), large = input({4000, 4000}), nothing = zeros({}, float32);
  EXPECT_THAT(explained_for_a_gpu({after_four_stages(large, nothing)}), is_one_pass);
  EXPECT_THAT(explained_for_a_gpu({after_four_stages(small, nothing)}), Not(is_one_pass));
  EXPECT_THAT(explained_for_a_gpu({after_four_stages(large, transpose(input({4000, 4000})))}),
              Not(is_one_pass));
  EXPECT_THAT(explained_for_a_gpu({roll(large, 1, 0) + roll(large, 1, 1)}), Not(is_one_pass));
}

TEST(StageFusion, LeavesTheOrderOfASumAlone) {
  const Array next = after_four_stages(input({4000, 4000}), zeros({}, float32));
  EXPECT_THAT(explained_for_a_gpu({next, sum(next)}), Not(is_one_pass));
  EXPECT_THAT(explained_for_a_gpu({next, sum(next > 0)}), is_one_pass);
}

TEST(StageFusion, LeavesManySmallWritesToKernelsThatCompileQuickly) {
  Array u = input({2200, 2200});
  for (int i = 0; i < 60; ++i) u.at(Slice{10 * i, 10 * i + 4}, Slice{7 * i, 7 * i + 3}) = i;
  EXPECT_THAT(explained_for_a_gpu({after_four_stages(u, zeros({}, float32))}), Not(is_one_pass));
}

TEST(StageFusion, HasFewKernelsForManyWidths) {
  std::set<std::string> sources;
  for (std::int64_t width = 3001; width < 3020; width += 2) {
    const Array next = after_four_stages(input({1500, width}), zeros({}, float32));
    sources.insert(plan({next}, {}, Target::cuda(90)).steps().at(0).source);
  }
  EXPECT_LE(sources.size(), 2);
}

}  // namespace
}  // namespace sinter::testing
