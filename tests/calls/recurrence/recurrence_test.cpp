// Linear scans against plain loops, and tridiagonal systems whose solutions are chosen first.
#include <cmath>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "backend/cuda/jit/nvrtc.hpp"
#include "tests/calls/gemm/product_cases.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing::products {
namespace {

using linalg::solve_tridiagonal;
using std::int64_t;
using std::size_t;
using ::testing::HasSubstr;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

// Lines along one axis of a row-major array.
struct Along {
  Shape shape;
  int64_t axis = 0;

  size_t length() const { return size_t(shape[size_t(axis)]); }
  size_t gap() const { return size_t(graph::row_major_strides(shape)[size_t(axis)]); }
  size_t position(size_t element) const { return element / gap() % length(); }

  // Each element is one of the choices. If the dtype is complex, some are turned by a right angle.
  Numbers drawn(const Values& choices, DType dtype, unsigned seed) const {
    std::minstd_rand random(seed);
    Numbers all{shape, std::vector<Number>(size_t(graph::element_count(shape)))};
    for (Number& value : all.values) {
      const double chosen = choices[random() % choices.size()];
      value = graph::is_complex(dtype) && random() % 3 == 0 ? Number(0, chosen) : chosen;
    }
    return all;
  }

  friend std::ostream& operator<<(std::ostream& out, const Along& lines) {
    return out << lines.shape << " along " << lines.axis;
  }
};

// Between them, these take every way that a GPU has to share out lines.
const std::vector<Along> layouts = {{{1}},
                                    {{300, 2}, 1},
                                    {{70, 80}, 1},
                                    {{3, 1000}, 1},
                                    {{2, 3000}, 1},
                                    {{20'000}},
                                    {{1, 40}},
                                    {{5, 300}},
                                    {{300, 20}},
                                    {{1300, 17}},
                                    {{3, 50, 41}, 1},
                                    {{7, 30, 3}, 1},
                                    {{2, 9000, 2}, 1}};

// The same elements, with the axes the other way round in memory and the first of them reversed.
Array scrambled(const Array& a) {
  const Array turned = copy(flip(transpose(a), 0));
  eval(turned);
  return transpose(flip(turned, 0));
}

Numbers scanned(const Numbers& a, Numbers y, const Along& lines) {
  const size_t gap = lines.gap(), length = lines.length();
  for (size_t i = 0; i < y.values.size(); ++i) {
    if (i / gap % length > 0) y.values[i] += a.values[i] * y.values[i - gap];
  }
  return y;
}

// With factors of modulus 1, every element counts to the end of its line, and the sums are exact.
void expect_scan(const Along& lines, DType dtype = float32) {
  const Numbers a = lines.drawn({1, 1, -1}, dtype, 1), b = lines.drawn({-2, -1, 1, 3}, dtype, 2);
  EXPECT_TRUE(agrees(linear_scan(stored(a, dtype), stored(b, dtype), lines.axis), dtype,
                     scanned(a, b, lines), roundings(dtype)))
      << lines;
}

// The loop is in float32, so that it overflows where the result should.
void expect_plain_loop(const Values& a, const Values& b, double tolerance = 0) {
  Values expected;
  float y = 0;
  for (size_t i = 0; i < a.size(); ++i) expected.push_back(y = float(a[i]) * y + float(b[i]));
  const Shape shape{std::ssize(a)};
  EXPECT_TRUE(matches(linear_scan(from_host(a, shape, float32), from_host(b, shape, float32)),
                      expected, tolerance));
}

// Each starts at the middle of a line of `n`, and would go wrong in a naive parallel scan.
void expect_hard_scans(int64_t n) {
  const auto line = [n](double before, const Values& middle, double after) {
    Values all(size_t(n / 2), before);
    all.insert(all.end(), middle.begin(), middle.end());
    all.resize(size_t(n), after);
    return all;
  };
  Values down_and_up(200, 0.5);
  down_and_up.resize(400, 2);
  expect_plain_loop(line(1e20, {}, 1), line(0, {}, 1));               // Huge factors of zero.
  expect_plain_loop(line(1, down_and_up, 1), line(0, {0x1p100}, 0));  // Products out of range.
  expect_plain_loop(line(1, {}, 2), line(0, {1}, -1));                // An unstable fixed point.
  expect_plain_loop(line(1, {}, 2), line(0, {-1}, 1));
  expect_plain_loop(line(1, {}, -4), line(0, {1}, 1), 1e-5);  // A true overflow.
  expect_plain_loop(line(0.5, {}, 0.5), line(0, {infinity}, 1));
  expect_plain_loop(line(1, {}, 0), line(1, {nan}, 1));
  Values swings = line(0, {}, 0);  // Sums that overflow only if they start halfway.
  for (size_t i = 0; i < swings.size(); ++i)
    swings[i] = i == 0 || i % 4 % 3 == 0 ? -0x1p127 : 0x1p127;
  expect_plain_loop(line(1, {}, 1), swings);
}

// A system and its solution. The coefficients that are to be ignored are NaN.
struct System {
  Along lines;
  DType dtype;
  Numbers lower, diagonal, upper, x;

  System(const Along& along, DType type, const Values& diagonals = {-4, 3, 3.5},
         const Values& others = {-1, -0.5, 0, 1, 1.5})
      : lines(along),
        dtype(type),
        lower(lines.drawn(others, dtype, 1)),
        diagonal(lines.drawn(diagonals, dtype, 2)),
        upper(lines.drawn(others, dtype, 3)),
        x(lines.drawn({-3, -1, 0, 1, 2}, dtype, 4)) {}

  std::vector<Array> operands() const {
    Numbers below = lower, above = upper, b = x;
    const size_t gap = lines.gap(), length = lines.length();
    for (size_t i = 0; i < b.values.size(); ++i) {
      const bool is_first = i / gap % length == 0, is_last = i / gap % length == length - 1;
      b.values[i] = (is_first ? 0 : lower.values[i] * x.values[i - gap]) +
                    diagonal.values[i] * x.values[i] +
                    (is_last ? 0 : upper.values[i] * x.values[i + gap]);
      if (is_first) below.values[i] = nan;
      if (is_last) above.values[i] = nan;
    }
    return {stored(below, dtype), stored(diagonal, dtype), stored(above, dtype), stored(b, dtype)};
  }

  Array solved() const {
    const std::vector<Array> all = operands();
    return solve_tridiagonal(all[0], all[1], all[2], all[3], lines.axis);
  }

  void expect_solution(double condition = 1) const {
    const double count = graph::is_half(dtype) ? 1 : 50 * condition;
    EXPECT_TRUE(agrees(solved(), dtype, x, roundings(dtype, count))) << lines;
  }
};

// The rows are (-1, 2, -1) but for those at the ends, which are (1, -1) if they are `insulated`.
System laplacian(const Along& lines, DType dtype, bool insulated) {
  System system(lines, dtype, {2}, {-1});
  for (size_t i = 0; insulated && i < system.x.values.size(); ++i) {
    if (lines.position(i) % (lines.length() - 1) == 0) system.diagonal.values[i] = 1;
  }
  return system;
}

// In every third line, some pairs of rows have `tiny` diagonals, and must change places.
void expect_pivoting(const Along& lines, DType dtype, double tiny) {
  System system(lines, dtype, {-6, 6}, {-0.5, 0.5});
  const size_t gap = lines.gap(), length = lines.length();
  for (size_t i = 0; i < system.x.values.size(); ++i) {
    const size_t line = i / gap / length * gap + i % gap, position = lines.position(i);
    if (line % 3 != 0 || position % 37 != 0 || position + 1 == length) continue;
    system.diagonal.values[i] = system.diagonal.values[i + gap] = tiny;
    system.upper.values[i] = system.lower.values[i + gap] = 5;
  }
  system.expect_solution();
}

void expect_singular(const Array& x) {
  EXPECT_ERROR(x.to_vector<Number>(), LinAlgError, "solve_tridiagonal", "singular");
}

SINTER_DEVICE_SUITE(LinearScan);

TEST_P(LinearScan, StartsFromZero) {
  EXPECT_TRUE(matches(linear_scan(array({9.0, 2.0, 0.5, -1.0}), array({1.0, 1.0, 1.0, 1.0})),
                      {1, 3, 2.5, -1.5}));
}

TEST_P(LinearScan, GoesAlongAnyAxis) {
  for (const Along& lines : layouts) expect_scan(lines);
}

TEST_P(LinearScan, TakesLargeArraysOnAGpu) {
  if (GetParam().is_cpu()) GTEST_SKIP() << "the CPU has no other way for them";
  for (const Along& lines : {Along{{3'000'000}}, {{450, 5000}, 1}, {{150, 15'000}}, {{90'000, 24}}})
    expect_scan(lines);
}

TEST_P(LinearScan, TakesEveryDType) {
  for (const DType dtype : std::vector<DType>{float16, bfloat16, float64, complex64, complex128,
                                              int8, int16, int32, int64, uint8}) {
    expect_scan({{5, 100}, 1}, dtype);
    expect_scan({{5000}}, dtype);
  }
}

TEST_P(LinearScan, WrapsIntegersAndCombinesBooleans) {
  std::vector<std::uint64_t> expected(5000);
  for (std::uint64_t y = 0; std::uint64_t& element : expected) element = y = 31 * y + 7;
  EXPECT_EQ(linear_scan(full({}, 31, uint64), full({5000}, 7, uint64)).to_vector<std::uint64_t>(),
            expected);
  const Array i = arange(100);
  EXPECT_TRUE(matches(linear_scan(i != 70, i == 5),
                      tabulate(100, [](int64_t at) { return at >= 5 && at < 70; })));
}

TEST_P(LinearScan, BroadcastsAndPromotes) {
  const Along lines{{4, 30, 20}, 1};
  const Numbers b = lines.drawn({-1, 2}, float32, 1), zero = lines.drawn({0}, float32, 1);
  for (const Shape& shape : {Shape{}, Shape{20}, Shape{30, 1}, Shape{4, 1, 20}}) {
    const Numbers a = Along{shape}.drawn({-1, 0.5, 1}, float64, 2);
    EXPECT_TRUE(agrees(linear_scan(stored(a, float64), stored(b, int8), -2), float64,
                       scanned(zero + a, b, lines), roundings(float64, 8)));
  }
  for (const Along& longer : {Along{{40'000}}, {{600, 70}}}) {
    const Numbers steps = longer.drawn({-1, 2}, float32, 1);
    EXPECT_TRUE(agrees(linear_scan(full({}, -1, float32), stored(steps), 0), float32,
                       scanned(longer.drawn({-1}, float32, 1), steps, longer)));
  }
  EXPECT_TRUE(matches(linear_scan(array({2, 3, 4}), array(1)), {1, 4, 17}));
}

TEST_P(LinearScan, TakesViews) {
  for (const int64_t axis : {0, 1, 2}) {
    const Along lines{{20, 3, 50}, axis};
    const Numbers a = lines.drawn({1, -1}, float32, 1), b = lines.drawn({1, 2}, float32, 2);
    EXPECT_TRUE(
        agrees(linear_scan(scrambled(stored(a)), stored(b, float32, Placement::sliced), axis),
               float32, scanned(a, b, lines)));
  }
}

TEST_P(LinearScan, AgreesWithThePlainLoopAtTheEndsOfTheRange) {
  for (const int64_t n : {1000, 20'000}) expect_hard_scans(n);
}

TEST_P(LinearScan, KeepsItsPrecisionOverALongMemory) {
  constexpr int64_t n = 50'000;
  constexpr float a = 0.9999F;
  const Array y = linear_scan(full({}, a, float32), (arange(n) == 0).astype(float32));
  EXPECT_TRUE(matches(y, tabulate(n, [](int64_t i) { return std::pow(double(a), i); }), 1e-5));
}

TEST_P(LinearScan, RepeatsBitForBit) {
  const Array a = 1 - abs(sample({100'000}).array) / 1e4, b = sample({100'000}, float32, 2).array;
  const std::vector first = linear_scan(a, b).to_vector<float>();
  for (int run = 0; run < 3; ++run) EXPECT_TRUE(linear_scan(a, b).to_vector<float>() == first);
}

TEST_P(LinearScan, TakesEmptyArrays) {
  EXPECT_EQ(linear_scan(array(0.5), zeros({3, 0})).shape(), Shape({3, 0}));
  EXPECT_EQ(linear_scan(zeros({3}), zeros({0, 3})).shape(), Shape({0, 3}));
}

SINTER_DEVICE_SUITE(SolveTridiagonal);

TEST_P(SolveTridiagonal, GoesAlongAnyAxis) {
  for (const Along& lines : layouts) System(lines, float32).expect_solution();
}

TEST_P(SolveTridiagonal, TakesLargeArraysOnAGpu) {
  if (GetParam().is_cpu()) GTEST_SKIP() << "the CPU has no other way for them";
  System({{1'000'000}}, float32).expect_solution();
  System({{20'000, 40}}, float64).expect_solution();
  expect_pivoting({{110'000, 4}, 1}, float32, 0);
}

TEST_P(SolveTridiagonal, TakesEveryInexactDType) {
  for (const DType dtype : std::vector<DType>{float16, bfloat16, float64, complex64, complex128}) {
    System({{5, 100}, 1}, dtype).expect_solution();
    System({{9000}}, dtype).expect_solution();
  }
}

TEST_P(SolveTridiagonal, PromotesIntegers) {
  const Array one = ones({3}, int8);
  EXPECT_TRUE(agrees(solve_tridiagonal(one, 2 * one, one, one), float64, {{3}, {0.5, 0, 0.5}},
                     roundings(float64, 4)));
}

TEST_P(SolveTridiagonal, TakesViewsAndSharedCoefficients) {
  for (const int64_t axis : {0, 1, 2}) {
    const System system({{20, 3, 50}, axis}, float32, {4, 5}, {-1});
    const std::vector<Array> all = system.operands();
    const Array shared = broadcast_to(full({}, -1, float32), system.lines.shape);
    EXPECT_TRUE(agrees(solve_tridiagonal(shared, scrambled(all[1]), shared, all[3], axis), float32,
                       system.x, roundings(float32, 50)));
  }
}

TEST_P(SolveTridiagonal, CouplesTheWholeOfALongLine) {
  laplacian({{3, 500}, 1}, float64, false).expect_solution(1e4);
  laplacian({{20'000}}, float64, false).expect_solution(1e7);
}

TEST_P(SolveTridiagonal, PivotsPastZerosAndTinyElements) {
  for (const Along& lines : {Along{{7, 2}, 1}, {{70, 80}, 1}, {{80, 70}}, {{10'000}}}) {
    for (const double tiny : {0.0, 0x1p-20}) expect_pivoting(lines, float32, tiny);
  }
  expect_pivoting({{7, 80}, 1}, complex128, 0);
}

TEST_P(SolveTridiagonal, TakesRowsOfAnyScale) {
  for (const DType dtype : {float32, complex64}) {
    const System system({{5, 100}, 1}, dtype);
    const std::vector<Array> all = system.operands();
    for (const double scale : {0x1p-120, 0x1p-70, 0x1p70, 0x1p120}) {
      EXPECT_TRUE(
          agrees(solve_tridiagonal(all[0] * scale, all[1] * scale, all[2] * scale, all[3] * scale),
                 dtype, system.x, roundings(dtype, 50)));
    }
  }
}

TEST_P(SolveTridiagonal, ReportsASingularMatrixWhenTheResultIsRead) {
  System system({{70, 80}, 1}, float32);
  for (Numbers* row : {&system.lower, &system.diagonal, &system.upper}) row->values[4040] = 0;
  system.lower.values[4041] = system.upper.values[4039] = 0;
  const Array x = system.solved();
  eval(x);
  expect_singular(x);
  expect_singular(sum(system.solved()));
  expect_singular(system.solved()(3, 5) + 1);
  const Array held = system.solved();
  expect_singular(held(Slice(3, 9)) * 2);
  expect_singular(held);
  expect_singular(system.solved()(3));
  expect_singular(System({{1}}, float64, {0}).solved());
  expect_singular(System({{2}}, float64, {3}, {3}).solved());
  System({{70, 80}, 1}, float32).expect_solution();
}

TEST_P(SolveTridiagonal, ReportsASingularMatrixWhoseDiagonalDominates) {
  for (const Along& lines : {Along{{70, 80}, 1}, {{1000}}, {{20'000}}})
    expect_singular(laplacian(lines, float32, true).solved());
}

TEST_P(SolveTridiagonal, KeepsNanToItsOwnLine) {
  System system({{3, 80}, 1}, float32);
  system.diagonal.values[100] = nan;
  const Array x = system.solved();
  EXPECT_TRUE(matches(sum(isnan(x), 1), {0, 80, 0}));
}

TEST_P(SolveTridiagonal, TakesEmptyArrays) {
  const Array none = zeros({3, 0}, int32);
  for (const int64_t axis : {0, 1})
    EXPECT_TRUE(agrees(solve_tridiagonal(none, none, none, none, axis), float64, {{3, 0}, {}}));
}

TEST_P(SolveTridiagonal, NeverWaits) {
  const std::vector<Array> all = System({{70, 80}, 1}, float32).operands();
  reset_stats();
  eval(linear_scan(all[1], solve_tridiagonal(all[0], all[1], all[2], all[3])));
  EXPECT_EQ(stats().host_waits, 0);
}

TEST(Recurrences, RefuseShapesThatDoNotFit) {
  const Array a = zeros({2, 3}), row = zeros({3}), point = zeros({});
  EXPECT_ERROR(linear_scan(a, zeros({2})), ShapeError, "linear_scan", "(2, 3)", "(2,)");
  EXPECT_ERROR(linear_scan(a, a, 2), ShapeError, "linear_scan", "axis 2");
  EXPECT_ERROR(linear_scan(point, point), ShapeError, "linear_scan", "axis -1");
  EXPECT_ERROR(solve_tridiagonal(a, row, a, a), ShapeError, "solve_tridiagonal", "(2, 3), (3,)",
               "broadcast_to");
  EXPECT_ERROR(solve_tridiagonal(a, a, a, a, -3), ShapeError, "solve_tridiagonal", "axis -3");
}

TEST(Recurrences, MoveEachElementOnce) {
  const Array b = input({1000, 80}), half = full({}, 0.5, float32);
  const Array shared = broadcast_to(half, b.shape());
  const Array scan = linear_scan(half, b), solution = solve_tridiagonal(shared, b, shared, b);
  for (const Target& target : {Target::cpu(), Target::cuda(90)}) {
    for (const Array& result : {scan, solution}) {
      const Plan whole = plan({result}, {}, target);
      int64_t written = 0;
      for (const Step& step : whole.steps()) written += step.bytes_written;
      EXPECT_LT(written, b.size() * 4 + 100) << whole.explain();
      EXPECT_THAT(whole.explain(), HasSubstr("1000 lines of 80"));
    }
  }
}

SINTER_EMULATED_SUITE(EmulatedRecurrences, sm_90);

// NVRTC refuses some code that the emulator's compiler takes.
void expect_compiles(std::string_view entry_point) {
  const auto& all = emulator::launched_kernels();
  const auto kernel = std::ranges::find(all, entry_point, &cuda::Generated::entry_point);
  ASSERT_TRUE(kernel != all.end()) << entry_point;
#if SINTER_HAS_CUDA
  EXPECT_EQ(cuda::compile_errors(kernel->complete_source(), "kernel.cu").value_or(""), "");
#endif
}

TEST_P(EmulatedRecurrences, ScanInTiles) {
  expect_scan({{35, 80}, 1});
  expect_scan({{150, 170}}, int32);
  expect_hard_scans(1000);
}

TEST_P(EmulatedRecurrences, ScanInARelay) {
  expect_scan({{2500, 5}}, float64);
  expect_hard_scans(9000);
  expect_compiles("sinter_linear_scan");
  expect_compiles("sinter_linear_scan_relay");
}

TEST_P(EmulatedRecurrences, SolveInTilesOrByPivoting) {
  expect_pivoting({{20, 80}, 1}, float32, 0);
  expect_singular(laplacian({{20, 80}, 1}, float32, true).solved());
  expect_compiles("sinter_tridiagonal");
  expect_compiles("sinter_tridiagonal_pivoting");
}

TEST_P(EmulatedRecurrences, SolveInLevels) {
  laplacian({{1200, 4}}, float64, false).expect_solution(1e5);
}

}  // namespace
}  // namespace sinter::testing::products
