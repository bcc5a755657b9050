// Times products beside cuBLAS, and layers on cuDNN beside their decompositions, on a GPU.
#include <algorithm>
#include <cstdio>
#include <iostream>
#include <thread>

#include <sinter/sinter.hpp>

#include "direct_gemm.hpp"
#include "input.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using sn::Array;
using std::int64_t;
using Arrays = std::vector<Array>;

Array uniform(const sn::Shape& shape, sn::DType dtype = sn::float32) {
  static InputSource source(1);
  return source.uniform(shape, dtype).array();
}

template <class Build>
double microseconds(const Build& build, const sn::Options& options = {},
                    double batch_seconds = 0.003) {
  return 1e6 * median_seconds([&] { sn::eval(build(), options); }, sn::synchronize, batch_seconds);
}

// A card that multiplies for long slows down, so the two take turns, each after a rest.
void time_large_products() {
  constexpr int64_t n = 4096;
  constexpr int turns = 3;
  constexpr std::chrono::milliseconds rest(200);
  for (const sn::DType dtype : {sn::bfloat16, sn::float32, sn::float64}) {
    const Array a = uniform({n, n}, dtype);
    const std::vector<std::byte> bytes = a.to_bytes();
    double ours = 0, direct = 0;
    for (int turn = 0; turn < turns; ++turn) {
      std::this_thread::sleep_for(rest);
      ours += microseconds([&] { return matmul(a, a); }, {}, gemm_batch_seconds) / turns;
      std::this_thread::sleep_for(rest);
      direct += 1e6 * direct_gemm_seconds(a.device().index(), dtype, n, bytes) / turns;
    }
    std::printf("matmul of %ld x %ld %s: %.0f us, cuBLAS alone %.0f\n", n, n,
                std::string(to_string(dtype)).c_str(), ours, direct);
  }
}

void time_small_products() {
  for (const sn::DType dtype : {sn::float32, sn::float64}) {
    for (const int64_t n : {3, 4, 8, 13, 16, 17, 32}) {
      const sn::Shape shape{(256 << 20) / itemsize(dtype) / n / n, n, n};
      const Array a = uniform(shape, dtype), b = uniform(shape, dtype);
      std::printf("256 MiB of %ld x %ld %s products: %.0f us\n", n, n,
                  std::string(to_string(dtype)).c_str(),
                  microseconds([&] { return matmul(a, b); }));
    }
  }
}

void time_lists() {
  for (const auto& [count, n] : {std::pair(1000, 8), {100, 64}, {100, 512}}) {
    Arrays as(static_cast<std::size_t>(count));
    for (Array& a : as) a = uniform({n, n});
    const auto singly = [&] {
      Arrays results(as.size());
      std::ranges::transform(as, results.begin(), [](const Array& a) { return matmul(a, a); });
      return results;
    };
    std::printf("a list of %d products of %d x %d: %.0f us, by matmul %.0f\n", count, n, n,
                microseconds([&] { return gemm_batched(as, as, {}); }), microseconds(singly));
  }
}

template <class Build>
void report_layer(const std::string& name, const Build& build) {
  const sn::Options for_cudnn{.fast_math = true}, decomposed{.decompose_batch_norm = true};
  std::printf("%s: decomposed %.0f us", name.c_str(), microseconds(build, decomposed));
  const bool by_cudnn = sn::plan(build(), for_cudnn).steps().back().kind == sn::StepKind::dnn;
  if (by_cudnn) std::printf(", cuDNN %.0f", microseconds(build, for_cudnn));
  std::printf("\n");
}

void time_layers(sn::DType dtype, bool channels_last) {
  const sn::Shape shape = channels_last ? sn::Shape{256, 56, 56, 64} : sn::Shape{256, 64, 56, 56};
  const Array x = uniform(shape, dtype), dy = uniform(shape, dtype), p = uniform({64});
  const sn::nn::BatchNormOptions options{.axis = channels_last ? 3 : 1};
  const std::string of = " of " + std::string(to_string(dtype)) + " " + to_string(shape);
  const auto training = [&] {
    const auto [y, mean, inv_std] = sn::nn::batch_norm(x, p, p, options);
    return Arrays{y, mean, inv_std};
  };
  const auto inference = [&] {
    return Arrays{sn::nn::batch_norm_inference(x, p, p, p, p, options)};
  };
  const auto backward = [&] {
    const auto [dx, dgamma, dbeta] = sn::nn::batch_norm_backward(dy, x, p, p, p, options);
    return Arrays{dx, dgamma, dbeta};
  };
  const sn::nn::PoolOptions windows{.stride = 2, .padding = 1, .channels_last = channels_last};
  const auto pooling = [&] { return Arrays{sn::nn::max_pool(x, 3, windows)}; };
  const Array pooled = uniform(pooling()[0].shape(), dtype);
  const auto unpooling = [&] { return Arrays{sn::nn::max_pool_backward(pooled, x, 3, windows)}; };
  report_layer("batch_norm" + of, training);
  report_layer("batch_norm_inference" + of, inference);
  report_layer("batch_norm_backward" + of, backward);
  report_layer("max_pool" + of, pooling);
  report_layer("max_pool_backward" + of, unpooling);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const std::string part = argc > 1 ? argv[1] : "";
  if (argc > 2 || (!part.empty() && part != "products" && part != "layers")) {
    throw std::runtime_error("usage: sinter_libraries [products | layers]");
  }
  if (!sn::default_device().is_cuda()) throw std::runtime_error("this benchmark needs a GPU");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::cout << sn::device_name(sn::default_device()) << '\n';
  if (part != "layers") {
    bench::time_large_products();
    bench::time_small_products();
    bench::time_lists();
  }
  if (part == "products") return 0;
  for (const sn::DType dtype : {sn::float32, sn::float16}) {
    for (const bool channels_last : {false, true}) bench::time_layers(dtype, channels_last);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
