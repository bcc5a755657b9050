// The CPU's special loops, at sizes on each side of where they begin.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/support/lines.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using indexing::_;
using indexing::Slice;
using Index = std::int64_t;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

class CpuTiles : public ::testing::Test {
 protected:
  void SetUp() override { set_default_device(Device::cpu()); }
};

// Whole numbers from 0 to 100, so that there are ties and every dtype holds them.
Values small_numbers(Index count) {
  return tabulate(count, [](Index i) { return static_cast<double>((i * i / 7 + i * 37) % 101); });
}

Sample sample_of(const Values& values, const Shape& shape, DType dtype) {
  const Array array = from_host(values, shape).astype(dtype);
  eval(array);
  return {array, values};
}

Values table(Index rows, Index columns, const std::function<double(Index, Index)>& element) {
  return tabulate(rows * columns, [&](Index i) { return element(i / columns, i % columns); });
}

// `summary` of each line of a matrix along `axis`.
Values along(const Sample& x, int axis, const std::function<double(const Values&)>& summary) {
  const Index columns = x.array.shape(1);
  return tabulate(x.array.shape(1 - axis), [&](Index line) {
    return summary(tabulate(x.array.shape(axis), [&](Index i) {
      return axis == 0 ? x[i * columns + line] : x[line * columns + i];
    }));
  });
}

template <bool largest>
double position_of_extreme(const Values& line) {
  auto found = std::ranges::find_if(line, [](double value) { return std::isnan(value); });
  if (found == line.end())
    found = largest ? std::ranges::max_element(line) : std::ranges::min_element(line);
  return static_cast<double>(found - line.begin());
}

template <bool largest>
double extreme(const Values& line) {
  return line[static_cast<std::size_t>(position_of_extreme<largest>(line))];
}

void check_reductions(const Sample& x) {
  for (const int axis : {0, 1}) {
    SCOPED_TRACE(to_string(x.array.shape()) + " along " + std::to_string(axis));
    EXPECT_TRUE(matches(sum(x.array, axis), along(x, axis, plain::sum)));
    EXPECT_TRUE(matches(var(x.array, axis), along(x, axis, plain::variance), 1e-6));
    EXPECT_TRUE(matches(min(x.array, axis), along(x, axis, extreme<false>)));
    EXPECT_TRUE(matches(max(x.array, axis), along(x, axis, extreme<true>)));
    EXPECT_TRUE(matches(argmin(x.array, axis), along(x, axis, position_of_extreme<false>)));
    EXPECT_TRUE(matches(argmax(x.array, axis), along(x, axis, position_of_extreme<true>)));
  }
}

const Shape awkward_shapes[] = {{1, 7},   {3, 41},   {5, 8201}, {301, 63},
                                {70, 65}, {2051, 3}, {523, 10}, {131, 31}};

TEST_F(CpuTiles, ReductionsWithTies) {
  for (const DType dtype : {float32, float64, int16}) {
    for (const Shape& shape : awkward_shapes) {
      check_reductions(sample_of(small_numbers(shape[0] * shape[1]), shape, dtype));
    }
  }
}

TEST_F(CpuTiles, ReductionsWithNanAndInfinity) {
  for (const DType dtype : {float32, float64}) {
    for (const Shape& shape : awkward_shapes) {
      for (const double special : {nan, infinity, -infinity}) {
        Values values = small_numbers(shape[0] * shape[1]);
        for (std::size_t i = 5; i < values.size(); i += i / 3 + 29) values[i] = special;
        values.back() = special;
        check_reductions(sample_of(values, shape, dtype));
      }
    }
  }
}

TEST_F(CpuTiles, ReductionsOfWideColumns) {
  const Sample x = sample_of(small_numbers(1027 * 1031), {1027, 1031}, float32);
  EXPECT_TRUE(matches(sum(x.array, 0), along(x, 0, plain::sum)));
  EXPECT_TRUE(matches(var(x.array, 0), along(x, 0, plain::variance), 1e-6));
  EXPECT_TRUE(matches(argmax(x.array, 0), along(x, 0, position_of_extreme<true>)));
}

TEST_F(CpuTiles, TheFirstOfEqualsWinsInAnyOrderOfTraversal) {
  const Index rows = 67, columns = 301;
  Values values(static_cast<std::size_t>(rows * columns), -infinity);
  EXPECT_TRUE(matches(argmax(sample_of(values, {rows, columns}, float32).array), {0}));
  values[200] = values[60 * columns + 2] = 1;
  const Sample x = sample_of(values, {rows, columns}, float32);
  EXPECT_TRUE(matches(argmax(transpose(x.array)), {2 * rows + 60}));
}

