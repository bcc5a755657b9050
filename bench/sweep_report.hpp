#pragma once

#include <span>
#include <string>

#include "sweep_case.hpp"

namespace bench {

/// How a case went.
struct Outcome {
  SweepCase sweep_case;
  double seconds = 0;
  std::string failure = {};  ///< Empty if the result was right.
};

/// Prints the share of the copy rate by length and dtype, for cases of one operation and axis.
void print_table(std::span<const Outcome> outcomes, double copy_rate);

/// Prints the failures, the worst cases, and how many are slow.
void print_summary(std::span<const Outcome> outcomes, double copy_rate);

}  // namespace bench
