// Times one row for models.py. It warms the row up and prints its checksum, its rms and the peak
// bytes of a step beyond those held before it. It then answers each line of its input with a step's
// seconds, host seconds, launches and new plans. So rows can compile together and be timed apart.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include <sinter/sinter.hpp>

#include "models/rows.hpp"
#include "noise.hpp"
#include "timing.hpp"

namespace sn = sinter;
using namespace bench::models;

namespace {

struct Cost {
  double seconds, host_seconds, launches, plans;
};

// Of one among `steps` back-to-back steps that end in one wait.
Cost cost_of(const Row& row, int steps) {
  if (row.prompt) row.prompt();
  sn::synchronize();
  sn::reset_stats();
  const double host = bench::seconds_for([&] {
    for (int i = 0; i < steps; ++i) row.step();
  });
  const double wait = bench::seconds_for(sn::synchronize);
  const sn::Stats counts = sn::stats();
  return {(host + wait) / steps, host / steps, static_cast<double>(counts.launches) / steps,
          static_cast<double>(counts.plan_misses) / steps};
}

// The median of three generations, or of seven batches of about 0.1 s.
Cost median_cost(const Row& row) {
  const int steps = row.prompt
                        ? generated
                        : static_cast<int>(std::clamp(0.1 / cost_of(row, 8).seconds, 3.0, 2000.0));
  std::vector<Cost> costs(row.prompt ? 3 : 7);
  for (Cost& cost : costs) cost = cost_of(row, steps);
  std::ranges::sort(costs, {}, &Cost::seconds);
  return costs[costs.size() / 2];
}

void warm_up(const Row& row) {
  cost_of(row, row.prompt ? generated - 1 : 9);
  sn::reset_stats();
  const std::int64_t held = sn::stats().bytes_in_use;
  const sn::Array result = row.step().astype(sn::float64);
  const std::int64_t peak = sn::stats().peak_bytes - held;
  // A projection on noise, which is of about the size of the rms.
  const double checksum = sum(result * bench::noise(result.shape(), 2000)).item<double>() *
                          std::sqrt(3 / static_cast<double>(result.size()));
  std::cout << checksum << ' ' << rms(result).item<double>() << ' ' << peak << '\n' << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  std::set<std::string> words(argv + 1, argv + argc);
  const Settings settings{
      .spelling = words.erase("--compile") > 0 ? Spelling::compiled : Spelling::plain,
      .dtype = words.erase("--float32") > 0 ? sn::float32 : sn::bfloat16,
      .small = words.erase("--small") > 0};
  if (words.size() != 1) {
    std::cerr << "usage: echo | sinter_models ROW [--compile] [--float32] [--small]\n";
    return 2;
  }
  const Row row = row_named(*words.begin(), settings);
  warm_up(row);
  for (std::string line; std::getline(std::cin, line);) {
    const auto [seconds, host_seconds, launches, plans] = median_cost(row);
    std::cout << seconds << ' ' << host_seconds << ' ' << launches << ' ' << plans << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
