// Prices options by Monte Carlo, and differentiates a price for its Greeks. The random numbers are
// made inside the kernels that use them, so the 64 million steps of the paths never take up memory.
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

double cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

// The same in closed form, where the logarithm of `underlying / spot` is normal.
double call_on_lognormal(double mean, double variance) {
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

// The derivatives of the European call's price, each beside its closed form.
bool greeks_agree(sn::random::Generator& generator) {
  const sn::Array shocks = generator.normal({paths});
  const auto price = [&](const sn::Arrays& market) {
    const sn::Array &s = market[0], &sigma = market[1], &r = market[2], &t = market[3];
    const sn::Array last = s * exp((r - sigma * sigma / 2) * t + sigma * sqrt(t) * shocks);
    return exp(-r * t) * mean(maximum(last - strike, 0));
  };
  const sn::Arrays greeks =
      sn::grad(price, {sn::array(spot), sn::array(volatility), sn::array(rate), sn::array(years)});
  sn::eval(greeks);

  const double root = std::sqrt(years),
               d2 = (std::log(spot / strike) + drift * years) / (volatility * root),
               d1 = d2 + volatility * root;
  const double vega = spot * root * std::exp(-d1 * d1 / 2) / std::sqrt(2 * std::numbers::pi);
  const double rho = strike * years * std::exp(-rate * years) * cdf(d2);
  const auto is_near = [](const char* name, const sn::Array& estimate, double exact) {
    std::cout << name << estimate.item<double>() << "  (exactly " << exact << ")\n";
    return std::abs(estimate.item<double>() / exact - 1) < 0.01;
  };
  return is_near("delta: ", greeks[0], cdf(d1)) && is_near("vega:  ", greeks[1], vega) &&
         is_near("rho:   ", greeks[2], rho) &&
         is_near("theta: ", -greeks[3], -(vega * volatility / 2 + rho * rate) / years);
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
  std::cout << "\nthe European call's Greeks:\n";
  const bool greeks = greeks_agree(generator);
  std::cout << "peak memory: " << (sn::stats().peak_bytes >> 20) << " MiB\n";
  return european && geometric && greeks ? 0 : 1;
}
