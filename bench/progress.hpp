// Tells the user on stderr which benchmark is running, as in "workload 3 of 24: adam, fused".
#pragma once

#include <regex>
#include <string>
#include <vector>

namespace bench {

/// In a log each benchmark gets a line. On a terminal the line goes before the results come.
class Progress {
 public:
  /// Keeps its line on the terminal for as long as it lives.
  class Step {
   public:
    explicit Step(const std::string& line);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();
  };

  /// Counts only what `filter`, the value of `--benchmark_filter`, selects.
  explicit Progress(const std::string& filter);

  /// Adds a benchmark, such as "adam/fused", to those that may run.
  void expect(const std::string& name);

  /// Announces a run of a benchmark, of which there may be many in a row.
  [[nodiscard]] Step begin(const std::string& name);

 private:
  bool excludes_;
  std::regex pattern_;
  std::vector<std::string> workloads_;
  std::string latest_;
};

}  // namespace bench
