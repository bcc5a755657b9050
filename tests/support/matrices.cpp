#include "tests/support/matrices.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <span>
#include <utility>

namespace sinter::testing {
namespace {

using std::size_t;

bool is_complex(DType dtype) { return isdtype(dtype, DTypeKind::complex_floating); }
bool is_inexact(DType dtype) {
  return is_complex(dtype) || isdtype(dtype, DTypeKind::real_floating);
}

size_t count_of(const Shape& shape) {
  return static_cast<size_t>(
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
}

size_t rows_of(const Numbers& a) { return static_cast<size_t>(a.shape.end()[-2]); }
size_t columns_of(const Numbers& a) { return static_cast<size_t>(a.shape.end()[-1]); }

Shape batch_of(const Numbers& a, size_t inner_axes = 2) {
  return std::span(a.shape.begin(), a.shape.size() - inner_axes);
}

Numbers filled(Shape batch, const Shape& inner, Number value = 0) {
  for (const std::int64_t extent : inner) batch.push_back(extent);
  return {batch, std::vector(count_of(batch), value)};
}

Shape common_shape(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  for (size_t back = 1; back <= b.size(); ++back) {
    if (a[a.size() - back] == 1) a[a.size() - back] = b[b.size() - back];
  }
  return a;
}

// The position in `from` that broadcasting brings to `position` in `to`.
size_t source_of(size_t position, const Shape& to, const Shape& from) {
  size_t source = 0, stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const auto extent = static_cast<size_t>(to[to.size() - back]);
    if (from[from.size() - back] != 1) {
      source += position % extent * stride;
      stride *= extent;
    }
    position /= extent;
  }
  return source;
}

// The matrix or vector of `a` that belongs at `position` in `batch`.
const Number* item_of(const Numbers& a, size_t position, const Shape& batch,
                      size_t inner_axes = 2) {
  const size_t size = columns_of(a) * (inner_axes == 2 ? rows_of(a) : 1);
  return a.values.data() + source_of(position, batch, batch_of(a, inner_axes)) * size;
}

// A real infinity must not meet the other number's imaginary zero.
Number times(Number a, Number b) {
  return a.imag() == 0 && b.imag() == 0 ? Number(a.real() * b.real()) : a * b;
}

void multiply(const Number* a, const Number* b, Number* result, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m; ++i) {
    for (size_t p = 0; p < k; ++p) {
      for (size_t j = 0; j < n; ++j) result[i * n + j] += times(a[i * k + p], b[p * n + j]);
    }
  }
}

// `target` with each element of `a` at the position that `place(matrix, row, column)` gives.
Numbers scattered(const Numbers& a, Numbers target,
                  const std::function<size_t(size_t, size_t, size_t)>& place) {
  const size_t rows = rows_of(a), columns = columns_of(a);
  for (size_t i = 0; i < a.values.size(); ++i)
    target.values[place(i / columns / rows, i / columns % rows, i % columns)] = a.values[i];
  return target;
}

Array upload(const Numbers& a, DType dtype) {
  if (is_complex(dtype)) return from_host(a.values, a.shape, dtype);
  std::vector<double> reals(a.values.size());
  std::ranges::transform(a.values, reals.begin(), [](Number value) { return value.real(); });
  return from_host(reals, a.shape, dtype);
}

Array laid_out(const Numbers& a, DType dtype, Placement placement) {
  using namespace indexing;
  const Number gap = is_inexact(dtype) ? NAN : 99;
  switch (placement) {
    case Placement::column_major: return matrix_transpose(upload(transposed(a), dtype));
    case Placement::sliced: {
      const size_t rows = rows_of(a) + 2, columns = columns_of(a) + 3;
      const Numbers framed = scattered(
          a, filled(batch_of(a), {rows, columns}, gap),
          [&](auto matrix, auto i, auto j) { return (matrix * rows + i + 1) * columns + j + 2; });
      return upload(framed, dtype)(ellipsis, Slice{1, -1}, Slice{2, -1});
    }
    case Placement::shifted: {
      Numbers longer = filled({}, {a.values.size() + 1}, gap);
      std::ranges::copy(a.values, longer.values.begin() + 1);
      return reshape(upload(longer, dtype)(Slice{1, _}), a.shape);
    }
    case Placement::flipped: {
      const Numbers upside_down = scattered(a, a, [&](auto matrix, auto i, auto j) {
        return ((matrix + 1) * rows_of(a) - 1 - i) * columns_of(a) + j;
      });
      return flip(upload(upside_down, dtype), -2);
    }
    case Placement::pending: return -upload(-1.0 * a, dtype);
    case Placement::dense: break;
  }
  return upload(a, dtype);
}

Number wrapped(Number value, DType dtype) {
  if (is_inexact(dtype)) return value;
  if (dtype == bool_) return value != 0.0 ? 1 : 0;
  const double period = std::exp2(8 * static_cast<double>(itemsize(dtype)));
  const double lowest = isdtype(dtype, DTypeKind::signed_integer) ? -period / 2 : 0;
  if (value.real() >= lowest && value.real() < lowest + period) return value;
  return value - period * std::floor((value.real() - lowest) / period);
}

bool is_near(Number got, Number wanted, Allowance allowance) {
  if (got == wanted || (std::isnan(got.real()) && std::isnan(wanted.real()))) return true;
  const double magnitude = std::max(std::abs(wanted), allowance.least_magnitude);
  return std::isfinite(magnitude) && std::abs(got - wanted) <= allowance.relative * magnitude;
}

// It starts afresh in each test, so that a failure repeats when its test runs alone.
std::mt19937& generator() {
  static std::mt19937 random;
  static const ::testing::TestInfo* seeded_for = nullptr;
  const auto* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (std::exchange(seeded_for, test) != test) random.seed();
  return random;
}

}  // namespace

