#include "tests/support/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace sinter::testing {
namespace {

using std::int64_t;

int64_t rows_of(const Numbers& a) { return a.shape.end()[-2]; }
int64_t columns_of(const Numbers& a) { return a.shape.end()[-1]; }
int64_t side_of(const Numbers& a) { return std::max(rows_of(a), columns_of(a)); }

Shape shape_like(const Numbers& a, const Shape& own) {
  Shape shape = std::span(a.shape.begin(), a.shape.end() - 2);
  for (const int64_t extent : own) shape.push_back(extent);
  return shape;
}

DType parts_of(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

// `a` with `change(element, matrix, row, column)` for each element.
template <class Change>
Numbers changed(Numbers a, Change change) {
  const int64_t m = rows_of(a), n = columns_of(a);
  for (int64_t i = 0; Number & element : a.values) {
    element = change(element, i / (m * n), i / n % m, i % n);
    ++i;
  }
  return a;
}

Numbers adjoint(const Numbers& a) {
  return changed(transposed(a), [](Number element, auto... /*place*/) { return conj(element); });
}

Numbers identity_like(const Numbers& a) {
  return changed(
      a, [](Number, int64_t, int64_t row, int64_t column) { return Number(row == column); });
}

// Matrices with `values` on their diagonals.
Numbers diagonals(const Numbers& values, const Shape& shape) {
  const int64_t count = values.shape.end()[-1];
  return changed(
      numbers_of(zeros(shape)), [&](Number, int64_t matrix, int64_t row, int64_t column) {
        return row == column ? values.values.at(static_cast<std::size_t>(matrix * count + row))
                             : Number();
      });
}

void expect_orthonormal_columns(const Numbers& q, DType dtype) {
  const Numbers gram = product(adjoint(q), q);
  EXPECT_TRUE(is_near(gram, identity_like(gram), dtype, side_of(q)));
}

void expect_upper_triangular(const Numbers& r) {
  EXPECT_EQ(r.values, overwritten(r, 0, std::greater()).values);
}

void expect_rising(const Numbers& values, double sign) {
  const auto count = static_cast<std::size_t>(values.shape.end()[-1]);
  for (std::size_t i = 1; i < values.values.size(); ++i) {
    if (i % count == 0) continue;
    ASSERT_GE(sign * values.values[i].real(), sign * values.values[i - 1].real()) << i;
  }
}

std::string label(const Numbers& a, DType dtype, Placement placement) {
  return fmt::format("{} {} {}", to_string(a.shape), to_string(dtype),
                     ::testing::PrintToString(placement));
}

}  // namespace

Numbers numbers_of(const Array& a) {
  // Widening on the host spares a device a kernel.
  return {a.shape(), a.to(Device::cpu()).astype(complex128).to_vector<Number>()};
}

Numbers regular_matrices(const Shape& shape, DType dtype) {
  const Numbers a = random_numbers(shape, dtype);
  const int64_t n = rows_of(a);
  const double dominant =
      std::exp2(std::ceil(std::log2(2 * static_cast<double>(n) * largest(a) + 1)));
  return changed(a, [&](Number element, int64_t matrix, int64_t row, int64_t column) {
    return (row + matrix + 1) % n == column ? Number(dominant) : element;
  });
}

Numbers definite_matrices(const Shape& shape, DType dtype) {
  const Numbers a = random_numbers(shape, dtype);
  return a + adjoint(a) +
         std::ceil(2 * static_cast<double>(rows_of(a)) * largest(a) + 1) * identity_like(a);
}

Numbers overwritten(Numbers a, Number value,
                    const std::function<bool(int64_t, int64_t)>& is_chosen) {
  return changed(std::move(a), [&](Number element, int64_t, int64_t row, int64_t column) {
    return is_chosen(row, column) ? value : element;
  });
}

::testing::AssertionResult is_near(const Numbers& actual, const Numbers& expected, DType dtype,
                                   int64_t side) {
  if (actual.shape != expected.shape)
    return ::testing::AssertionFailure() << "shape " << actual.shape << ", not " << expected.shape;
  const double allowed = 10 * static_cast<double>(side + 2) * finfo(dtype).eps * largest(expected);
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    if (abs(actual.values[i] - expected.values[i]) <= allowed) continue;
    return ::testing::AssertionFailure() << "element " << i << " is " << actual.values[i]
                                         << ", not " << expected.values[i] << " within " << allowed;
  }
  return ::testing::AssertionSuccess();
}

