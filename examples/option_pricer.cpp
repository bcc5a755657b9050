// Prices options by Monte Carlo. The random numbers are made inside the kernels that use them, so
// the 64 million steps of the paths never take up memory.
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numbers>

#include <sinter/sinter.hpp>

namespace sn = sinter;

namespace {

constexpr int paths = 1'000'000, dates = 64;
constexpr double spot = 100, strike = 105, rate = 0.03, volatility = 0.2, years = 1;
constexpr double drift = rate - volatility * volatility / 2;

struct Estimate {
  double price;
  double standard_error;
};

// The price of a call on `underlying`, which has an element for each path.
Estimate call_on(const sn::Array& underlying) {
  const sn::Array payoff = std::exp(-rate * years) * maximum(underlying - strike, 0);
  const sn::Array price = mean(payoff), error = stddev(payoff, {.ddof = 1}) / std::sqrt(paths);
  sn::eval(price, error);
  return {price.item<double>(), error.item<double>()};
}

// The same in closed form, where the logarithm of `underlying / spot` is normal.
double call_on_lognormal(double mean, double variance) {
  const auto cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double deviation = std::sqrt(variance), d = (std::log(spot / strike) + mean) / deviation;
  const double forward = spot * std::exp(mean + variance / 2);
  return std::exp(-rate * years) * (forward * cdf(d + deviation) - strike * cdf(d));
}

void print(const char* option, Estimate estimate) {
  std::cout << option << estimate.price << " +- " << estimate.standard_error;
}

bool agrees(const char* option, Estimate estimate, double exact) {
  print(option, estimate);
  std::cout << "  (exactly " << exact << ")\n";
  return std::abs(estimate.price - exact) < 4 * estimate.standard_error;
}

}  // namespace

int main() {
  constexpr double dt = years / dates;
  sn::random::Generator generator(2026);
  const sn::Array returns =
      generator.normal(drift * dt, volatility * std::sqrt(dt), {paths, dates}, sn::float32);
  const sn::Array growth = cumsum(returns, 1);
  const sn::Array final_price = spot * exp(sum(returns, 1));
  const sn::Array geometric_mean = spot * exp(mean(growth, 1));
  const sn::Array arithmetic_mean = spot * mean(exp(growth), 1);
  sn::eval(final_price, geometric_mean, arithmetic_mean);

  std::cout << std::fixed << std::setprecision(4) << paths << " paths on "
            << to_string(returns.device()) << '\n';
  const double variance = volatility * volatility * years, later = (dates + 1.0) / (2 * dates);
  const bool european = agrees("European call:         ", call_on(final_price),
                               call_on_lognormal(drift * years, variance));
  const bool geometric = agrees(
      "geometric Asian call:  ", call_on(geometric_mean),
      call_on_lognormal(drift * years * later, variance * later * (2 * dates + 1) / (3 * dates)));
  print("arithmetic Asian call: ", call_on(arithmetic_mean));
  std::cout << "\npeak memory: " << (sn::stats().peak_bytes >> 20) << " MiB\n";
  return european && geometric ? 0 : 1;
}
