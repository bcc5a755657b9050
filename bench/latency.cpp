// Times what the host spends around small kernels: steps of a loop, and new shapes.
#include <cstdio>
#include <fstream>
#include <iostream>

#include <unistd.h>

#include <sinter/sinter.hpp>

#include "check.hpp"
#include "hardware.hpp"
#include "input.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using namespace sn::indexing;
using sn::Array;
using std::int64_t;

constexpr int64_t side = 256;

double resident_mebibytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGE_SIZE)) / (1 << 20);
}

// A bare launch is measured beside each, since the host's speed drifts.
template <class Step>
void time_step(const char* name, const Step& step) {
  for (int warming = 0; warming < 100; ++warming) step();
  sn::reset_stats();
  const double seconds = median_seconds(step, sn::synchronize, 0.02);
  const sn::Stats counts = sn::stats();
  const auto each = [&](int64_t count) {
    return static_cast<double>(count) / static_cast<double>(counts.plan_hits + counts.plan_misses);
  };
  std::printf("%-14s %8.2f us  %5.1f launches  %4.2f plans made", name, seconds * 1e6,
              each(counts.launches), each(counts.plan_misses));
  if (const auto bare = bare_launch_seconds(sn::default_device())) {
    std::printf("  %5.2f bare launches of %.2f us", seconds / *bare, *bare * 1e6);
  }
  std::puts("");
}

void heat_step(Array& u) {
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  u.at(in, in) = 0.25 * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi));
  sn::eval(u);
}

Array hot_plate() {
  Array u = sn::zeros({side, side});
  u.at(0, _) = 100;
  sn::eval(u);
  return u;
}

sn::Arrays heated(sn::Arrays state) {
  heat_step(state[0]);
  return state;
}

// Adam, on sets of parameters, gradients and two moments.
sn::Arrays optimiser_step(const sn::Arrays& state) {
  sn::Arrays next;
  for (auto set = state.begin(); set != state.end(); set += 4) {
    const Array first = 0.9 * set[2] + 0.1 * set[1];
    const Array second = 0.999 * set[3] + 0.001 * set[1] * set[1];
    next.insert(next.end(), {set[0] - 1e-3 * (first / 0.1) / (sqrt(second / 0.001) + 1e-8), set[1],
                             first, second});
  }
  return next;
}

void time_recorded_steps() {
  InputSource source(1);
  sn::Arrays sets;
  for (int64_t array = 0; array < 256; ++array)
    sets.push_back(source.uniform({4096 * (1 + array / 4 % 4)}).array());
  time_step("optimiser", [&] { sn::eval(sets = optimiser_step(sets)); });
  const sn::Compiled compiled = sn::compile(optimiser_step);
  time_step("  compiled", [&] { sn::eval(sets = compiled(sets)); });

  const Array weights = source.uniform({128, 128}).array() / 64;
  const auto layers = [&](sn::Arrays x) {
    for (int layer = 0; layer < 8; ++layer) x[0] = tanh(matmul(x[0], weights));
    return x;
  };
  sn::Arrays x{source.uniform({128, 128}).array()};
  time_step("eight layers", [&] { sn::eval(x = layers(x)); });
  const sn::Compiled network = sn::compile(layers);
  time_step("  compiled", [&] { sn::eval(x = network(x)); });

  static constexpr int64_t steps = 2000;
  const auto time_loop = [](const char* name, const auto& loop) {
    const Array u = hot_plate();
    const double seconds = median_seconds([&] { sn::eval(loop(u)); }, sn::synchronize, 0.02);
    std::printf("%-14s %8.2f us a step\n", name, seconds * 1e6 / steps);
  };
  time_loop("heat, iterate", [](const Array& u) { return sn::iterate(steps, {u}, heated); });
  // A flip keeps the steps from fusing.
  time_loop("  not fused", [](const Array& u) {
    return sn::iterate(steps, {u}, [](const sn::Arrays& s) { return heated({flip(s[0], 0)}); });
  });
  time_loop("  while", [](const Array& u) {
    return sn::iterate_while(
        {u, sn::zeros({})}, [](const sn::Arrays& s) { return s[1] < steps; },
        [](const sn::Arrays& s) -> sn::Arrays { return {heated(s)[0], s[1] + 1}; });
  });
}

void time_steps() {
  InputSource source(1);
  const Array a = source.uniform({1024}).array(), b = source.uniform({1024}).array();
  const Array c = source.uniform({1024}).array();
  const auto chain = [](const Array& x, const Array& y, const Array& z) {
    return tanh(x * y + z) * exp(-x) + sqrt(abs(y - z)) * 0.5;
  };
  time_step("tiny", [&] { sn::eval(chain(a, b, c)); });
  time_step("tiny, waited", [&] {
    sn::eval(chain(a, b, c));
    sn::synchronize();
  });
  time_step("tiny, unfused", [&] { sn::eval(chain(a, b, c), {.fuse = false}); });

  Array u = hot_plate();
  time_step("heat", [&] { heat_step(u); });

  Array rows = source.uniform({1000, 1024}).array();
  int64_t row = 0;
  time_step("row sweep", [&] {
    row = row % 999 + 1;
    rows.at(row) = rows(row - 1) * (1.0 / static_cast<double>(row)) + a;
    sn::eval(rows);
  });

  // Twenty nodes.
  const Array line = source.uniform({32000}).array();
  int64_t length = 0;
  const auto sum_over_longer = [&](bool rolls) {
    length = length % 20000 + 1;
    const auto from = [&](int64_t start) { return line(Slice{start, start + 1000 + length}); };
    const Array x = from(0), y = from(4), z = from(8);
    sn::eval(sum(chain(x, y, z) + x * y * y + (rolls ? roll(z, 1, 0) : z)));
  };
  time_step("new length", [&] { sum_over_longer(false); });
  // A length that is rolled cannot vary. Each comes round only after its plan has been forgotten.
  time_step("new plan", [&] { sum_over_longer(true); });
}

template <class TakeSteps>
void watch_memory(const char* how, int64_t steps, const TakeSteps& take_steps) {
  Array u = hot_plate();
  for (int64_t done = 0; done < steps;) {
    const int64_t count = done == 0 ? steps / 100 : steps / 100 * 33;
    take_steps(u, count);
    done += count;
    sn::synchronize();
    std::printf("after %7ld heat steps %s: %.2f MiB resident, %ld bytes in use, %ld reserved\n",
                done, how, resident_mebibytes(), sn::memory_usage().in_use,
                sn::memory_usage().reserved);
  }
  // By symmetry, the settled centre has a quarter of the one hot side's temperature.
  const Slice middle{side / 2 - 1, side / 2 + 1};
  if (steps >= 1000000)
    check(mean(u(middle, middle)), [](int64_t) { return 25.0; }, {.absolute = 1e-6});
}

}  // namespace
}  // namespace bench

int main() try {
  std::cout << sn::device_name(sn::default_device()) << '\n';
  const std::int64_t steps = sn::default_device().is_cuda() ? 1000000 : 10000;
  bench::watch_memory("by eval", steps, [](sn::Array& u, std::int64_t count) {
    for (std::int64_t step = 0; step < count; ++step) bench::heat_step(u);
  });
  bench::watch_memory("in iterate", steps, [](sn::Array& u, std::int64_t count) {
    sn::eval(u = sn::iterate(count, {u}, bench::heated)[0]);
  });
  bench::time_steps();
  bench::time_recorded_steps();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
