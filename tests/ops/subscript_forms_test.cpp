// The C++ spellings of subscripts and right sides mean what they look like.
#include <array>

#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"

namespace sinter {
namespace {

using namespace indexing;
using ::testing::ElementsAre;

SINTER_DEVICE_SUITE(SubscriptForms);

Array matrix() { return array({{0, 1, 2}, {3, 4, 5}, {6, 7, 8}}); }
std::vector<int> elements(const Array& a) { return a.to_vector<int>(); }

TEST_P(SubscriptForms, BracesAreLists) {
  const Array a = matrix();
  EXPECT_THAT(elements(a({0, 2}, _)), ElementsAre(0, 1, 2, 6, 7, 8));
  EXPECT_THAT(elements(a({0, 2}, {1, -1})), ElementsAre(1, 8));
  EXPECT_THAT(elements(a({2, 0, 1}, 0)), ElementsAre(6, 0, 3));
  EXPECT_THAT(elements(a(ix_({0, 2}, {1, -1}))), ElementsAre(1, 2, 7, 8));
  EXPECT_THAT(elements(a({true, false, true}, 1)), ElementsAre(1, 7));
  EXPECT_EQ(a({0}).shape(), Shape(1, 3));
  EXPECT_EQ(a(0).shape(), Shape{3});
}

TEST_P(SubscriptForms, ContainersOfAnyIntegerAreLists) {
  const Array a = matrix();
  EXPECT_THAT(elements(a(std::vector<std::size_t>{2, 1}, std::array<short, 2>{-1, 0})),
              ElementsAre(8, 3));
}

TEST_P(SubscriptForms, ThereMayBeMoreThanFour) {
  Array a = reshape(arange(4), {1, 2, 1, 1, 1, 2});
  a.at(0, 1, 0, ellipsis, newaxis, 0) = 9;
  EXPECT_THAT(elements(a(0, 1, 0, 0, 0, _)), ElementsAre(9, 3));
}

TEST_P(SubscriptForms, BracesAndContainersAreRightSides) {
  Array a = matrix();
  a.at(0, _) = {10, 20, 30};
  a.at(Slice{1, _}, {0, 2}) = {{-1, -2}, {-3, -4}};
  a.at(_, 1) += std::vector{100, 200, 300};
  a.at(2, 2) = {7};
  EXPECT_THAT(elements(a), ElementsAre(10, 120, 30, -1, 204, -2, -3, 307, 7));
}

TEST_P(SubscriptForms, HostListsAreConvertedToTheArraysDType) {
  Array a = zeros({4}, int8);
  a.at(Slice{_, 2}) = {1.9, -1.9};
  a.at(Slice{2, _}) = std::vector<bool>{true, false};
  EXPECT_EQ(a.dtype(), int8);
  EXPECT_THAT(elements(a), ElementsAre(1, -1, 1, 0));
}

TEST_P(SubscriptForms, AMaskWithAnExtentOfZeroSelectsNothing) {
  const Array a = matrix();
  EXPECT_EQ(arange(3)(zeros({0}, bool_)).shape(), Shape{0});
  EXPECT_EQ(a(_, std::vector<bool>()).shape(), Shape(3, 0));
  EXPECT_EQ(a(zeros({3, 0}, bool_)).shape(), Shape{0});
  EXPECT_THROW(a(zeros({2, 0}, bool_)), IndexError);
}

TEST_P(SubscriptForms, ANumberUnderAMaskLaunchesNothingUntilEval) {
  Array a = matrix();
  reset_stats();
  a.at(a > 5) = -1;
  a.at(a(_, 0) == 3, Slice{1, _}) *= 10;
  EXPECT_EQ(stats().launches, 0);
  EXPECT_FALSE(a.is_evaluated());
  eval(a);
  EXPECT_GT(stats().launches, 0);
  EXPECT_THAT(elements(a), ElementsAre(0, 1, 2, 3, 40, 50, -1, -1, -1));
}

}  // namespace
}  // namespace sinter
