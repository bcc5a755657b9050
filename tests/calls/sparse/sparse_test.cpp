// Sparse matrices, against plain loops.
#include <algorithm>
#include <limits>
#include <random>
#include <thread>

#include <gmock/gmock.h>
#include <omp.h>

#include "backend/cuda/jit/nvrtc.hpp"
#include "tests/calls/gemm/product_cases.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing::products {
namespace {

using sparse::Matrix;
using std::int64_t;
using ::testing::ElementsAre;
using Indices = std::vector<int64_t>;
using namespace indexing;

constexpr double infinity = std::numeric_limits<double>::infinity();

// A matrix on the host, whose columns come in any order and repeat.
struct Entries {
  Entries(const Indices& lengths, int64_t width, DType type = float32)
      : shape{lengths.size(), width}, dtype(type) {
    std::minstd_rand random(1);
    for (int64_t row = 0; const int64_t length : lengths) {
      for (int64_t i = 0; i < length; ++i) {
        rows.push_back(row);
        columns.push_back(static_cast<int64_t>(random()) % width);
      }
      row_starts.push_back(std::ssize(rows));
      ++row;
    }
    values = random_numbers({rows.size()}, dtype);
  }

  Matrix csr() const {
    return sparse::csr(stored(values, dtype), from_host(columns), from_host(row_starts), shape);
  }

  // It is given the entries backwards.
  Matrix coo() const {
    return sparse::coo(flip(stored(values, dtype)), flip(from_host(rows)), flip(from_host(columns)),
                       shape);
  }

  Numbers dense() const {
    Numbers all{shape, std::vector<Number>(static_cast<std::size_t>(shape[0] * shape[1]))};
    for (std::size_t i = 0; i < rows.size(); ++i)
      all.values[static_cast<std::size_t>(rows[i] * shape[1] + columns[i])] += values.values[i];
    return all;
  }

