// A roll is an address, whatever the signs and sizes of its shifts.
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;
using Shifts = std::vector<int64_t>;

// Every choice of one of `each` for each axis.
std::vector<Shifts> combinations(std::size_t rank, const Shifts& each) {
  if (rank == 0) return {{}};
  std::vector<Shifts> all;
  for (const Shifts& shorter : combinations(rank - 1, each)) {
    for (const int64_t shift : each) all.emplace_back(shorter).push_back(shift);
  }
  return all;
}

Twin sum_of_rolls(const Twin& a) {
  Twin total = a;
  for (const Shifts& shifts : combinations(a.rank(), {-1, 1})) total = total + roll(a, shifts);
  return total;
}

const Shape shapes[] = {{40}, {400'000}, {12, 9}, {600, 700}, {5, 6, 7}, {70, 80, 90}};

TEST(RollCosts, OfAnySignAndSizeAreOnePassInAndOneOut) {
  for (const Shape& shape : shapes) {
    const Twin a = counted(shape);
    for (const Shifts& shifts : combinations(shape.size(), {-1, 1, 33})) {
      EXPECT_TRUE(costs_at_most({(2 * roll(a, shifts)).array}, {1, 2}));
      EXPECT_TRUE(costs_at_most({roll(2 * a, shifts).array}, {1, 2}));
    }
  }
}

TEST(RollCosts, OfASumAreThoseOfOneRoll) {
  for (const Shape& shape : shapes) {
    for (const DType dtype : {uint8, float16, float32, float64}) {
      const Twin a = counted(shape, dtype);
      EXPECT_TRUE(costs_at_most({sum_of_rolls(a).array}, {1, 2}));
      EXPECT_TRUE(costs_at_most({sum_of_rolls(2 * a).array}, {1, 2}));
    }
  }
}

TEST(RollCosts, OfAWriteOfEachAreThoseOfOneRoll) {
  for (const Shape& shape : {Shape{9, 20, 24}, Shape{9, 600, 500}}) {
    for (const bool is_pending : {false, true}) {
      Twin f = counted(shape);
      {
        const Twin old = is_pending ? 2 * f : f;
        for (int64_t i = 0; const Shifts& shifts : combinations(2, {0, 1, -1})) {
          f.write({i}, roll(old({i}), shifts));
          ++i;
        }
      }
      EXPECT_TRUE(costs_at_most({f.array}, {1, 2}));
    }
  }
}

SINTER_DEVICE_SUITE(Rolls);

TEST_P(Rolls, ShareAFewPlansOverAllShifts) {
  const Twin a = twin({7, 10});
  reset_stats();
  for (const Shifts& shifts : combinations(2, {-23, -10, -7, -1, 0, 1, 2, 6, 9, 15}))
    ASSERT_TRUE(agrees(2 * roll(a, shifts))) << shifts[0] << ", " << shifts[1];
  EXPECT_LE(stats().plan_misses, 4);
}

TEST_P(Rolls, OfRollsAndOfSlicesAddUp) {
  const Twin a = twin({5, 6, 7}, int16);
  for (const Shifts& shifts : combinations(3, {-2, 1})) {
    EXPECT_TRUE(agrees(sum_of_rolls(roll(a, shifts))));
    EXPECT_TRUE(agrees(roll(a({in, tail}), shifts)({head, 2})));
  }
}

TEST_P(Rolls, MayBeWrittenOverTheirSource) {
  for (const Shifts& shifts : combinations(2, {-1, 3})) {
    Twin a = twin({3, 20, 24});
    a.write({1}, roll(2 * a({1}), shifts));
    a.write({whole, 0}, roll(a({whole, 1}), shifts));
    EXPECT_TRUE(agrees(a));
  }
}

}  // namespace
}  // namespace sinter::testing