Numbers random_numbers(const Shape& shape, DType dtype) {
  const auto draw = [&random = generator()](unsigned count) {
    return static_cast<double>(random() % count);
  };
  const bool inexact = is_inexact(dtype), imaginary = is_complex(dtype);
  const double lowest = isdtype(dtype, DTypeKind::signed_integer) ? -8 : 0;
  Numbers a = filled({}, shape);
  for (Number& value : a.values) {
    value = inexact          ? draw(256) / 64 - 2
            : dtype == bool_ ? std::floor(draw(3) / 2)
                             : lowest + draw(16);
    if (imaginary) value.imag(draw(256) / 64 - 2);
  }
  return a;
}

Numbers transposed(const Numbers& a) {
  const size_t rows = rows_of(a), columns = columns_of(a);
  return scattered(a, filled(batch_of(a), {columns, rows}),
                   [&](auto matrix, auto i, auto j) { return (matrix * columns + j) * rows + i; });
}

Numbers product(const Numbers& a, const Numbers& b) {
  const Shape batch = common_shape(batch_of(a), batch_of(b));
  const size_t m = rows_of(a), k = columns_of(a), n = columns_of(b);
  Numbers result = filled(batch, {m, n});
  for (size_t i = 0; i < count_of(batch); ++i)
    multiply(item_of(a, i, batch), item_of(b, i, batch), result.values.data() + i * m * n, m, k, n);
  return result;
}

// A vector has an axis for each factor, the first outermost, and each factor acts along its own.
Numbers kronecker_product(const std::vector<Numbers>& factors, const Numbers& x) {
  Numbers result{batch_of(x, 1), {}};
  for (const Numbers& factor : factors) result.shape = common_shape(result.shape, batch_of(factor));
  const Shape batch = result.shape;
  for (size_t i = 0; i < count_of(batch); ++i) {
    std::vector vector(item_of(x, i, batch, 1), item_of(x, i, batch, 1) + columns_of(x));
    size_t before = 1, after = vector.size();
    for (const Numbers& factor : factors) {
      const size_t m = rows_of(factor), k = columns_of(factor);
      const Number* matrix = item_of(factor, i, batch);
      after /= k;
      std::vector<Number> next(before * m * after);
      for (size_t block = 0; block < before; ++block)
        multiply(matrix, &vector[block * k * after], &next[block * m * after], m, k, after);
      vector = std::move(next);
      before *= m;
    }
    result.values.insert(result.values.end(), vector.begin(), vector.end());
  }
  result.shape.push_back(1);
  for (const Numbers& factor : factors) result.shape[batch.size()] *= factor.shape.end()[-2];
  return result;
}

Numbers operator*(Number factor, Numbers a) {
  for (Number& value : a.values) value = times(factor, value);
  return a;
}

Numbers operator+(Numbers a, const Numbers& b) {
  for (size_t i = 0; i < a.values.size(); ++i)
    a.values[i] += b.values[source_of(i, a.shape, b.shape)];
  return a;
}

Numbers mapped(Numbers a, const std::function<double(double)>& function) {
  for (Number& value : a.values) value = function(value.real());
  return a;
}

double largest(const Numbers& a) {
  double magnitude = 0;
  for (const Number value : a.values) magnitude = std::max(magnitude, std::abs(value));
  return magnitude;
}

std::ostream& operator<<(std::ostream& out, Placement placement) {
  constexpr std::array names{"dense", "column-major", "sliced", "shifted", "flipped", "pending"};
  return out << names.at(static_cast<size_t>(placement));
}

Array stored(const Numbers& a, DType dtype, Placement placement) {
  Array array = laid_out(a, dtype, placement);
  if (placement != Placement::pending && !array.is_evaluated()) eval(array);
  return array;
}

::testing::AssertionResult agrees(const Array& actual, DType dtype, const Numbers& expected,
                                  Allowance allowance) {
  if (actual.dtype() != dtype || actual.shape() != expected.shape) {
    return ::testing::AssertionFailure() << actual.dtype() << ' ' << actual.shape() << " is not "
                                         << dtype << ' ' << expected.shape;
  }
  const std::vector<Number> values = actual.to_vector<Number>();
  size_t wrong = 0, first = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_near(values[i], wrapped(expected.values[i], dtype), allowance)) continue;
    if (wrong++ == 0) first = i;
  }
  if (wrong == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << wrong << " elements of " << dtype << ' ' << actual.shape() << " differ; element "
         << first << " is " << values[first] << ", not " << wrapped(expected.values[first], dtype);
}

}  // namespace sinter::testing
