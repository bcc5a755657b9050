// Looking at graphs and plans. Nothing here runs or changes an array.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/eval.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Returns `a`, whose value now has a name in pictures and reports. Its copies share the name.
Array named(const Array& a, std::string_view name);

/// The graph behind the arrays as it was written, in Graphviz's DOT language.
std::string to_dot(const std::vector<Array>& arrays);

/// A kind of device to plan for, which this machine need not have.
class Target {
 public:
  /// The host's processors.
  static Target cpu() { return Target(0); }
  /// A GPU of the given architecture: 90 means sm_90.
  static Target cuda(int architecture);

  /// Whether this is a GPU.
  bool is_cuda() const { return architecture_ != 0; }
  /// The GPU's architecture; 0 for the CPU.
  int architecture() const { return architecture_; }

 private:
  explicit Target(int architecture) : architecture_(architecture) {}
  int architecture_;
};

/// What runs a step.
enum class StepKind : std::uint8_t {
  kernel,      ///< Generated code.
  gemm,        ///< cuBLAS, or OpenBLAS on the CPU.
  dnn,         ///< cuDNN.
  sort,        ///< A sort, which may take several launches.
  loop,        ///< All the steps of `iterate` or `iterate_while`.
  fft,         ///< A Fourier transform.
  solver,      ///< A factorisation, or a solve with one.
  sparse,      ///< A product with a sparse matrix.
  collective,  ///< NCCL, or MPI on the CPU.
};

/// Writes the kind's name.
std::ostream& operator<<(std::ostream& out, StepKind kind);

/// One step of a plan.
struct Step {
  StepKind kind = StepKind::kernel;
  std::string name;
  std::int64_t bytes_read = 0;     ///< Counting each element once, however often it is used.
  std::int64_t bytes_written = 0;  ///< Workspaces are not counted.
  std::string source;              ///< Complete CUDA C++ for a kernel on a GPU; otherwise empty.
};

/// What `eval` would do.
class Plan {
 public:
  /// The steps in order.
  const std::vector<Step>& steps() const& { return steps_; }
  std::vector<Step> steps() && { return std::move(steps_); }

  /// A report of each step, and of why each intermediate value goes through memory.
  std::string explain() const { return explanation_; }

  /// The fused graph in Graphviz's DOT language, with a cluster for each kernel.
  std::string dot() const { return dot_; }

 private:
  friend Plan plan(const std::vector<Array>& arrays, const Options& options,
                   std::optional<Target> target);

  std::vector<Step> steps_;
  std::string explanation_;
  std::string dot_;
};

/// Plans the evaluation of the arrays, for their own device unless `target` is given.
Plan plan(const std::vector<Array>& arrays, const Options& options = {},
          std::optional<Target> target = {});

/// The graph at one stage of planning.
struct Picture {
  std::string stage;  ///< "written", the name of the pass that has just run, or "plan".
  std::string dot;
};

/// The graph as written, after each pass, and as the fused plan. The arguments are those of `plan`.
std::vector<Picture> pictures(const std::vector<Array>& arrays, const Options& options = {},
                              std::optional<Target> target = {});

/// Writes a picture in the format that `path` ends in: `.dot` or `.gv`, or, where Graphviz is
/// installed, `.svg`, `.png` or `.pdf`. If that fails, what was there stays whole.
void save_picture(const std::filesystem::path& path, std::string_view dot);

}  // namespace sinter
#pragma GCC visibility pop
