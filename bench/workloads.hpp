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

inline constexpr std::int64_t mebi = 1 << 20;

/// The size for the default device. peers/workloads.py has the same sizes.
inline std::int64_t sized(std::int64_t on_gpu, std::int64_t on_cpu) {
  return sinter::default_device().is_cuda() ? on_gpu : on_cpu;
}

/// The workloads that are raced beside the scoreboard's, and are left out of its mean.
std::vector<Workload> pipelines();

/// The scoreboard's workloads, and then the pipelines.
std::vector<Workload> workloads();

}  // namespace bench
