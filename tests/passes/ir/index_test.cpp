#include <random>

#include <gtest/gtest.h>

#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

TEST(Index, UnflatteningAndFlatteningCancel) {
  const Index position = Index::variable(0, 360);
  const Shape shape{3, 4, 5, 6};
  EXPECT_EQ(flatten(unflatten(position, shape), shape), position);
}

TEST(Index, DividesWithoutAQuotientWhereRangesAllow) {
  const Coordinates at = variables(Shape{7, 5});
  EXPECT_EQ((at[0] * 5 + at[1]) / 5, at[0]);
  EXPECT_EQ((at[0] * -5 + at[1] * -1 + 34) / 5, at[0] * -1 + 6);
}

TEST(Index, AgreesWithPlainArithmeticAndStaysInItsRange) {
  std::mt19937 random(7);
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 3000; ++trial) {
    const Shape extents{between(1, 9), between(1, 9)};
    const Coordinates point{between(0, int(extents[0]) - 1), between(0, int(extents[1]) - 1)};
    Index index;
    std::int64_t plain = 0;
    for (int step = 0; step < 5; ++step) {
      const auto axis = static_cast<std::size_t>(between(0, 1));
      const int scale = between(-4, 4), weight = between(-6, 6), shift = between(-9, 9);
      const int divisor = between(1, 6);
      index = (index * scale + variables(extents)[axis] * weight + shift) / divisor;
      plain = plain * scale + point[axis].constant().planned() * weight + shift;
      plain = (plain - (plain % divisor + divisor) % divisor) / divisor;
    }
    ASSERT_EQ(index.substitute(point), Index(plain)) << trial;
    ASSERT_GE(plain - index.constant().planned(), index.reach().low) << trial;
    ASSERT_LE(plain - index.constant().planned(), index.reach().high) << trial;
  }
}

}  // namespace
}  // namespace sinter::passes
