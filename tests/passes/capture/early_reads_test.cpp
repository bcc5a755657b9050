// A named row that stays alive must not make a write copy the array that it came from.
#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;
using ::testing::HasSubstr;

SINTER_DEVICE_SUITE(NamedRows);

const Shape shapes[] = {{300}, {40, 30}, {30, 20, 25}};

// How many of the slabs along `axis` an evaluation of `a` reads and writes.
int64_t slabs_moved(const Twin& a, std::size_t axis) {
  reset_stats();
  eval(a.array);
  EXPECT_EQ(stats().launches, 1);
  return stats().bytes_moved * a.array.shape()[axis] / (a.array.size() * itemsize(a.array.dtype()));
}

TEST_P(NamedRows, OfARecurrenceMoveOnlyRows) {
  for (const Shape& shape : shapes) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      for (const int64_t way : {1, -1}) {
        const auto row = [&](int64_t place) { return along(shape.size(), axis, place); };
        const Twin x = twin(shape, float32, 2);
        Twin y = twin(shape);
        for (int64_t i = 10; i != 10 + 4 * way; i += way) {
          const Twin b = 2 * y(row(i - way)) + x(row(i));
          y.write(row(i), b);
          EXPECT_LE(slabs_moved(y, axis), 5) << shape << " along " << axis;
          EXPECT_TRUE(agrees(b));
        }
        EXPECT_TRUE(agrees(y));
      }
    }
  }
}

TEST_P(NamedRows, OfASwapMoveOnlyRowsAndKeepTheirValues) {
  for (const Shape& shape : shapes) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto row = [&](int64_t place) { return along(shape.size(), axis, place); };
      Twin a = twin(shape, int16);
      for (const auto& [i, j] : {std::pair(2, 9), {9, 3}, {4, 4}, {0, -1}, {5, 6}}) {
        const Twin kept = a(row(i));
        a.write(row(i), a(row(j)));
        a.write(row(j), kept);
        EXPECT_LE(slabs_moved(a, axis), 6) << shape << " along " << axis;
        EXPECT_TRUE(agrees(kept));
      }
      EXPECT_TRUE(agrees(a));
    }
  }
}

TEST_P(NamedRows, ALoopOverThemTakesAFewPlans) {
  Twin a = twin({50, 33});
  reset_stats();
  for (int64_t i = 0; i < 50; ++i) {
    const Twin kept = a({i});
    a.write({i}, a({i * 7 % 50}));
    a.write({i * 7 % 50}, kept);
    eval(a.array);
  }
  EXPECT_LE(stats().plan_misses, GetParam().is_cpu() ? 5 : 12);  // A GPU's depend on alignment.
  EXPECT_TRUE(agrees(a));
}

TEST_P(NamedRows, AHolderTooLargeToStoreIsNamed) {
  Twin a = twin({40, 30});
  const Twin doubled = 2 * a;
  named(doubled.array, "doubled");
  a.write({3}, doubled({4}));
  EXPECT_THAT(plan({a.array}).explain(), HasSubstr("\"doubled\", float32 (40, 30), from"));
  EXPECT_TRUE(agrees(a));
  EXPECT_TRUE(agrees(doubled));
}

}  // namespace
}  // namespace sinter::testing
