#pragma once

#include "graph/node.hpp"

namespace sinter::backend {

/// An array's elements on its device, in row-major order and without gaps.
struct Dense {
  graph::BufferRef buffer;
  const std::byte* data;
};

/// Evaluates an array that is not empty, and copies it if its elements lie otherwise.
Dense evaluate_dense(const Array& array);

}  // namespace sinter::backend
