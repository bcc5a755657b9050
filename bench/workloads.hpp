#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <sinter/sinter.hpp>

namespace bench {

using Arrays = std::vector<sinter::Array>;

/// The same row of each of several arrays.
using Rows = std::vector<std::vector<double>>;

/// A computation on float32 arrays of one shape, whose rows are independent.
struct Workload {
  std::string name;
  int inputs;
  sinter::Shape shape;  ///< On a GPU; the CPU takes a quarter of the first axis.
  std::function<Arrays(const Arrays&)> build;
  std::function<Rows(const Rows&)> reference;  ///< One row of each result, by plain loops.
};

std::vector<Workload> workloads();

}  // namespace bench
