// A bad subscript throws at its line, and the message gives the axis and its size.
#include <limits>

#include <sinter/sinter.hpp>

#include "tests/graph/expect_error.hpp"

namespace sinter {
namespace {

using namespace indexing;

class SubscriptErrors : public ::testing::Test {
 protected:
  void SetUp() override { reset_stats(); }
  void TearDown() override { EXPECT_EQ(stats().launches, 0); }

  Array box = ones({2, 3, 5}, int32);
};

TEST_F(SubscriptErrors, IndicesOutOfRange) {
  EXPECT_ERROR(box(2), IndexError, "subscript", "index 2", "axis 0", "size 2");
  EXPECT_ERROR(box(_, newaxis, -4), IndexError, "subscript", "index -4", "axis 1", "size 3");
  EXPECT_ERROR(box(ellipsis, {0, 7}), IndexError, "subscript", "index 7", "axis 2", "size 5");
  EXPECT_ERROR(box(ix_({0}, {1, 3})), IndexError, "subscript", "index 3", "axis 1", "size 3");
  EXPECT_ERROR(box(std::numeric_limits<std::size_t>::max()), IndexError, "subscript", "axis 0");
  EXPECT_ERROR(box.at(0, 3) = 1, IndexError, "at", "index 3", "axis 1", "size 3");
  EXPECT_ERROR(box.at({0, -3}) += 1, IndexError, "at +=", "index -3", "axis 0", "size 2");
  EXPECT_ERROR(box.flat(30), IndexError, "flat", "index 30", "size 30");
  EXPECT_ERROR(box.flat_at({-31}) = 1, IndexError, "at", "index -31", "size 30");
  EXPECT_ERROR(take(box, {5}, -1), IndexError, "take", "index 5", "axis 2", "size 5");
  EXPECT_ERROR(ones({2, 0})(_, arange(1)), IndexError, "subscript", "axis 1", "size 0");
}

TEST_F(SubscriptErrors, TooManySubscripts) {
  EXPECT_ERROR(box(0, 0, 0, 0), IndexError, "subscript", "4 axes", "(2, 3, 5)");
  EXPECT_ERROR(box(_, _, ones({5, 1}, bool_)), IndexError, "subscript", "4 axes", "(2, 3, 5)");
  EXPECT_ERROR(box.at(_, _, _, _, _) = 1, IndexError, "at", "5 axes", "(2, 3, 5)");
  EXPECT_ERROR(box(ellipsis, 0, ellipsis), IndexError, "subscript", "more than one ellipsis");
  EXPECT_ERROR(box(std::vector<Subscript>(max_ndim, newaxis)), LimitError, "subscript", "12");
}

TEST_F(SubscriptErrors, AStepOfZero) {
  EXPECT_ERROR(box(0, Slice{_, _, 0}), ValueError, "subscript", "zero", "axis 1", "size 3");
  EXPECT_ERROR(box.at(Slice{0, 1, 0}) = 1, ValueError, "at", "zero", "axis 0", "size 2");
}

TEST_F(SubscriptErrors, MasksOfTheWrongShape) {
  const Array mask = ones({3, 4}, bool_);
  EXPECT_ERROR(box(_, mask), IndexError, "subscript", "(3, 4)", "axis 2", "size 5");
  EXPECT_ERROR(box.at(ellipsis, mask) = 0, IndexError, "at", "(3, 4)", "axis 2", "size 5");
  EXPECT_ERROR(box(0, {true, false}), IndexError, "subscript", "(2,)", "axis 1", "size 3");
}

TEST_F(SubscriptErrors, IndexArraysThatDoNotFit) {
  EXPECT_ERROR(box({0, 1}, {0, 1, 2}), IndexError, "subscript", "(2,)", "(3,)", "ix_");
  EXPECT_ERROR(box(ones({2})), IndexError, "subscript", "float64", "astype");
  EXPECT_ERROR(ix_(ones({2, 2}, int64), {0}), ValueError, "ix_", "(2, 2)");
}

TEST_F(SubscriptErrors, ValuesThatDoNotFit) {
  EXPECT_ERROR(box.at(0) = ones({3}), ShapeError, "at", "(3,)", "(3, 5)");
  EXPECT_ERROR((box.at(0, {0, 1}, 0) = {1, 2, 3}), ShapeError, "at", "(3,)", "(2,)");
  EXPECT_ERROR(box.at(0) += 0.5, DTypeError, "at +=", "float64", "int32");
  EXPECT_ERROR(box.at({0}) /= 2, DTypeError, "at /=", "float64", "int32");
}

}  // namespace
}  // namespace sinter
