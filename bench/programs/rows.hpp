// The rows of ./dev programs. rows.py lists their twins, which must have the same sizes and inputs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sinter/array.hpp>

namespace bench::programs {

using Arrays = std::vector<sinter::Array>;
using In = const Arrays&;

enum class Group { whole, iterated, one_liners, untuned, solvers, flows, sparse };

/// What follows the name of a whole program in that of its form in `iterate`.
inline constexpr std::string_view iterated_suffix = "_iterate";

/// For a GPU, for a CPU, and for a test.
enum class Size { full, medium, small };

/// How much work a row does at one size.
struct Scale {
  int n = 0;      ///< From which the inputs are made.
  int steps = 1;  ///< For a one-liner, the evaluations that are timed together.
  int inner = 0;  ///< A second count, for the programs that take one.
};

struct Row {
  std::string name;
  Group group;
  /// Its results may not be evaluated yet.
  std::function<Arrays(In inputs, const Scale& scale)> run;
  Scale full, medium, small;
  Arrays (*inputs)(int n);

  const Scale& scale(Size size) const {
    return size == Size::full ? full : size == Size::medium ? medium : small;
  }
};

const std::vector<Row>& rows();

/// The sum of a result's magnitudes, weighted by position so that a misplaced element shows.
double checksum(const sinter::Array& result);

}  // namespace bench::programs
