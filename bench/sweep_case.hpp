// One point of the sweep: an operation along one axis of a two-dimensional array in C order.
#pragma once

#include <cstdint>
#include <string>

#include "input.hpp"

namespace bench {

/// The operations that are swept.
enum class Operation { sum, softmax };

/// "sum" or "softmax".
std::string to_string(Operation operation);

/// What is measured at one point.
struct SweepCase {
  Operation operation;
  sinter::DType dtype;
  int axis;             ///< The reduced axis.
  std::int64_t length;  ///< Its extent.
  std::int64_t lines;   ///< The other extent.
};

/// Centred on zero, so that long float16 sums stay finite and one lost element shows.
inline constexpr Interval sweep_interval{.low = -0.5, .width = 1};

/// The bytes moved if the input is read `reads` times and the output is written once.
double bytes_moved(const SweepCase& sweep_case, int reads);

/// Whether this is a softmax whose lines cannot stay on the chip, by `two_reads_rule`.
bool needs_two_reads(const SweepCase& sweep_case);

/// The rule in words. It is about the hardware, not about what Sinter chose to do.
inline constexpr const char* two_reads_rule =
    "A softmax must read its input twice if a line, at 4 bytes or more an element, times the "
    "lines\n"
    "that share its 64-byte memory segments on axis 0, exceeds the 1 MiB that a cluster of 8 "
    "blocks\n"
    "holds in registers.";

/// The seconds that the case takes on a prefix of `pool`. Throws if its result is wrong.
double check_and_time(const SweepCase& sweep_case, const Input& pool);

}  // namespace bench
