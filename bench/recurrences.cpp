// Times linear_scan and solve_tridiagonal on lines of several shapes, having checked the results.
// A rate counts each operand and the result once.
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <sinter/sinter.hpp>

#include "hardware.hpp"
#include "input.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using sn::Array;
using std::int64_t;

struct Case {
  sn::Shape shape;
  int64_t axis;
};

// Of each line but for its two ends: the elements, or their neighbours.
Array inner(const Array& a, int64_t axis, int64_t shift = 0) {
  return moveaxis(a, axis, 0)(sn::Slice(1 + shift, a.shape(axis) - 1 + shift));
}

void require_small(const Array& residual, const Array& result) {
  const auto relative = (max(abs(residual)) / max(abs(result))).item<double>();
  if (!(relative < 100 * sn::finfo(result.dtype()).eps))
    throw std::runtime_error("a residual is " + std::to_string(relative) + " of the result");
}

template <class Build>
double bytes_a_second(int arrays, const Array& b, const Build& build) {
  const double seconds = median_seconds([&] { sn::eval(build()); }, sn::synchronize, 0.005);
  return static_cast<double>(arrays * b.size() * itemsize(b.dtype())) / seconds;
}

double scan_rate(const Array& a, const Array& b, int64_t axis) {
  const Array y = linear_scan(a, b, axis);
  const Array factors = a.ndim() == 0 ? a : inner(a, axis);
  require_small(factors * inner(y, axis, -1) + inner(b, axis) - inner(y, axis), y);
  return bytes_a_second(a.ndim() == 0 ? 2 : 3, b, [&] { return linear_scan(a, b, axis); });
}

double solve_rate(const Array& lower, const Array& diagonal, const Array& upper, const Array& b,
                  int64_t axis) {
  const auto solve = [&] { return sn::linalg::solve_tridiagonal(lower, diagonal, upper, b, axis); };
  const Array x = solve();
  sn::eval(x);
  require_small(inner(lower, axis) * inner(x, axis, -1) + inner(diagonal, axis) * inner(x, axis) +
                    inner(upper, axis) * inner(x, axis, 1) - inner(b, axis),
                x);
  return bytes_a_second(5, b, solve);
}

void time_case(const Case& lines, sn::DType dtype, double copy) {
  const auto& [shape, axis] = lines;
  InputSource source(1);
  const auto uniform = [&](double low, double width) {
    return source.uniform(lines.shape, dtype, {low, width}).array();
  };
  const Array lower = uniform(-1, 2), upper = uniform(-1, 2), b = uniform(-1, 2);
  std::vector rates{scan_rate(uniform(0.5, 0.5), b, axis),
                    scan_rate(sn::full({}, 0.75, dtype), b, axis),
                    solve_rate(lower, uniform(2, 1), upper, b, axis)};
  // One thread has a whole line then, which would take seconds.
  if (shape[static_cast<std::size_t>(axis)] <= 4096)
    rates.push_back(solve_rate(lower, uniform(0.5, 1), upper, b, axis));
  std::printf("%-20s %4ld %8s", to_string(shape).c_str(), axis,
              std::string(to_string(dtype)).c_str());
  for (const double rate : rates) std::printf(" %7.1f (%3.0f%%)", rate / 1e9, 100 * rate / copy);
  std::printf("\n");
}

}  // namespace
}  // namespace bench

int main() try {
  const sn::Device device = sn::default_device();
  const double copy = bench::copy_rate(device);
  const std::int64_t side = device.is_cuda() ? 512 : 128, n = side * side * 128;
  std::printf("GB/s on %s, which copies at %.0f\n", sn::device_name(device).c_str(), copy / 1e9);
  std::printf("%-20s %4s %8s %14s %14s %14s %14s\n", "shape", "axis", "dtype", "scan", "with one a",
              "tridiagonal", "with pivoting");
  const std::vector<bench::Case> cases{{{side, side, 80}, 2},
                                       {{side, side, 80}, 1},
                                       {{side, side, 80}, 0},
                                       {{80, side, side}, 0},
                                       {{n / 8, 8}, 1},
                                       {{n / 4096, 4096}, 1},
                                       {{4096, n / 4096}, 0},
                                       {{16, n / 16}, 1},
                                       {{n / 32, 32}, 0},
                                       {{n / 4, 3}, 0},
                                       {{n}, 0}};
  for (const sn::DType dtype : {sn::float32, sn::float64}) {
    for (const bench::Case& lines : cases) bench::time_case(lines, dtype, copy);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
