// Runs three jobs on the best device present, fused and unfused, and shows what the compiler did.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <sinter/sinter.hpp>

namespace fs = std::filesystem;
namespace sn = sinter;

namespace {

constexpr const char* usage = R"(usage: sinter_demo [--out FOLDER] [INPUT.npy [WEIGHTS.npy]]

Runs a network's forward pass, an elementwise pipeline and a heat equation, fused and unfused.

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

// Writes DOT and, where Graphviz is installed, SVG.
void draw(const std::string& caption, const fs::path& stem, const std::string& dot) {
  const fs::path source = absolute(stem).string() + ".dot";
  const fs::path drawing = absolute(stem).string() + ".svg";
  sn::save_picture(source, dot);
  try {
    sn::save_picture(drawing, dot);
    std::cout << caption << drawing.string() << '\n';
  } catch (const sn::FileError&) {
    std::cout << caption << source.string() << " (Graphviz would draw it)\n";
  }
}

// Returns whether the fused and unfused results agree within `tolerance`.
bool show(const std::string& name, const sn::Pipeline& job, double tolerance,
          const fs::path& folder) {
  const sn::Plan plan = sn::plan(job());
  std::cout << "\n== " << name << " ==\n\n" << plan.explain() << '\n';
  sn::profile(job());
  if (std::ranges::count(plan.steps(), sn::StepKind::dnn, &sn::Step::kind) > 0) {
    std::cout << "\nWith batch-norm fused too, instead of cuDNN's:\n";
    sn::profile(job(), {.decompose_batch_norm = true});
  }
  std::cout << '\n';
  const bool agree = sn::compare_fusion(job).largest_difference <= tolerance;
  std::cout << "\nresults:  " << (agree ? "agree" : "DISAGREE") << '\n';
  draw("graph:    ", folder / (name + "-graph"), sn::to_dot(job()));
  draw("plan:     ", folder / (name + "-plan"), plan.dot());
  return agree;
}

sn::Arrays heat_step(sn::Arrays state) {
  using namespace sn::indexing;
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  sn::Array& u = state[0];
  u.at(in, in) = 0.25 * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi));
  return state;
}

// Returns whether the three ways to take the steps agree bit for bit.
bool show_steps(const fs::path& folder) {
  const bool is_gpu = sn::default_device().is_cuda();
  const std::int64_t side = is_gpu ? 4096 : 1024, steps = is_gpu ? 200 : 24;
  const sn::Array plate =
      named(sn::random::Generator(3).uniform({side, side}, sn::float32), "plate");
  sn::eval(plate);
  const auto one_by_one = [&](const sn::Options& options) {
    sn::Arrays state{plate};
    for (std::int64_t step = 0; step < steps; ++step) sn::eval(state = heat_step(state), options);
    return state[0];
  };
  const auto iterated = [&] { return sn::iterate(steps, {plate}, heat_step)[0]; };
  const sn::Plan plan = sn::plan({iterated()});
  std::cout << "\n== steps ==\n\n" << plan.explain() << '\n';

  std::printf("%-20s%12s%10s%14s\n", "", "us a step", "launches", "MiB moved");
  const auto measure = [&](const char* name, const auto& run) {
    sn::eval(run());  // This compiles.
    sn::synchronize();
    sn::reset_stats();
    const auto start = std::chrono::steady_clock::now();
    sn::Array result = run();
    sn::eval(result);
    sn::synchronize();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    std::printf("%-20s%12.1f%10ld%14ld\n", name, time.count() / static_cast<double>(steps),
                sn::stats().launches, sn::stats().bytes_moved >> 20);
    return result;
  };
  const sn::Array unfused = measure("unfused", [&] { return one_by_one({.fuse = false}); });
  const sn::Array fused = measure("fused", [&] { return one_by_one({}); });
  const sn::Array across = measure("fused across steps", iterated);
  const bool agree = array_equal(unfused, fused) && array_equal(fused, across);
  std::cout << "\nresults:  " << (agree ? "agree" : "DISAGREE") << '\n';
  draw("plan:     ", folder / "steps-plan", plan.dot());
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
  sn::eval(named(x, "x"), named(weights, "weights"), named(gamma, "gamma"), named(beta, "beta"));
  create_directories(folder);

  std::cout << "device:   " << x.device() << ", " << device_name(x.device())
            << "\ninput:    " << x.shape() << "\nweights:  " << weights.shape() << '\n';
  // Fusion may reorder the network's sums, but it never changes an elementwise result.
  const bool network_agrees =
      show("network", [&] { return forward_pass(x, weights, gamma, beta); }, 1e-4, folder);
  const bool pipeline_agrees = show("pipeline", [&] { return pipeline(x); }, 0, folder);
  const bool steps_agree = show_steps(folder);
  return network_agrees && pipeline_agrees && steps_agree;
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