void expect_solution(const Numbers& a, const Numbers& b, DType dtype, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement) + to_string(b.shape));
  const Array x = linalg::solve(stored(a, dtype, placement), stored(b, dtype, placement));
  EXPECT_EQ(x.dtype(), dtype);
  const Numbers again = product(a, numbers_of(x));
  EXPECT_TRUE(is_near(again, 0 * again + b, dtype, rows_of(a)));
}

void expect_triangular_solution(const Numbers& a, const Numbers& b, DType dtype,
                                linalg::TriangularOptions options, Placement placement) {
  SCOPED_TRACE(fmt::format("{} {} lower {} unit {}", label(a, dtype, placement), to_string(b.shape),
                           options.lower, options.unit_diagonal));
  const auto is_unread = [&](int64_t row, int64_t column) {
    return row == column ? options.unit_diagonal : (row < column) == options.lower;
  };
  const Numbers x =
      numbers_of(linalg::solve_triangular(stored(overwritten(a, NAN, is_unread), dtype, placement),
                                          stored(b, dtype, placement), options));
  const Numbers again =
      product(overwritten(a, 0, is_unread) + double(options.unit_diagonal) * identity_like(a), x);
  EXPECT_TRUE(is_near(again, 0 * again + b, dtype, rows_of(a)));
}

void expect_lu(const Numbers& a, DType dtype, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement));
  const linalg::LuResult factors = linalg::lu(stored(a, dtype, placement));
  eval(factors.p, factors.l, factors.u);
  const Numbers p = numbers_of(factors.p), l = numbers_of(factors.l), u = numbers_of(factors.u);
  EXPECT_EQ(l.shape, shape_like(a, {rows_of(a), std::min(rows_of(a), columns_of(a))}));
  EXPECT_TRUE(is_near(product(p, product(l, u)), a, dtype, side_of(a)));
  expect_orthonormal_columns(p, dtype);
  expect_upper_triangular(u);
  EXPECT_EQ(overwritten(l, 0, std::greater()).values, identity_like(l).values);
  EXPECT_LE(largest(l), dtype == parts_of(dtype) ? 1.0001 : 1.5) << "a pivot is not the largest";
}

void expect_cholesky(const Numbers& a, DType dtype, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement));
  const Numbers l =
      numbers_of(linalg::cholesky(stored(overwritten(a, NAN, std::less()), dtype, placement)));
  expect_upper_triangular(transposed(l));
  EXPECT_TRUE(is_near(product(l, adjoint(l)), a, dtype, rows_of(a)));
}

void expect_qr(const Numbers& a, DType dtype, linalg::QrMode mode, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement) + fmt::format(" mode {}", static_cast<int>(mode)));
  const linalg::QrResult factors = linalg::qr(stored(a, dtype, placement), {mode});
  const Numbers r = numbers_of(factors.r), q = numbers_of(factors.q);
  const int64_t m = rows_of(a),
                k = mode == linalg::QrMode::complete ? m : std::min(m, columns_of(a));
  ASSERT_EQ(q.shape, shape_like(a, {m, mode == linalg::QrMode::r ? 0 : k}));
  ASSERT_EQ(r.shape, shape_like(a, {k, columns_of(a)}));
  expect_upper_triangular(r);
  if (mode == linalg::QrMode::r) {
    EXPECT_TRUE(is_near(product(adjoint(r), r), product(adjoint(a), a), dtype, side_of(a)));
    return;
  }
  expect_orthonormal_columns(q, dtype);
  EXPECT_TRUE(is_near(product(q, r), a, dtype, side_of(a)));
}

