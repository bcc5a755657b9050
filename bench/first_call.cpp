// usage: sinter_first_call WORKLOAD...
// Prints each workload's name and the seconds that its first call takes, compiling included.
#include <algorithm>
#include <iostream>

#include "timing.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> names(argv + 1, argv + argc);
  for (const bench::Workload& workload : bench::workloads()) {
    if (std::ranges::count(names, workload.name) == 0) continue;
    bench::InputSource source(1);
    const bench::Problem problem = workload.set_up(source);
    sinter::synchronize();
    bench::Arrays results;
    const double seconds = bench::seconds_for([&] {
      results = problem.build(problem.inputs);
      sinter::eval(results, workload.options);
      sinter::synchronize();
    });
    for (std::size_t i = 0; i < results.size(); ++i)
      check(results[i], problem.references.at(i), problem.tolerance);
    std::cout << workload.name << ' ' << seconds << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
