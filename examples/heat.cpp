// Heat spreads through a plate whose left edge is kept hot and whose right edge is kept cold. The
// top and bottom edges are insulated. It saves a picture of the plate as heat.ppm, or where its
// argument says.
#include <cmath>
#include <iostream>
#include <numbers>

#include <sinter/sinter.hpp>

#include "picture.hpp"

namespace sn = sinter;
using namespace sn::indexing;

namespace {

constexpr int n = 96;
constexpr int steps = 500;
constexpr double rate = 0.2;  // Diffusivity × time step / spacing². Above 1/4 the scheme diverges.
constexpr double hot = 100, cold = 0;

sn::Arrays step(const sn::Arrays& state) {
  sn::Array u = state[0];
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  u.at(in, in) += rate * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi) - 4 * u(in, in));
  u.at(_, 0) = hot;
  u.at(_, -1) = cold;
  u.at(0, _) = u(1, _);  // No gradient across an edge, so no flow.
  u.at(-1, _) = u(-2, _);
  return {u};
}

}  // namespace

int main(int argc, char** argv) {
  // The plate starts as its steady state plus a wave that fits the edges. Such a wave keeps its
  // shape and fades by a known factor at each step, which gives us an answer to check against.
  const double across = 2 * std::numbers::pi / (n - 1), down = 3 * std::numbers::pi / (n - 2);
  const sn::Array column = sn::arange(n), row = column(_, newaxis);
  const sn::Array steady = sn::linspace(hot, cold, n);
  const sn::Array wave = 30 * sin(across * column) * cos(down * (row - 0.5));
  const double fading = 1 - rate * (4 - 2 * std::cos(across) - 2 * std::cos(down));

  const sn::Array u = sn::iterate(steps, {steady + wave}, step)[0];

  const sn::Array exact = steady + std::pow(fading, steps) * wave;
  const auto error = max(abs(u - exact)).item<double>();
  const Slice sparse{_, _, 19};
  std::cout << "after " << steps << " steps on " << to_string(u.device()) << ":\n"
            << round(u(sparse, sparse)) << "\nlargest error: " << error << '\n';
  if (!save_picture_of(u, cold, hot, argc > 1 ? argv[1] : "heat.ppm")) return 1;
  return error < 1e-9 ? 0 : 1;
}
