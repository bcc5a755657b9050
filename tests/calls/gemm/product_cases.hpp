// What the tests of products share.
#pragma once

#include <string>

#include <fmt/format.h>
#include <fmt/ostream.h>

#include "tests/support/matrices.hpp"

namespace sinter::testing::products {

/// The parts of a case, for a trace.
template <class... Parts>
std::string label(const Parts&... parts) {
  return (fmt::format("{} ", fmt::streamed(parts)) + ...);
}

/// Room for a result to be rounded so many times.
inline Allowance roundings(DType dtype, double count = 1) {
  if (dtype == bool_ || isdtype(dtype, DTypeKind::integral)) return {};
  return {count * finfo(dtype).eps / 2};
}

/// The product of m × k and k × n matrices.
struct Size {
  int m, k, n;
  Shape batch = {};

  Shape matrices(int rows, int columns) const {
    Shape shape = batch;
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  }

  friend std::ostream& operator<<(std::ostream& out, const Size& size) {
    return out << size.matrices(size.m, size.k) << " by " << size.matrices(size.k, size.n);
  }
};

struct Operands {
  Numbers a, b, c;

  explicit Operands(const Size& size, DType dtype = float32)
      : a(random_numbers(size.matrices(size.m, size.k), dtype)),
        b(random_numbers(size.matrices(size.k, size.n), dtype)),
        c(random_numbers(size.matrices(size.m, size.n), dtype)) {}
};

}  // namespace sinter::testing::products
