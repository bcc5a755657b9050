// Recovers how well each part of a rod conducts heat, from its temperatures after 1,000 steps, by
// going down the gradient of the simulation's error. It saves a picture as conductivity.ppm, or
// where its argument says: the true conductivity above, and the one that was found below.
#include <cmath>
#include <iostream>
#include <numbers>

#include <sinter/sinter.hpp>

#include "picture.hpp"

namespace sn = sinter;
using namespace sn::indexing;
using sn::Array;
using sn::Arrays;

namespace {

constexpr int n = 64, steps = 1000, rounds = 60;
constexpr double rate = 0.1;  // Time step / spacing², which is stable up to a conductivity of 5.

// Each row of `start` is an experiment. The ends keep their temperatures.
Array simulate(const Array& conductivity, const Array& start) {
  const auto step = [&](const Arrays& state) {
    Array u = state[0];
    u.at(_, Slice(1, -1)) += rate * diff(conductivity * diff(u));
    return Arrays{u};
  };
  return sn::iterate(steps, {start}, step)[0];
}

}  // namespace

int main(int argc, char** argv) {
  const Array x = sn::linspace(0, 1, n), between = (x(Slice(1, _)) + x(Slice(_, -1))) / 2;
  const Array truth =
      1 + 0.8 * exp(-square((between - 0.3) / 0.08)) - 0.5 * exp(-square((between - 0.7) / 0.1));
  const Array start = sn::stack({x, sin(2 * std::numbers::pi * x), cos(2 * std::numbers::pi * x)});
  const Array measured = simulate(truth, start);
  sn::eval(truth, start, measured);

  // The unknown is a logarithm, so the conductivity stays positive.
  const auto misfit = [&](const Arrays& p) {
    return sum(square(diff(simulate(exp(p[0]), start) - measured)));
  };
  const auto descend = [&](const Arrays& state) {
    const Array velocity = 0.8 * state[1] - 40 * sn::grad(misfit, {state[0]})[0];
    return Arrays{state[0] + velocity, velocity};
  };
  const Array found = exp(sn::iterate(rounds, {sn::zeros(n - 1), sn::zeros(n - 1)}, descend)[0]);

  const auto error = max(abs(found - truth)).item<double>();
  const Slice sparse{_, _, 8};
  std::cout << "true:  " << round(truth(sparse), 3) << "\nfound: " << round(found(sparse), 3)
            << "\nlargest error: " << error << '\n';
  if (!save_picture_of(repeat(sn::stack({truth, found}), 8, 0), 0, 2,
                       argc > 1 ? argv[1] : "conductivity.ppm"))
    return 1;
  return error < 0.02 ? 0 : 1;
}
