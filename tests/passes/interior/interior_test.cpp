// A large kernel's interior, which tests no bounds, and the frame around it.
#include <algorithm>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

using ::testing::HasSubstr;

void expect_interior_agrees(const Twin& a) {
  EXPECT_THAT(plan({a.array}).explain(), HasSubstr("an interior of"));
  EXPECT_TRUE(agrees(a));
}

void check_stencil_with_walls(const Shape& shape, DType dtype) {
  Twin a = twin(shape, dtype);
  a.write(Cuts(a.rank(), in), neighbours(a));
  a.write({0}, a({1}));
  a.write(along(a.rank(), a.rank() - 1, -1), 7);
  expect_interior_agrees(a);
}

void check_rolls(const Shape& shape, DType dtype) {
  const Twin a = twin(shape, dtype);
  expect_interior_agrees(roll(a, std::vector<std::int64_t>(a.rank(), 1)) +
                         2 * roll(a, std::vector<std::int64_t>(a.rank(), -2)));
}

SINTER_DEVICE_SUITE(Interiors);

// The CPU's kernels are large from fewer points on.
Shape large(Device device, Shape shape) {
  if (device.is_cuda()) shape[0] = 2 * shape[0] + 27;
  return shape;
}

TEST_P(Interiors, OfALine) {
  check_stencil_with_walls(large(GetParam(), {140'001}), float64);
  check_rolls(large(GetParam(), {140'001}), uint8);
}

TEST_P(Interiors, OfAPlane) {
  check_stencil_with_walls(large(GetParam(), {83, 1601}), float32);
  check_rolls(large(GetParam(), {371, 363}), float16);
}

TEST_P(Interiors, OfABox) {
  check_stencil_with_walls(large(GetParam(), {49, 51, 55}), int8);
  check_rolls(large(GetParam(), {49, 52, 56}), float32);
}

TEST_P(Interiors, OfAPadThatRepeatsTheEdge) {
  const Twin a = twin(large(GetParam(), {83, 1601}));
  const std::int64_t rows = a.array.shape(0), columns = a.array.shape(1);
  const auto nearest = [&](std::int64_t i) {
    const auto row = std::clamp<std::int64_t>(i / (columns + 2) - 1, 0, rows - 1);
    const auto column = std::clamp<std::int64_t>(i % (columns + 2) - 1, 0, columns - 1);
    return a.host[static_cast<std::size_t>(row * columns + column)];
  };
  const Twin padded{pad(a.array, 1, {.mode = PadMode::edge}),
                    tabulate((rows + 2) * (columns + 2), nearest)};
  expect_interior_agrees(neighbours(padded));
}

// In the interior, what each point squares turns out to be what is squared once for all of them.
TEST_P(Interiors, KeepWorkForAllPointsApartFromThatOfEach) {
  constexpr std::int64_t length = 300'000;
  const Sample a = sample({length});
  const Array one = a.array(7);
  Array b = 2 * a.array;
  b.at(Slice{1, -1}) = one;
  const Array squares = b * b;
  EXPECT_TRUE(matches(squares + (one * one + 1), tabulate(length, [&](std::int64_t i) {
                        return (i > 0 && i < length - 1 ? a[7] * a[7] : 4 * a[i] * a[i]) +
                               a[7] * a[7] + 1;
                      })));
}

SINTER_EMULATED_SUITE(EmulatedInteriors, sm_90);

TEST_P(EmulatedInteriors, OfALine) { check_rolls({6999}, uint8); }

TEST_P(EmulatedInteriors, OfAPlane) {
  check_stencil_with_walls({67, 71}, float16);
  check_rolls({19, 772}, float64);  // Rows this long have a frame at their ends too.
}

TEST_P(EmulatedInteriors, OfABox) { check_stencil_with_walls({19, 17, 21}, int8); }

}  // namespace
}  // namespace sinter::testing
