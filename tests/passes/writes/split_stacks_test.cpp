// An array that is put together from slabs, and then taken apart, is never stored.
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;

constexpr int64_t slabs = 5;

// A step of a lattice gas: each slab is mixed with the others, and then moves its own way.
void collide_and_stream(Twin& f, std::size_t axis, int64_t first, int64_t way) {
  const auto slab = [&](int64_t i) { return along(3, axis, (first + way * i + slabs) % slabs); };
  Twin density = f(slab(0));
  for (int64_t i = 1; i < slabs; ++i) density = density + f(slab(i));
  Twin out{zeros_like(f.array), Values(f.host.size())};
  for (int64_t i = 0; i < slabs; ++i) out.write(slab(i), density - 2 * f(slab(i)));
  for (int64_t i = 0; i < slabs; ++i) f.write(slab(i), roll(out(slab(i)), {i % 3 - 1, i / 2 - 1}));
}

Shape stacked(std::size_t axis, int64_t rows, int64_t columns) {
  if (axis == 0) return {slabs, rows, columns};
  return axis == 1 ? Shape{rows, slabs, columns} : Shape{rows, columns, slabs};
}

TEST(StackCosts, ALatticeStepReadsAndWritesOnceInAnyOrder) {
  for (const int64_t side : {24, 600}) {
    for (const std::size_t axis : {0U, 1U}) {
      for (const auto& [first, way] : {std::pair(0, 1), {4, -1}, {2, 1}}) {
        Twin f = counted(stacked(axis, side, side + 8));
        collide_and_stream(f, axis, first, way);
        EXPECT_TRUE(costs_at_most({f.array}, {1, 2})) << "from slab " << first;
      }
    }
  }
}

TEST(StackCosts, WhatIsMappedAndThenSlicedOrReducedIsNotStored) {
  for (const int64_t side : {24, 600}) {
    for (const int64_t axis : {0, 1}) {
      const Array a = input({side, side});
      const auto mapped = [&] { return square(stack({a + 1, 2 * a, roll(a, 1, 0)}, axis)) + 1; };
      EXPECT_TRUE(costs_at_most({sum(mapped(), axis)}, {1, 2}));
      EXPECT_TRUE(costs_at_most({max(mapped(), axis)}, {1, 2}));
      EXPECT_TRUE(costs_at_most({unstack(mapped(), axis)[2]}, {1, 2}));
      EXPECT_TRUE(costs_at_most({roll(mapped(), 1, 2)}, {1, 1.34}));
    }
  }
}

SINTER_DEVICE_SUITE(Stacks);

TEST_P(Stacks, ALatticeStepMovesEachSlabItsOwnWay) {
  const int64_t side = GetParam().is_cpu() ? 19 : 531;
  for (const std::size_t axis : {0U, 1U, 2U}) {
    Twin f = twin(stacked(axis, side, side + 3));
    collide_and_stream(f, axis, 2, axis == 0 ? 1 : -1);
    EXPECT_TRUE(agrees(f));
  }
}

TEST_P(Stacks, KeepASlabThatIsNotWrittenAndTheLastOfTwoWrites) {
  const Twin a = twin({17, 20});
  Twin f = twin({4, 17, 20}, float32, 2);
  f.write({0}, 2 * a);
  f.write({3}, f({0}) + f({2}));
  f.write({1}, roll(a, {1}));
  f.write({0}, f({1}) * f({3}));
  const Array total = sum(3 * f.array, 0);
  eval(total, f.array);
  EXPECT_TRUE(agrees(f));
  EXPECT_TRUE(matches(total, (3 * (f({0}) + f({1}) + f({2}) + f({3}))).host));
}

}  // namespace
}  // namespace sinter::testing