TEST_F(CpuTiles, VarianceSurvivesAnOffsetAndALeadingOutlier) {
  Values values = small_numbers(8191);
  for (double& value : values) value += 1e7;
  for (const double first : {1e7, 0.0}) {
    values[0] = first;
    EXPECT_TRUE(
        matches(var(sample_of(values, {8191}, float32).array), {plain::variance(values)}, 2e-7));
  }
}

TEST_F(CpuTiles, TransposedOperands) {
  for (const DType dtype : {uint8, int16, float32, float64, complex128}) {
    for (const Shape& shape : {Shape{2, 4099}, {5, 67}, {67, 5}, {63, 64}, {130, 63}, {131, 197}}) {
      SCOPED_TRACE(to_string(shape));
      const Index rows = shape[0], columns = shape[1];
      const Sample a = sample_of(small_numbers(rows * columns), shape, dtype);
      const Sample b = sample_of(a.host, {columns, rows}, dtype);
      EXPECT_TRUE(
          matches(real(a.array + transpose(b.array)), table(rows, columns, [&](Index i, Index j) {
                    return a[i * columns + j] + b[j * rows + i];
                  })));
    }
  }
}

TEST_F(CpuTiles, PatchesCrossBatchesAndGuards) {
  const Index batches = 3, rows = 21, columns = 70;
  const Sample x = sample({batches, columns, rows});
  const Array padded = pad(transpose(x.array, {0, 2, 1}), {{0, 0}, {0, 0}, {1, 0}});
  EXPECT_TRUE(matches(padded, table(batches * rows, columns + 1, [&](Index i, Index j) {
                        return j == 0 ? 0 : x[(i / rows * columns + j - 1) * rows + i % rows];
                      })));
}

TEST_F(CpuTiles, GuardedLoadsOfShortAndLongLines) {
  for (const Index width : {1, 3, 7, 8, 15, 16, 1023, 2500}) {
    SCOPED_TRACE(width);
    const Index rows = 5000 / width + 2;
    const Sample a = sample({rows, width}), b = sample({rows, width + 1}, float32, 2);
    EXPECT_TRUE(matches(concatenate({a.array, b.array}, 1),
                        table(rows, 2 * width + 1, [&](Index i, Index j) {
                          return j < width ? a[i * width + j] : b[i * (width + 1) + j - width];
                        })));
    EXPECT_TRUE(matches(pad(a.array, 1), table(rows + 2, width + 2, [&](Index i, Index j) {
                          const bool inside = i > 0 && i <= rows && j > 0 && j <= width;
                          return inside ? a[(i - 1) * width + j - 1] : 0;
                        })));
  }
}

// Prefetching makes a slow op run in pieces, and the pieces must not show.
TEST_F(CpuTiles, LargeArraysGiveTheBitsOfSmallOnes) {
  const Index part = 100003;
  const Sample x = sample({3 * part});
  const auto formula = [](const Array& a) { return atan2(exp(a), a) / sqrt(abs(a) + 1); };
  const std::vector<float> whole = formula(x.array).to_vector<float>();
  for (Index first = 0; first < 3 * part; first += part) {
    const std::vector<float> piece =
        formula(x.array(Slice{first, first + part})).to_vector<float>();
    EXPECT_TRUE(std::equal(piece.begin(), piece.end(), whole.begin() + first));
  }
}

TEST_F(CpuTiles, StreamedStoresKeepTheirEdges) {
  const Index side = 1453;  // Over 16 MiB of float64, in rows that start anywhere in a cache line.
  const Sample u = sample({side, side}, float64);
  const Slice in{1, -1}, low{_, -2}, high{2, _};
  const Values expected = table(side, side, [&](Index i, Index j) {
    const Index at = i * side + j;
    if (std::min(i, j) == 0 || std::max(i, j) == side - 1) return u[at];
    return u[at - side] + u[at + 1];
  });

  Array copied = u.array;
  copied.at(in, in) = u.array(low, in) + u.array(in, high);
  EXPECT_TRUE(matches(copied, expected));

  Array in_place = u.array * 1;
  eval(in_place);
  in_place.at(in, in) = u.array(low, in) + u.array(in, high);
  EXPECT_TRUE(matches(in_place, expected));
}

}  // namespace
}  // namespace sinter::testing