void expect_svd(const Numbers& a, DType dtype, linalg::SvdOptions options, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement) + (options.full_matrices ? " full" : " reduced"));
  const Array matrices = stored(a, dtype, placement);
  const linalg::SvdResult parts = linalg::svd(matrices, options);
  eval(parts.u, parts.s, parts.vh);
  const Numbers u = numbers_of(parts.u), s = numbers_of(parts.s), vh = numbers_of(parts.vh);
  const int64_t m = rows_of(a), n = columns_of(a), k = std::min(m, n);
  const Shape middle = options.full_matrices ? a.shape : shape_like(a, {k, k});
  ASSERT_EQ(u.shape, shape_like(a, {m, middle.end()[-2]}));
  ASSERT_EQ(vh.shape, shape_like(a, {middle.end()[-1], n}));
  EXPECT_EQ(parts.s.dtype(), parts_of(dtype));
  expect_rising(s, -1);
  EXPECT_TRUE(std::ranges::all_of(s.values, [](Number value) { return value.real() >= 0; }));
  expect_orthonormal_columns(u, dtype);
  expect_orthonormal_columns(adjoint(vh), dtype);
  EXPECT_TRUE(is_near(product(product(u, diagonals(s, middle)), vh), a, dtype, side_of(a)));
  EXPECT_TRUE(is_near(numbers_of(linalg::svdvals(matrices)), s, dtype, side_of(a)));
}

void expect_eigh(const Numbers& a, DType dtype, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement));
  const linalg::EigenResult parts =
      linalg::eigh(stored(overwritten(a, NAN, std::less()), dtype, placement));
  eval(parts.values, parts.vectors);
  const Numbers values = numbers_of(parts.values), vectors = numbers_of(parts.vectors);
  EXPECT_EQ(parts.values.dtype(), parts_of(dtype));
  expect_rising(values, 1);
  expect_orthonormal_columns(vectors, dtype);
  EXPECT_TRUE(is_near(product(product(vectors, diagonals(values, a.shape)), adjoint(vectors)), a,
                      dtype, rows_of(a)));
  const Array upper = stored(overwritten(a, NAN, std::greater()), dtype, placement);
  EXPECT_TRUE(
      is_near(numbers_of(linalg::eigvalsh(upper, {.upper = true})), values, dtype, rows_of(a)));
}

void expect_eig(const Numbers& a, DType dtype, Placement placement) {
  SCOPED_TRACE(label(a, dtype, placement));
  const Array matrices = stored(a, dtype, placement);
  const linalg::EigenResult parts = linalg::eig(matrices);
  EXPECT_EQ(parts.values.dtype(), result_type(dtype, complex64));
  EXPECT_EQ(parts.vectors.dtype(), parts.values.dtype());
  const Numbers values = numbers_of(parts.values), vectors = numbers_of(parts.vectors);
  EXPECT_TRUE(is_near(product(a, vectors), product(vectors, diagonals(values, a.shape)), dtype,
                      4 * rows_of(a)));
  const Numbers lengths = overwritten(product(adjoint(vectors), vectors), 0, std::not_equal_to());
  EXPECT_TRUE(is_near(lengths, identity_like(a), dtype, rows_of(a)));
  // They may come in another order, so the sums of their squares are compared with a trace.
  const Numbers alone = diagonals(numbers_of(linalg::eigvals(matrices)), a.shape);
  const auto trace_of_square = [](const Numbers& any) {
    const Numbers squares = overwritten(product(any, any), 0, std::not_equal_to());
    return std::accumulate(squares.values.begin(), squares.values.end(), Number());
  };
  EXPECT_LE(abs(trace_of_square(alone) - trace_of_square(a)),
            50 * finfo(dtype).eps * static_cast<double>(a.values.size()) * largest(a) * largest(a));
}

}  // namespace sinter::testing
