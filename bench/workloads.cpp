#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bench {
namespace {

using sinter::Array;

// The elementwise formulas are templates, so that the reference is the same text on doubles.
using std::abs, std::erf, std::exp, std::log, std::sqrt, std::tanh;

const auto chain = []<class T>(const std::vector<T>& in) -> std::vector<T> {
  const T &a = in[0], &b = in[1], &c = in[2];
  return {tanh(a * b + c) * exp(-a) + sqrt(abs(b - c)) * 0.5};
};

const auto black_scholes = []<class T>(const std::vector<T>& in) -> std::vector<T> {
  const T &spot = in[0], &strike = in[1], &years = in[2];
  constexpr double rate = 0.02;
  constexpr double volatility = 0.3;
  const auto normal_cdf = [](const T& x) { return 0.5 * (1 + erf(x * (std::numbers::sqrt2 / 2))); };
  const T deviation = volatility * sqrt(years);
  const T d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / deviation;
  const T discounted = strike * exp(-rate * years);
  const T call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - deviation);
  return {call, call - spot + discounted};
};

const auto adam = []<class T>(const std::vector<T>& in) -> std::vector<T> {
  const T &parameters = in[0], &gradient = in[1];
  const T first = 0.9 * in[2] + 0.1 * gradient;
  const T second = 0.999 * in[3] + 0.001 * gradient * gradient;
  return {parameters - 1e-3 * (first / 0.1) / (sqrt(second / 0.001) + 1e-8), first, second};
};

Arrays softmax(const Arrays& in) {
  const Array e = exp(in[0] - max(in[0], -1, {.keepdims = true}));
  return {e / sum(e, -1, {.keepdims = true})};
}

Rows softmax_reference(const Rows& in) {
  std::vector<double> row = in[0];
  double total = 0;
  for (double& value : row) total += value = exp(value);
  for (double& value : row) value /= total;
  return {row};
}

template <class Formula>
Workload elementwise(std::string name, int inputs, Formula formula) {
  const auto reference = [formula](const Rows& in) {
    std::vector<double> point;
    for (const std::vector<double>& input : in) point.push_back(input[0]);
    Rows out;
    for (const double result : formula(point)) out.push_back({result});
    return out;
  };
  return {std::move(name), inputs, {64 << 20}, formula, reference};
}

}  // namespace

std::vector<Workload> workloads() {
  return {elementwise("chain", 3, chain),
          elementwise("black_scholes", 3, black_scholes),
          elementwise("adam", 4, adam),
          {"softmax", 1, {16384, 4096}, softmax, softmax_reference}};
}

}  // namespace bench
