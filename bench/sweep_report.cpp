#include "sweep_report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <ranges>
#include <set>
#include <sstream>
#include <vector>

namespace bench {
namespace {

constexpr int column_width = 10;
constexpr int slow_percent = 70;
constexpr int worst_cases_shown = 15;

// Rounded down, so that what prints as the threshold is not counted as under it.
int percent(const Outcome& outcome, double copy_rate, int reads) {
  return static_cast<int>(100 * bytes_moved(outcome.sweep_case, reads) / outcome.seconds /
                          copy_rate);
}

std::string shares(const Outcome& outcome, double copy_rate) {
  if (!outcome.failure.empty()) return "FAILED";
  std::string text = std::to_string(percent(outcome, copy_rate, 1));
  if (needs_two_reads(outcome.sweep_case))
    text += "/" + std::to_string(percent(outcome, copy_rate, 2));
  return text;
}

std::string describe(const SweepCase& c) {
  std::ostringstream text;
  text << to_string(c.operation) << ' ' << c.dtype << " axis " << c.axis << " length " << c.length
       << " lines " << c.lines;
  return text.str();
}

}  // namespace

void print_table(std::span<const Outcome> outcomes, double copy_rate) {
  if (outcomes.empty()) return;
  std::set<sinter::DType> dtypes;
  std::map<std::int64_t, std::map<sinter::DType, std::string>> cells;
  for (const Outcome& outcome : outcomes) {
    dtypes.insert(outcome.sweep_case.dtype);
    cells[outcome.sweep_case.length][outcome.sweep_case.dtype] = shares(outcome, copy_rate);
  }
  const SweepCase& first = outcomes.front().sweep_case;
  std::cout << '\n' << to_string(first.operation) << " over axis " << first.axis << '\n';
  std::cout << std::setw(column_width) << "length";
  for (const sinter::DType dtype : dtypes) std::cout << std::setw(column_width) << to_string(dtype);
  for (auto& [length, row] : cells) {
    std::cout << '\n' << std::setw(column_width) << length;
    for (const sinter::DType dtype : dtypes) std::cout << std::setw(column_width) << row[dtype];
  }
  std::cout << '\n' << std::flush;
}

void print_summary(std::span<const Outcome> outcomes, double copy_rate) {
  std::cout << '\n';
  std::vector<Outcome> timed;
  for (const Outcome& outcome : outcomes) {
    if (outcome.failure.empty()) {
      timed.push_back(outcome);
    } else {
      std::cout << "FAILED " << describe(outcome.sweep_case) << ": " << outcome.failure << '\n';
    }
  }
  const auto of_one_read = [=](const Outcome& outcome) { return percent(outcome, copy_rate, 1); };
  const auto of_needed_reads = [=](const Outcome& outcome) {
    return percent(outcome, copy_rate, needs_two_reads(outcome.sweep_case) ? 2 : 1);
  };
  std::ranges::stable_sort(timed, {}, of_needed_reads);
  std::cout << "The worst, counting two reads where they are needed:\n";
  for (const Outcome& outcome : timed | std::views::take(worst_cases_shown)) {
    std::cout << std::setw(column_width) << shares(outcome, copy_rate) << std::setw(column_width)
              << std::lround(outcome.seconds * 1e6) << " us  " << describe(outcome.sweep_case)
              << '\n';
  }
  const auto is_slow = [](int share) { return share < slow_percent; };
  std::cout << std::ranges::count_if(timed, is_slow, of_needed_reads) << " of " << timed.size()
            << " cases are under " << slow_percent << "% ("
            << std::ranges::count_if(timed, is_slow, of_one_read)
            << " if every case counts one read), and " << outcomes.size() - timed.size()
            << " failed.\n";
}

}  // namespace bench
