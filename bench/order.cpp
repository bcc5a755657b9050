// Times sorts of lines of every length, what is built on sorting, and random draws.
#include <algorithm>
#include <cstdio>
#include <iostream>

#include <sinter/sinter.hpp>

#include "check.hpp"
#include "input.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using sn::Array;
using std::int64_t;

template <class Build>
double microseconds(const Build& build) {
  return 1e6 * median_seconds([&] { sn::eval(build()); }, sn::synchronize, 0.005);
}

// The last line, against std::sort. Long lines are left to the scoreboard's own check.
void check_sort(const Input& x, int64_t length) {
  if (length > 1 << 20) return;
  std::vector<double> line;
  for (int64_t i = x.array().size() - length; i < x.array().size(); ++i) line.push_back(x[i]);
  std::ranges::sort(line);
  const auto expected = [&](int64_t i) { return line[static_cast<std::size_t>(i)]; };
  const Array sorted = sort(x.array()), order = argsort(x.array());
  check(sorted(-1), expected, {});
  check(x.array()(-1, order(-1)), expected, {});
}

void time_lines(int64_t elements) {
  std::printf("%10s %10s %10s %10s %10s   (us)\n", "length", "sort", "argsort", "top 5", "median");
  InputSource source(1);
  for (const int64_t length :
       {10, 32, 100, 1000, 4096, 50257, 1 << 18, 1 << 20, 1 << 22, 1 << 26}) {
    if (length > elements) continue;
    const Input x = source.uniform({elements / length, length});
    check_sort(x, length);
    std::printf("%10ld %10.0f %10.0f %10.0f %10.0f\n", length,
                microseconds([&] { return sort(x.array()); }),
                microseconds([&] { return argsort(x.array()); }),
                microseconds([&] { return topk(x.array(), 5).values; }),
                microseconds([&] { return median(x.array(), 1); }));
  }
}

void time_others(int64_t n) {
  const auto report = [](const char* name, const auto& build) {
    std::printf("%-28s %10.0f us\n", name, microseconds(build));
  };
  const Array x = InputSource(1).uniform({n}, sn::float32, {.low = 0}).array();
  const Array edges = sn::linspace(0, 1, 1000, sn::float32);
  sn::eval(edges);
  report("searchsorted in 1000", [&] { return searchsorted(edges, x); });
  sn::random::Generator generator(1);
  report("uniform float32", [&] { return generator.uniform({n}, sn::float32); });
  report("normal float32", [&] { return generator.normal({n}, sn::float32); });
  report("normal float64", [&] { return generator.normal({n}); });
  report("integers int64", [&] { return generator.integers(0, 1000, {n}); });
  report("permutation", [&] { return generator.permutation(n); });
}

}  // namespace
}  // namespace bench

int main() try {
  const sn::Device device = sn::default_device();
  const std::int64_t elements = device.is_cuda() ? 1 << 26 : 1 << 22;
  std::cout << elements << " float32 elements on " << sn::device_name(device) << '\n';
  bench::time_lines(elements);
  bench::time_others(elements);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
