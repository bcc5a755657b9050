#include "sweep_case.hpp"

#include <algorithm>
#include <cmath>

#include <sinter/eval.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/nn.hpp>
#include <sinter/reduction.hpp>

#include "check.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using std::int64_t;

// Long enough that the launch and the wait at its ends weigh under one part in a hundred.
constexpr double batch_seconds = 0.003;

sn::Array result_of(const SweepCase& c, const sn::Array& x) {
  return c.operation == Operation::sum ? sum(x, c.axis) : sn::nn::softmax(x, c.axis);
}

Reference reference_of(const SweepCase& c, const Input& x) {
  const auto element = [=](int64_t line, int64_t k) {
    return x[c.axis == 0 ? k * c.lines + line : line * c.length + k];
  };
  if (c.operation == Operation::sum) {
    return
        [=](int64_t line) { return sum_of(c.length, [&](int64_t k) { return element(line, k); }); };
  }
  auto total = remembered([=](int64_t line) {
    return sum_of(c.length, [&](int64_t k) { return std::exp(element(line, k)); });
  });
  return [=](int64_t i) mutable {
    return std::exp(x[i]) / total(c.axis == 0 ? i % c.lines : i / c.length);
  };
}

Tolerance tolerance_of(const SweepCase& c) {
  const double accumulation = c.dtype == sn::float64 ? 1e-12 : 1e-5;
  const bool half = c.dtype == sn::float16;
  const double relative = accumulation + (half ? 0x1p-11 : 0);
  // The terms of a sum cancel, and a long softmax in float16 is subnormal.
  if (c.operation == Operation::sum)
    return {relative, accumulation * std::sqrt(static_cast<double>(c.length))};
  return {relative, half ? 0x1p-25 : 0};
}

}  // namespace

std::string to_string(Operation operation) {
  return operation == Operation::sum ? "sum" : "softmax";
}

double bytes_moved(const SweepCase& sweep_case, int reads) {
  const int64_t input = sweep_case.length * sweep_case.lines;
  const int64_t output = sweep_case.operation == Operation::sum ? sweep_case.lines : input;
  return static_cast<double>((reads * input + output) * itemsize(sweep_case.dtype));
}

bool needs_two_reads(const SweepCase& sweep_case) {
  constexpr int64_t segment_bytes = 64;
  constexpr int64_t cluster_register_bytes = 1 << 20;
  const int64_t stored = itemsize(sweep_case.dtype);
  const int64_t held_together =
      sweep_case.axis == 0 ? std::min(segment_bytes / stored, sweep_case.lines) : 1;
  const int64_t held_bytes = sweep_case.length * std::max<int64_t>(stored, 4) * held_together;
  return sweep_case.operation == Operation::softmax && held_bytes > cluster_register_bytes;
}

double check_and_time(const SweepCase& sweep_case, const Input& pool) {
  const int64_t length = sweep_case.length, lines = sweep_case.lines;
  const sn::Shape shape =
      sweep_case.axis == 0 ? sn::Shape{length, lines} : sn::Shape{lines, length};
  const sn::Array x = reshape(pool.array()(sn::Slice{0, length * lines}), shape);
  sn::eval(x);
  {
    // Evaluated whole, or only the sampled parts would be computed.
    const sn::Array result = result_of(sweep_case, x);
    sn::eval(result);
    const Sample sample{.runs = std::clamp<int64_t>((1 << 20) / length, 4, 32), .run_length = 4};
    check(result, reference_of(sweep_case, pool), tolerance_of(sweep_case), sample);
  }
  return median_seconds([&] { sn::eval(result_of(sweep_case, x)); }, sn::synchronize,
                        batch_seconds);
}

}  // namespace bench
