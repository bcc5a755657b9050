// Incompressible flow on a periodic square of side 2π, by the pseudo-spectral method: derivatives
// are taken among the Fourier modes, and products on the grid.
#pragma once

#include <sinter/sinter.hpp>

/// The vorticity equation on `n` × `n` points, whose first axis is x. Its state is the `rfft2` of
/// the vorticity.
class Flow {
 public:
  using Array = sinter::Array;

  struct Settings {
    double viscosity;
    double time_step;
    double wind;  ///< A uniform velocity along x, which vorticity cannot express.
  };

  Flow(std::int64_t n, sinter::DType dtype, const Settings& settings) : settings_(settings) {
    const double spacing = 1.0 / static_cast<double>(n);
    const Array kx = expand_dims(sinter::fft::fftfreq(n, spacing, dtype), 1);
    const Array ky = sinter::fft::rfftfreq(n, spacing, dtype);
    d_dx_ = make_complex(0, kx);
    d_dy_ = make_complex(0, ky);
    k2_ = kx * kx + ky * ky;
    // Products of the shortest third of the waves would pass for longer ones.
    is_resolved_ = 3 * abs(kx) < n && 3 * ky < n;
    sinter::eval(d_dx_, d_dy_, k2_, is_resolved_);
  }

  /// One step of the classical Runge-Kutta method.
  Array step(const Array& w) const {
    const double dt = settings_.time_step;
    const Array a = rate(w), b = rate(w + dt / 2 * a), c = rate(w + dt / 2 * b),
                d = rate(w + dt * c);
    return w + dt / 6 * (a + 2 * b + 2 * c + d);
  }

 private:
  Array rate(const Array& w) const {
    using sinter::fft::irfft2;
    const Array stream = w / maximum(k2_, 1);
    const Array u = irfft2(d_dy_ * stream) + settings_.wind, v = irfft2(-d_dx_ * stream);
    const Array carried = sinter::fft::rfft2(u * irfft2(d_dx_ * w) + v * irfft2(d_dy_ * w));
    return -settings_.viscosity * k2_ * w - where(is_resolved_, carried, 0);
  }

  Settings settings_;
  Array d_dx_, d_dy_, k2_, is_resolved_;
};
