// Vortices drift in a wind and fade, in a pseudo-spectral simulation of a 2-D flow. It saves a
// picture of their vorticity as vortices.ppm, or where its argument says.
#include <cmath>
#include <iostream>
#include <numbers>

#include <sinter/sinter.hpp>

#include "flow.hpp"
#include "picture.hpp"

namespace sn = sinter;

namespace {

constexpr int n = 96;
constexpr int steps = 100;
constexpr Flow::Settings settings{.viscosity = 0.01, .time_step = 0.002, .wind = 1.5};

// Waves that all have the wavenumber 5. What each does to the others cancels, so together they keep
// their shape, which gives us an answer to check against.
sn::Array exact_vorticity(double time) {
  const sn::Array y = sn::arange(n) * (2 * std::numbers::pi / n);
  const sn::Array x = expand_dims(y, 1) - settings.wind * time;
  const sn::Array waves =
      cos(3 * x + 4 * y) + sin(4 * x - 3 * y + 1) + 0.8 * cos(5 * x) + 0.6 * sin(5 * y);
  return std::exp(-25 * settings.viscosity * time) * waves;
}

}  // namespace

int main(int argc, char** argv) {
  const Flow flow(n, sn::float64, settings);
  const auto step = [&](const sn::Arrays& state) -> sn::Arrays { return {flow.step(state[0])}; };
  const sn::Array modes = sn::iterate(steps, {sn::fft::rfft2(exact_vorticity(0))}, step)[0];
  const sn::Array vorticity = sn::fft::irfft2(modes);

  const auto error =
      max(abs(vorticity - exact_vorticity(steps * settings.time_step))).item<double>();
  std::cout << "after " << steps << " steps on " << to_string(vorticity.device())
            << ", the largest error is " << error << '\n';
  if (!save_picture_of(vorticity, -3.2, 3.2, argc > 1 ? argv[1] : "vortices.ppm")) return 1;
  return error < 1e-8 ? 0 : 1;
}
