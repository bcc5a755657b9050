#include "tests/support/orders.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace sinter::testing {
namespace {

struct Order {
  Values values;
  Values positions;
};

// The first `k` of each row.
Order stable_order(const Array& rows, std::int64_t k, bool descending) {
  const Values host = rows.to_vector<double>();
  Order order;
  std::vector<int> positions(static_cast<std::size_t>(rows.shape(1)));
  for (const double* row = host.data(); row != host.data() + host.size(); row += positions.size()) {
    std::iota(positions.begin(), positions.end(), 0);
    std::stable_sort(positions.data(), positions.data() + positions.size(), [=](int i, int j) {
      return !std::isnan(row[i]) && !(descending ? row[i] <= row[j] : row[i] >= row[j]);
    });
    for (const int position : std::span(positions).first(static_cast<std::size_t>(k))) {
      order.values.push_back(row[position]);
      order.positions.push_back(position);
    }
  }
  return order;
}

void expect_order(const Array& values, const Array& positions, const Order& expected) {
  EXPECT_TRUE(matches(positions, expected.positions));
  const auto is_same = [](double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  };
  EXPECT_TRUE(std::ranges::equal(values.to_vector<double>(), expected.values, is_same));
}

::testing::Message describe(const Array& rows, bool descending) {
  return ::testing::Message() << rows.dtype() << rows.shape() << (descending ? " descending" : "");
}

}  // namespace

Array jumbled(std::int64_t rows, std::int64_t length, DType dtype) {
  std::seed_seq seed{rows, length};
  std::minstd_rand random(seed);
  const Shape shape{rows, length};
  if (dtype < float16) {
    std::vector<std::int64_t> whole(static_cast<std::size_t>(rows * length));
    for (std::int64_t& x : whole) {
      const std::int64_t digits = static_cast<std::int64_t>(random() % 2001) - 1000;
      x = dtype == bool_ ? digits & 1 : digits * (std::int64_t{1} << random() % 3 * 20);
      if (dtype == uint64) x *= 2048;  // The host's doubles must hold it once it has wrapped.
    }
    return from_host(whole, shape).astype(dtype);
  }
  const double nan = std::nan(""), infinity = HUGE_VAL;
  const double special[] = {0.0, -0.0, nan, -nan, infinity, -infinity};
  const Values reals = tabulate(rows * length, [&](std::int64_t) {
    if (random() % 16 == 0) return special[random() % std::size(special)];
    return (static_cast<double>(random() % 20001) - 10000) / 7;
  });
  return from_host(reals, shape).astype(dtype);
}

void expect_sorts(const Array& rows, bool descending) {
  SCOPED_TRACE(describe(rows, descending));
  const Order expected = stable_order(rows, rows.shape(1), descending);
  const SortOptions options{.descending = descending};
  expect_order(sort(rows, options), argsort(rows, options), expected);
}

void expect_topk(const Array& rows, std::int64_t k, bool smallest) {
  SCOPED_TRACE(describe(rows, !smallest) << ", k = " << k);
  const Order expected = stable_order(rows, k, !smallest);
  const auto [values, positions] = topk(rows, k, {.smallest = smallest});
  eval(values, positions);
  expect_order(values, positions, expected);
}

}  // namespace sinter::testing
