// Small writes that read each other, and run in turn within one launch.
#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

// Each wall reads an end of the one before, which another block has written.
void check_walls_in_turn(std::int64_t side) {
  Twin a = twin({side, side + 3});
  for (int step = 0; step < 2; ++step) {
    a.write({whole, -1}, 2 * a({whole, -2}));
    a.write({0}, 3 * a({1}));
    a.write({whole, 0}, a({whole, 1}) + a({whole, -1}));
    a.write({-1}, a({-2}) - a({0}));
    reset_stats();
    eval(a.array);
    EXPECT_EQ(stats().launches, 1);
  }
  EXPECT_TRUE(agrees(a));
}

SINTER_DEVICE_SUITE(Turns);

TEST_P(Turns, SeeWhatEarlierOnesWrote) { check_walls_in_turn(GetParam().is_cpu() ? 300 : 2000); }

TEST_P(Turns, TooManyForOneLaunchTakeAFew) {
  Twin a = twin({41, 300});
  for (int row = 1; row < 41; ++row) a.write({row}, a({row}) + roll(a({row - 1}), {1}));
  reset_stats();
  eval(a.array);
  EXPECT_LE(stats().launches, 6);
  EXPECT_TRUE(agrees(a));
}

SINTER_EMULATED_SUITE(EmulatedTurns, sm_90);

TEST_P(EmulatedTurns, SeeWhatEarlierOnesWrote) {
  check_walls_in_turn(300);
  EXPECT_THAT(emulator::launched_kernels().back().function, ::testing::HasSubstr("await_turn"));
}

}  // namespace
}  // namespace sinter::testing
