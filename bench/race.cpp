// Times the rows of programs/ for race.py, as programs/worker.py does their twins. It names its
// device, then answers each name, from its arguments or else its input, with a line of JSON.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <sinter/sinter.hpp>

#include "programs/rows.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench::programs {
namespace {

constexpr std::size_t most_runs = 5;
constexpr double enough_seconds = 1.5;

Size size_named(const std::string& name) {
  if (name == "full") return Size::full;
  if (name == "medium") return Size::medium;
  if (name == "small") return Size::small;
  throw std::invalid_argument("usage: sinter_race full|medium|small [NAME ...]");
}

const Row& row_named(const std::string& name) {
  const auto row = std::ranges::find(rows(), name, &Row::name);
  if (row == rows().end()) throw std::invalid_argument("no row is named " + name);
  return *row;
}

nlohmann::json measure(const Row& row, const Scale& scale) {
  const Arrays inputs = row.inputs(scale.n);
  sn::eval(inputs);
  sn::synchronize();
  const std::int64_t input_bytes = sn::stats().bytes_in_use;

  Arrays results;
  const auto seconds_for_calls = [&](int calls) {
    results.clear();
    sn::reset_stats();
    return seconds_for([&] {
      for (int i = 0; i < calls; ++i) {
        results.clear();
        results = row.run(inputs, scale);
        sn::eval(results);
      }
      sn::synchronize();
    });
  };
  const double first = seconds_for_calls(1);
  const std::int64_t kernels = sn::stats().compilations + sn::stats().disk_hits;

  const bool is_one_call =
      row.group == Group::one_liners || row.group == Group::solvers || row.group == Group::sparse;
  const int calls = is_one_call ? scale.steps : 1;
  std::vector<double> times;
  for (double spent = 0; times.size() < most_runs && spent < enough_seconds; spent += times.back())
    times.push_back(seconds_for_calls(calls));
  std::ranges::sort(times);
  const sn::Stats warm = sn::stats();

  std::vector<double> checksums;
  for (const sn::Array& result : results) checksums.push_back(checksum(result));
  return {{"row", row.name},
          {"ms", 1e3 * times[(times.size() - 1) / 2] / calls},
          {"first_ms", 1e3 * first},
          {"launches", warm.launches / calls},
          {"plans", warm.plan_misses},
          {"kernels", kernels},
          {"peak_mb", static_cast<double>(warm.peak_bytes - input_bytes) / 1e6},
          {"checksums", checksums}};
}

// Returns whether the row ran.
bool answer(const std::string& name, Size size) {
  nlohmann::json facts;
  try {
    const Row& row = row_named(name);
    facts = measure(row, row.scale(size));
  } catch (const std::exception& error) {
    facts = {{"row", name}, {"error", error.what()}};
  }
  std::cout << facts << '\n' << std::flush;
  return !facts.contains("error");
}

}  // namespace
}  // namespace bench::programs

int main(int argc, char** argv) try {
  using namespace bench::programs;
  const Size size = size_named(argc > 1 ? argv[1] : "");
  std::cout << "Sinter on " << sn::device_name(sn::default_device()) << '\n' << std::flush;
  bool all_ran = true;
  for (int i = 2; i < argc; ++i) all_ran &= answer(argv[i], size);
  for (std::string name; argc == 2 && std::cin >> name;) all_ran &= answer(name, size);
  return all_ran ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