  Shape shape;
  DType dtype;
  Indices rows, columns, row_starts{0};
  Numbers values;
};

Indices repeated(const Indices& lengths, int times) {
  Indices all;
  while (times-- > 0) all.insert(all.end(), lengths.begin(), lengths.end());
  return all;
}

// Rows that are empty, short, long beside short ones, and longer than a tile.
Indices mixed_rows() {
  Indices lengths = repeated({0, 3, 1, 5, 0, 2}, 30);
  lengths.insert(lengths.end(), {300, 1, 4500, 0, 0, 70, 70, 70, 2, 1100, 0});
  return lengths;
}

void expect_product(const Entries& a, const Matrix& matrix, int64_t width,
                    Placement placement = Placement::dense) {
  const Numbers x = random_numbers({a.shape[1], width}, a.dtype);
  EXPECT_TRUE(agrees(matmul(matrix, stored(x, a.dtype, placement)), a.dtype, product(a.dense(), x),
                     roundings(a.dtype)))
      << label(a.shape, a.dtype, "by", width, placement);
}

// The rows (1 0 2 0), (0 0 0 0) and (0 3 0 4).
Matrix small() {
  return sparse::csr(array({1.0, 2.0, 3.0, 4.0}), array({0, 2, 1, 3}), array({0, 2, 2, 4}), {3, 4});
}

SINTER_DEVICE_SUITE(Sparse);

TEST_P(Sparse, HoldsWhatItWasGiven) {
  const Matrix a = small();
  EXPECT_EQ(a.shape(), (Shape{3, 4}));
  EXPECT_EQ(a.shape(-1), 4);
  EXPECT_EQ(a.dtype(), float64);
  EXPECT_EQ(a.device(), GetParam());
  EXPECT_EQ(a.nnz(), 4);
  EXPECT_THAT(a.values().to_vector<double>(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(a.rows().to_vector<int>(), ElementsAre(0, 0, 2, 2));
  EXPECT_THAT(a.columns().to_vector<int>(), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(a.row_starts().to_vector<int>(), ElementsAre(0, 2, 2, 4));
  EXPECT_EQ(a.columns().dtype(), int32);
  EXPECT_EQ(a.astype(int8).dtype(), int8);

  const Matrix moved = a.with_values(-a.values()).to(Device::cpu());
  EXPECT_EQ(moved.device(), Device::cpu());
  EXPECT_THAT(to_dense(moved.to(GetParam())).to_vector<double>(),
              ElementsAre(-1, 0, -2, 0, 0, 0, 0, 0, 0, -3, 0, -4));
  EXPECT_EQ(Matrix().shape(), (Shape{0, 0}));
}

TEST_P(Sparse, SortsCoordinatesAndAddsRepeats) {
  const Matrix a = sparse::coo(array({1, 2, 4, 8, 16}), array({1, 0, 1, 1, 1}).astype(uint8),
                               array({2, 1, 0, 2, 2}).astype(uint64), {3, 3});
  EXPECT_THAT(a.values().to_vector<int>(), ElementsAre(2, 4, 1, 8, 16));
  EXPECT_THAT(a.columns().to_vector<int>(), ElementsAre(1, 0, 2, 2, 2));
  EXPECT_THAT(a.row_starts().to_vector<int>(), ElementsAre(0, 1, 5, 5));
  EXPECT_THAT(to_dense(a).to_vector<int>(), ElementsAre(0, 2, 0, 4, 0, 25, 0, 0, 0));
}

TEST_P(Sparse, ConvertsAndTransposes) {
  for (const DType dtype : {float32, complex128, int16}) {
    const Entries a(mixed_rows(), 23, dtype);
    for (const Matrix& matrix : {a.csr(), a.coo()}) {
      EXPECT_TRUE(agrees(to_dense(matrix), dtype, a.dense()));
      EXPECT_TRUE(agrees(to_dense(transpose(matrix)), dtype, transposed(a.dense())));
    }
  }
}

TEST_P(Sparse, TransposesBackWithNoWork) {
  const sparse::Matrix a = sparse::from_dense(tri(5)), b = transpose(a);
  reset_stats();
  EXPECT_EQ(transpose(transpose(transpose(b))).nnz(), a.nnz());
  EXPECT_EQ(stats().launches, 0);
}

TEST_P(Sparse, KeepsTheNonzeroElementsOfADenseMatrix) {
  const Matrix a = sparse::from_dense(
      transpose(array({{0.0, -0.0, 5.0}, {std::nan(""), 0.0, 0.0}, {2.0, 0.0, 0.0}})));
  EXPECT_THAT(a.values().to_vector<double>(), ElementsAre(::testing::IsNan(), 2, 5));
  EXPECT_THAT(a.columns().to_vector<int>(), ElementsAre(1, 2, 0));
  EXPECT_THAT(a.row_starts().to_vector<int>(), ElementsAre(0, 2, 2, 3));
}

TEST_P(Sparse, GivesEachDiagonal) {
  const Entries a({9, 0, 14, 7}, 6);
  const Matrix matrix = a.csr();
  for (int64_t offset = -5; offset <= 7; ++offset) {
    std::vector<Number> expected;
    for (int64_t row = std::max<int64_t>(-offset, 0); row < 4 && row + offset < 6; ++row)
      expected.push_back(a.dense().values[static_cast<std::size_t>(row * 7 + offset)]);
    EXPECT_EQ(diagonal(matrix, offset).to_vector<Number>(), expected) << offset;
  }
  EXPECT_EQ(diagonal(matrix, std::numeric_limits<int64_t>::min()).size(), 0);
}

TEST_P(Sparse, MultipliesEveryDType) {
  for (int code = 0; code <= static_cast<int>(complex128); ++code) {
    const Entries a({0, 7, 300, 1, 0, 2100, 4}, 11, static_cast<DType>(code));
    for (const int64_t width : {1, 4}) expect_product(a, a.csr(), width);
  }
}

TEST_P(Sparse, MultipliesAnyWidthAndLayout) {
  using enum Placement;
  const Entries a(mixed_rows(), 23);
  const Matrix matrix = a.csr();
  for (const int64_t width : {1, 2, 3, 8, 21, 64, 130, 260}) expect_product(a, matrix, width);
  for (const Placement placement : {column_major, sliced, shifted, flipped, pending}) {
    for (const int64_t width : {1, 8}) expect_product(a, matrix, width, placement);
  }
}

// Ends of rows fall on, before and after the ends of tiles.
TEST_P(Sparse, MultipliesRowsOfAnyLength) {
  for (const Indices& lengths :
       {repeated({255}, 20), repeated({256}, 20), repeated({2047, 2048, 0}, 2), repeated({1}, 3000),
        repeated({31, 29, 40}, 50), Indices{70000}, Indices{2, 70000, 3}}) {
    const Entries a(lengths, 5, float64);
    for (const int64_t width : {1, 8, 64}) expect_product(a, a.csr(), width);
  }
  Indices nearly_empty(5000);
  nearly_empty[2500] = 3;
  const Entries a(nearly_empty, 5, float64);
  for (const int64_t width : {1, 8}) expect_product(a, a.csr(), width);
}

TEST_P(Sparse, MultipliesVectorsAndBatchesOnEitherSide) {
  const Array row = matmul(array({1, 10, 100}), small());
  EXPECT_EQ(row.shape(), Shape{4});
  EXPECT_THAT(row.to_vector<double>(), ElementsAre(1, 300, 2, 400));
  const Array column = matmul(small(), array({1, 10, 100, 1000}).astype(complex64));
  EXPECT_EQ(column.shape(), Shape{3});
  EXPECT_EQ(column.dtype(), complex128);
  EXPECT_THAT(column.to_vector<Number>(), ElementsAre(201.0, 0.0, 4030.0));

  const Entries a({3, 0, 9, 2, 5}, 7);
  const Numbers right = random_numbers({2, 3, 7, 4}), left = random_numbers({3, 2, 5});
  EXPECT_TRUE(agrees(matmul(a.csr(), stored(right)), float32, product(a.dense(), right)));
  EXPECT_TRUE(agrees(matmul(stored(left), a.csr()), float32, product(left, a.dense())));
}

TEST_P(Sparse, KeepsInfinitiesToTheirOwnRows) {
  const Array x = array({infinity, 1.0, 1.0, 1.0});
  EXPECT_THAT(matmul(small(), x).to_vector<double>(), ElementsAre(infinity, 0, 7));
  EXPECT_THAT(matmul(small(), stack({x, x}, 1)).to_vector<double>(),
              ElementsAre(infinity, infinity, 0, 0, 7, 7));
  const Matrix a = sparse::from_dense(array({{Number(infinity, 1), Number(0, -infinity)}}));
  EXPECT_THAT(to_dense(a).to_vector<Number>(),
              ElementsAre(Number(infinity, 1), Number(0, -infinity)));
  EXPECT_THAT(diagonal(a).to_vector<Number>(), ElementsAre(Number(infinity, 1)));
}

TEST_P(Sparse, RoundsHalfTypesOnce) {
  const Matrix a =
      sparse::csr(ones({6000}, float16), zeros({6000}, int32), array({0, 6000}), {1, 1});
  EXPECT_EQ(matmul(a, ones({1}, float16)).item<double>(), 6000);
}

TEST_P(Sparse, TakesEmptyMatrices) {
  for (const Shape& shape : {Shape{0, 0}, Shape{0, 3}, Shape{3, 0}, Shape{2, 3}}) {
    const auto zeros_of = [](const Shape& own) {
      return Numbers{own, std::vector<Number>(static_cast<std::size_t>(own[0] * own[1]))};
    };
    for (const Matrix& a : {sparse::coo(Array(), Array(), Array(), shape),
                            sparse::csr(Array(), Array(), zeros({shape[0] + 1}, int32), shape),
                            sparse::from_dense(zeros(shape))}) {
      SCOPED_TRACE(shape);
      EXPECT_EQ(a.nnz(), 0);
      EXPECT_TRUE(agrees(to_dense(a), float64, zeros_of(shape)));
      EXPECT_TRUE(agrees(matmul(a, ones({shape[1], 2})), float64, zeros_of({shape[0], 2})));
      EXPECT_TRUE(agrees(matmul(ones({2, shape[0]}), a), float64, zeros_of({2, shape[1]})));
      EXPECT_EQ(diagonal(a).to_vector<int>(), std::vector<int>(shape[0] == 2 ? 2 : 0));
    }
  }
  EXPECT_EQ(matmul(small(), ones({4, 0})).shape(), (Shape{3, 0}));
}

void expect_wide_indices() {
  const int64_t width = int64_t{1} << 40;
  const Matrix a = sparse::coo(array({1.0, 2.0, 4.0}), array({1, 0, 1}),
                               from_host(Indices{width - 1, 5, width / 2}), {2, width});
  EXPECT_THAT(a.columns().to_vector<int64_t>(), ElementsAre(5, width / 2, width - 1));
  const Array x = broadcast_to(array({3.0, 10.0}), {width, 2});
  EXPECT_THAT(matmul(a, x).to_vector<double>(), ElementsAre(6, 20, 15, 50));
  EXPECT_THAT(matmul(a, x(_, 1)).to_vector<double>(), ElementsAre(20, 50));
}

TEST_P(Sparse, TakesColumnsBeyond32Bits) { expect_wide_indices(); }

// Nothing waits, or throws, until a result is read.
void expect_bad_index(const std::function<Matrix()>& make, std::string_view function,
                      std::string_view cause) {
  SCOPED_TRACE(cause);
  reset_stats();
  const Matrix a = make();
  const Array x = ones({a.shape(1)});
  const auto twice = [&](const Arrays& s) { return Arrays{s[0] + sum(matmul(a, s[0]))}; };
  const Arrays results{matmul(a, x), matmul(a, ones({a.shape(1), 4})), to_dense(a),
                       diagonal(a),  matmul(ones({a.shape(0)}), a),    iterate(2, {x}, twice)[0]};
  for (const Array& result : results) eval(result);
  EXPECT_EQ(stats().host_waits, 0);
  for (const Array& result : results) EXPECT_ERROR(result.to_bytes(), IndexError, function, cause);
}

TEST_P(Sparse, RaisesBadIndicesWhenAResultIsRead) {
  const Array values = ones({3}), good = array({0, 1, 2}), starts = array({0, 1, 2, 3});
  const int64_t huge = int64_t{1} << 32;
  for (const int64_t index : {int64_t{3}, int64_t{-1}, huge, -huge}) {
    const Array bad = from_host(Indices{0, index, 2});
    const std::string cause = fmt::format("index {} is out of range for axis ", index);
    expect_bad_index([&] { return sparse::csr(values, bad, starts, {3, 3}); }, "csr", cause + "1");
    expect_bad_index([&] { return sparse::coo(values, bad, good, {3, 3}); }, "coo", cause + "0");
    expect_bad_index([&] { return sparse::coo(values, good, bad, {3, 3}); }, "coo", cause + "1");
  }
  const std::pair<Indices, const char*> cases[] = {{{1, 1, 2, 3}, "does not start at 0"},
                                                   {{-huge, 1, 2, 3}, "does not start at 0"},
                                                   {{0, 2, 1, 3}, "falls"},
                                                   {{0, 1, huge + 2, 3}, "falls"},
                                                   {{0, 1, 2, 2}, "does not end at"},
                                                   {{0, 1, 2, huge + 3}, "does not end at"}};
  for (const auto& [indices, cause] : cases) {
    const Array bad = from_host(indices);
    expect_bad_index([&] { return sparse::csr(values, good, bad, {3, 3}); }, "csr", cause);
  }
  const Array rising = array({0, 5, 0});
  expect_bad_index([&] { return sparse::csr(Array(), Array(), rising, {2, 2}); }, "csr", "falls");
  EXPECT_THAT(matmul(small(), ones({4})).to_vector<double>(), ElementsAre(3, 0, 7));
}

TEST_P(Sparse, RefusesBadArguments) {
  const Array v = ones({2}), i = array({0, 1}), starts = array({0, 1, 2});
  EXPECT_ERROR(sparse::csr(v, i, starts, {2}), ShapeError, "csr", "two axes");
  EXPECT_ERROR(sparse::csr(v, i, starts, {2, -1}), ShapeError, "csr", "-1");
  EXPECT_ERROR(sparse::csr(v, i, i, {2, 2}), ShapeError, "csr", "row_starts", "3 elements");
  EXPECT_ERROR(sparse::csr(v, starts, starts, {2, 2}), ShapeError, "csr", "columns", "(3,)");
  EXPECT_ERROR(sparse::csr(v, v, starts, {2, 2}), IndexError, "csr", "integers");
  EXPECT_ERROR(sparse::csr(v, i, ones({3}), {2, 2}), IndexError, "csr", "integers");
  EXPECT_ERROR(sparse::csr(v, i, array({0}), {0, 2}), IndexError, "csr", "no row");
  EXPECT_ERROR(sparse::coo(v, i, i, {2, 0}), IndexError, "coo", "size 0");
  EXPECT_ERROR(sparse::coo(ones({1, 2}), i, i, {2, 2}), ShapeError, "coo", "one axis");
  EXPECT_ERROR(sparse::coo(v, starts, i, {2, 2}), ShapeError, "coo", "rows");
  EXPECT_ERROR(sparse::from_dense(v), ShapeError, "from_dense", "(2,)");
  EXPECT_ERROR(small().with_values(v), ShapeError, "with_values", "4 entries");
  EXPECT_ERROR(matmul(small(), v), ShapeError, "matmul", "(3, 4) and (2,)");
  EXPECT_ERROR(matmul(v, small()), ShapeError, "matmul", "(2,) and (3, 4)");
  EXPECT_ERROR(matmul(small(), ones({})), ShapeError, "matmul", "0-d");
  EXPECT_ERROR(to_dense(sparse::coo(v, i, i, {2, int64_t{1} << 56})), LimitError, "to_dense");
}

// The rows (0 1 0), (0 0 1) and (1 0 0), from arrays that are pending or have gaps.
Matrix rotation() {
  return sparse::csr(array({1.0, 9.0, 1.0, 9.0, 1.0})(Slice{_, _, 2}), (arange(3) + 1) % 3,
                     arange(4), {3, 3});
}

TEST_P(Sparse, TakesOneLaunchForEachProduct) {
  const Matrix a = rotation();
  const Array x = array({1.0, 2.0, 3.0});
  const Compiled both =
      compile([&](const Arrays& s) { return Arrays{matmul(matmul(a, s[0]), a)}; });
  const auto rotate = [&](const Arrays& s) { return Arrays{matmul(a, s[0])}; };
  const auto launches = [](const Array& result) {
    reset_stats();
    eval(result);
    return stats().launches;
  };
  EXPECT_EQ(launches(matmul(a, x)), 1);
  EXPECT_EQ(launches(both({x})[0]), 2);
  EXPECT_EQ(launches(iterate(20, {x}, rotate)[0]) - launches(iterate(10, {x}, rotate)[0]), 10);
  reset_stats();
  transpose(a);
  EXPECT_EQ(stats().launches, 0);
  EXPECT_THAT(plan({matmul(a, x)}).explain(), ::testing::HasSubstr("3 entries in 3 rows"));
}

TEST_P(Sparse, WorksInRecordedBodies) {
  const Matrix a = rotation();
  const Array x = array({1.0, 2.0, 3.0});
  const auto rotate = [&](const Arrays& s) { return Arrays{2 * matmul(a, s[0])}; };
  const auto is_small = [](const Arrays& s) { return sum(s[0]) < 100; };
  EXPECT_THAT(iterate(4, {x}, rotate)[0].to_vector<double>(), ElementsAre(32, 48, 16));
  EXPECT_THAT(iterate_while({x}, is_small, rotate)[0].to_vector<double>(), ElementsAre(96, 32, 64));

  // The values, or the whole matrix, may change with each call.
  const Compiled changing = compile([&](const Arrays& in) {
    const Matrix b = sparse::coo(in[0], in[1], in[1], {3, 3});
    return Arrays{matmul(x, a.with_values(in[0])), matmul(x, b), to_dense(b)(2)};
  });
  const Arrays results = changing({array({1.0, 10.0, 100.0}), array({2, 0, 2})});
  EXPECT_THAT(results[0].to_vector<double>(), ElementsAre(300, 1, 20));
  EXPECT_THAT(results[1].to_vector<double>(), ElementsAre(10, 0, 303));
  EXPECT_THAT(results[2].to_vector<double>(), ElementsAre(0, 0, 101));
  EXPECT_THROW(changing({x, array({2, 3, 2})})[1].to_bytes(), IndexError);
}

TEST_P(Sparse, RepeatsItsBitsWithAnyNumberOfThreads) {
  random::Generator rng(1);
  const int64_t entries = 400000;
  const Array rows = (3000 * pow(rng.uniform({entries}), 8)).astype(int64);
  const Matrix a = sparse::coo(rng.normal({entries}), rows, arange(entries) % 50, {3001, 50});
  const Array x = rng.normal({50, 8});
  const auto bytes_with = [&](int threads) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    const std::vector all{matmul(a, x).to_bytes(), matmul(a, x(_, 0)).to_bytes(),
                          to_dense(a).to_bytes()};
    omp_set_num_threads(usual);
    return all;
  };
  EXPECT_TRUE(bytes_with(1) == bytes_with(3));
  EXPECT_LT(max(abs(matmul(a, x) - matmul(to_dense(a), x))).item<double>(), 1e-9);
}

TEST_P(Sparse, IsTransposedByThreadsAtOnce) {
  const Matrix a = small();
  const Array x = array({1.0, 10.0, 100.0});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread(
        [&] { EXPECT_THAT(matmul(x, a).to_vector<double>(), ElementsAre(1, 300, 2, 400)); });
  }
}

// The emulator passes over the loads that are written in PTX.
TEST(SparseSource, CompilesForAGpu) {
  const Plan made = plan({matmul(small(), array({1.0, 2.0, 3.0, 4.0}))}, {}, Target::cuda(90));
  ASSERT_EQ(made.steps().size(), 1);
  EXPECT_EQ(made.steps()[0].kind, StepKind::sparse);
  EXPECT_THAT(made.steps()[0].source, ::testing::HasSubstr("multiply_tile"));
  EXPECT_EQ(cuda::compile_errors(made.steps()[0].source, "sparse.cu"), std::nullopt);
}

SINTER_EMULATED_SUITE(SparseKernels, sm_90);

TEST_P(SparseKernels, MultiplyRowsOfAnyLength) {
  Indices lengths = mixed_rows();
  lengths.insert(lengths.end(), {40000, 0});
  const Entries a(lengths, 23);
  const Matrix matrix = a.csr();
  for (const int64_t width : {1, 3, 8}) expect_product(a, matrix, width);
}

TEST_P(SparseKernels, MultiplyOtherDTypesAndSeveralSlabs) {
  for (const auto& [dtype, width] : {std::pair{complex128, 35}, {float16, 1}, {int8, 4}}) {
    const Entries a({0, 7, 300, 1, 0, 2100, 4}, 11, dtype);
    expect_product(a, a.csr(), width);
  }
}

TEST_P(SparseKernels, TakeColumnsBeyond32Bits) { expect_wide_indices(); }

}  // namespace
}  // namespace sinter::testing::products
