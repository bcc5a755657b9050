#include "progress.hpp"

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <utility>

#include <unistd.h>

namespace bench {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

std::string workload_of(const std::string& name) { return name.substr(0, name.find('/')); }

std::string form_of(const std::string& name) { return name.substr(name.find('/') + 1); }

std::regex pattern_of(const std::string& filter) try {
  if (filter.empty() || filter == "all") return std::regex(".");
  return std::regex(filter.substr(filter.starts_with('-') ? 1 : 0), std::regex::extended);
} catch (const std::regex_error& error) {
  throw std::invalid_argument("bad --benchmark_filter \"" + filter + "\": " + error.what());
}

}  // namespace

Progress::Step::Step(const std::string& line) {
  if (on_terminal()) std::cerr << line;
}

Progress::Step::~Step() {
  if (on_terminal()) std::cerr << erase_line;
}

Progress::Progress(const std::string& filter)
    : excludes_(filter.starts_with('-')), pattern_(pattern_of(filter)) {}

void Progress::expect(const std::string& name) {
  // Google Benchmark matches the name with its own suffix.
  const bool selected = std::regex_search(name + "/real_time", pattern_) != excludes_;
  if (selected && std::ranges::count(workloads_, workload_of(name)) == 0)
    workloads_.push_back(workload_of(name));
}

Progress::Step Progress::begin(const std::string& name) {
  const auto number = std::ranges::find(workloads_, workload_of(name)) - workloads_.begin() + 1;
  const std::string line = "workload " + std::to_string(number) + " of " +
                           std::to_string(workloads_.size()) + ": " + workload_of(name) + ", " +
                           form_of(name);
  if (std::exchange(latest_, name) != name && !on_terminal()) std::cerr << line + '\n';
  return Step(line);
}

}  // namespace bench
