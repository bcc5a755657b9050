// Runs two jobs on the best device present, fused and unfused, and shows what the compiler did.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iomanip>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <sinter/sinter.hpp>

#include "graphviz.hpp"

namespace fs = std::filesystem;
namespace sn = sinter;

namespace {

constexpr const char* usage = R"(usage: sinter_demo [--out FOLDER] [INPUT.npy [WEIGHTS.npy]]

Runs a network's forward pass and an elementwise pipeline, fused and unfused.

  INPUT.npy      a matrix of samples by features (default: random, 32768 by 128)
  WEIGHTS.npy    a matrix of features by classes (default: random, 256 classes)
  --out FOLDER   where the pictures of the graphs go (default: sinter-demo)

Both are computed in float32. SINTER_DEVICE=cpu|cuda|cuda:N chooses the device.
)";

sn::Array forward_pass(const sn::Array& x, const sn::Array& weights, const sn::Array& gamma,
                       const sn::Array& beta) {
  const sn::Array hidden = sn::nn::batch_norm(matmul(x, weights), gamma, beta).y;
  return sn::nn::softmax(sn::nn::relu(hidden));
}

// A leaky rectifier, a soft limiter and a smoothstep.
sn::Array pipeline(const sn::Array& x) {
  const sn::Array leaky = where(x > 0, x, 0.1 * x);
  const sn::Array t = clip(0.5 + leaky / (1 + abs(leaky)), 0, 1);
  return t * t * (3 - 2 * t);
}

// Builds a new graph on each call, since an array that has been evaluated stays so.
using Job = std::function<sn::Array()>;

struct Run {
  sn::Array result;
  double milliseconds = 0;
};

Run measure(const char* label, const Job& job, const sn::Options& options) {
  const auto run_once = [&] {
    const auto start = std::chrono::steady_clock::now();
    const sn::Array result = job();
    sn::eval(result, options);
    sn::synchronize();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    return Run{result, time.count()};
  };
  const sn::Array result = run_once().result;  // The first run compiles, so it is not timed.
  std::vector<double> times(9);
  for (double& time : times) time = run_once().milliseconds;
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  std::cout << label << median << " ms, steps: " << sn::plan({job()}, options).steps().size()
            << '\n';
  return {result, median};
}

// Infinite where only one of the two is NaN.
double largest_difference(const sn::Array& a, const sn::Array& b) {
  const sn::Array same = a == b || (isnan(a) && isnan(b));
  const auto difference = max(where(same, 0, abs(a - b))).item<double>();
  return std::isnan(difference) ? HUGE_VAL : difference;
}

// Returns whether the fused and unfused results agree within `tolerance`.
bool show(const std::string& name, const Job& job, double tolerance, const fs::path& folder) {
  const sn::Plan plan = sn::plan({job()});
  std::cout << "\n== " << name << " ==\n\n" << plan.explain() << '\n';

  const Run fused = measure("fused:    ", job, {});
  const Run unfused = measure("unfused:  ", job, {.fuse = false});
  const double difference = largest_difference(fused.result, unfused.result);
  const bool agree = difference <= tolerance;
  std::cout << "speed-up: " << unfused.milliseconds / fused.milliseconds << "x\n"
            << "results:  " << (agree ? "agree" : "DISAGREE") << ", differing by at most "
            << difference << '\n';
  if (std::ranges::count(plan.steps(), sn::StepKind::dnn, &sn::Step::kind) > 0) {
    measure("with batch-norm fused too, instead of cuDNN's: ", job, {.decompose_batch_norm = true});
  }

  const fs::path graph = write_picture(folder / (name + "-graph"), sn::to_dot({job()}));
  const fs::path kernels = write_picture(folder / (name + "-plan"), plan.dot());
  std::cout << "graph:    " << graph.string() << "\nplan:     " << kernels.string() << '\n';
  if (graph.extension() != ".svg") std::cout << "(With Graphviz's dot, these are drawn as SVG.)\n";
  return agree;
}

sn::Array random_matrix(std::int64_t rows, std::int64_t columns, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(static_cast<std::size_t>(rows * columns));
  for (float& value : values) value = normal(engine);
  return sn::from_host(values, {rows, columns});
}

sn::Array load_matrix(const std::string& path) {
  const sn::Array a = sn::load_npy(path);
  if (a.ndim() != 2 || a.size() == 0)
    throw sn::ShapeError(path + " has shape " + to_string(a.shape()) + ", not a nonempty matrix");
  if (a.dtype() == sn::complex64 || a.dtype() == sn::complex128)
    throw sn::DTypeError(path + " holds complex numbers, and the demo needs real ones");
  return a.astype(sn::float32);
}

bool run_demo(const std::vector<std::string>& files, const fs::path& folder) {
  const sn::Array x = files.empty() ? random_matrix(32768, 128, 1) : load_matrix(files[0]);
  const sn::Array weights =
      files.size() < 2 ? random_matrix(x.shape(1), 256, 2) : load_matrix(files[1]);
  if (weights.shape(0) != x.shape(1)) {
    throw sn::ShapeError("the weights have shape " + to_string(weights.shape()) +
                         ", but need a row for each column of the input, " + to_string(x.shape()));
  }
  const sn::Array gamma = sn::linspace(0.5, 1.5, weights.shape(1), sn::float32);
  const sn::Array beta = sn::linspace(-0.1, 0.1, weights.shape(1), sn::float32);
  sn::eval(x, weights, gamma, beta);
  create_directories(folder);

  std::cout << std::setprecision(3) << "device:   " << x.device() << ", " << device_name(x.device())
            << "\ninput:    " << x.shape() << "\nweights:  " << weights.shape() << '\n';
  // Fusion may reorder the network's sums, but it never changes an elementwise result.
  const bool network_agrees =
      show("network", [&] { return forward_pass(x, weights, gamma, beta); }, 1e-4, folder);
  const bool pipeline_agrees = show("pipeline", [&] { return pipeline(x); }, 0, folder);
  return network_agrees && pipeline_agrees;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> files;
  fs::path folder = "sinter-demo";
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--help" || word == "-h") {
      std::cout << usage;
      return 0;
    }
    if (word == "--out" && i + 1 < argc) {
      folder = argv[++i];
    } else if (!word.starts_with('-') && files.size() < 2) {
      files.push_back(word);
    } else {
      std::cerr << "sinter_demo: cannot use the argument " << word << "\n\n" << usage;
      return 2;
    }
  }
  return run_demo(files, folder) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "sinter_demo: " << error.what() << '\n';
  return 1;
}
