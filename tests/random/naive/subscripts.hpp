// Reading and writing through NumPy's subscripts.
#pragma once

#include <optional>
#include <string_view>

#include "tests/random/naive/tensor.hpp"

namespace sinter::naive {

/// One subscript, which is in range. A slice takes `length` elements from `start` on.
struct Subscript {
  enum class Form : std::uint8_t { slice, integer, new_axis, indices };

  Form form;
  std::int64_t start = 0, step = 1;
  std::size_t length = 1;
  const Tensor* indices = nullptr;
};

/// The row-major positions that subscripts pick, one for each axis of `shape` and any new axes.
Tensor positions(const Sizes& shape, const std::vector<Subscript>& subscripts);

/// The elements at `positions`.
Tensor read(const Tensor& a, const Tensor& positions);

/// `a` with `values` at `positions`, or combined with what is there by a `function` such as "add".
Tensor write(Tensor a, const Tensor& positions, const Tensor& values,
             std::optional<std::string_view> function);

}  // namespace sinter::naive
