#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sinter/eval.hpp>

#include "check.hpp"
#include "input.hpp"

namespace bench {

using Arrays = std::vector<sinter::Array>;

/// A computation, with its inputs on the default device and the results that it should give.
struct Problem {
  Arrays inputs;
  std::function<Arrays(const Arrays&)> build;
  std::vector<Reference> references;  ///< One for each result.
  Tolerance tolerance;
  Arrays timed_inputs = inputs;  ///< They differ where the usual inputs would hide a fault.
};

/// A row of the scoreboard.
struct Workload {
  std::string name;
  std::function<Problem(InputSource&)> set_up;
  sinter::Options options = {};
};

/// Every workload, at the size for the default device. peers/workloads.py has the same sizes.
std::vector<Workload> workloads();

}  // namespace bench
