// Programs from other fields than the rest, which show whether the compiler's rules are general.
// fdtd and lanczos_pca have guided some rules, and the others none.
#include "bench/programs/programs.hpp"

namespace bench::programs {

// Electromagnetic waves on a Yee grid, in an uneven dielectric with absorbing walls. It records the
// energy that has crossed a line.
Arrays fdtd(In t, int steps) {
  Array ez = t[0] - 0.5, hx = zeros_like(ez), hy = zeros_like(ez);
  Array permittivity = 1 + 3 * t[1], pulse = sin(0.3 * sn::arange(steps, sn::float32));
  const int n = int(ez.shape(0));
  Array crossed = sn::zeros({steps + 1, n}, sn::float32);
  for (int s = 0; s < steps; ++s) {
    hx.at(_, head) -= 0.5 * (ez(_, tail) - ez(_, head));
    hy.at(head, _) += 0.5 * (ez(tail, _) - ez(head, _));
    ez.at(0, _) += 0.5 * (ez(1, _) - ez(0, _));
    ez.at(-1, _) += 0.5 * (ez(-2, _) - ez(-1, _));
    ez.at(_, 0) += 0.5 * (ez(_, 1) - ez(_, 0));
    ez.at(_, -1) += 0.5 * (ez(_, -2) - ez(_, -1));
    Array curl = hy(in, in) - hy(lo, in) - hx(in, in) + hx(in, lo);
    ez.at(in, in) += 0.5 * curl / permittivity(in, in);
    ez.at(n / 2, n / 2) += pulse(s);
    Array total = crossed(s) - ez(n / 4) * hy(n / 4);
    crossed.at(s + 1) = total;
    sn::eval(ez, hx, hy, crossed);
  }
  return {ez, hx, hy, crossed};
}

// Splits an image into two regions, by moving the zero level of phi.
Arrays chan_vese(In t, int steps) {
  const Array& image = t[0];
  Array phi = image - 0.4;
  for (int s = 0; s < steps; ++s) {
    Array inside = phi > 0;
    Array bright = mean(image(inside)), dark = mean(image(~inside));
    Array gx = phi(head, tail) - phi(head, head), gy = phi(tail, head) - phi(head, head);
    Array length = sqrt(gx * gx + gy * gy + 0.01);
    Array nx = gx / length, ny = gy / length;
    Array curvature = zeros_like(phi);
    curvature.at(head, head) += nx;
    curvature.at(head, tail) -= nx;
    curvature.at(head, head) += ny;
    curvature.at(tail, head) -= ny;
    Array force = pow(image - dark, 2) - pow(image - bright, 2);
    phi += 0.1 * (0.2 * curvature + force) / (1 + phi * phi);
    phi.at(0, _) = phi(1, _);
    phi.at(-1, _) = phi(-2, _);
    phi.at(_, 0) = phi(_, 1);
    phi.at(_, -1) = phi(_, -2);
    sn::eval(phi);
  }
  return {phi};
}

// Metropolis sweeps of a triangular lattice on a torus, a third of the sites at a time. One field
// of noise moves over it, so that every library draws the same numbers.
Arrays ising(In t, int steps) {
  Array spins = t[0], noise = t[1], magnetisation = sn::zeros({steps});
  Array i = sn::arange(spins.shape(0)), colours = ((i + i(_, newaxis)) % 3).astype(sn::int8);
  for (int s = 0; s < steps; ++s) {
    for (int colour = 0; colour < 3; ++colour) {
      Array around = roll(spins, 1, 0) + roll(spins, -1, 0) + roll(spins, 1, 1) +
                     roll(spins, -1, 1) + roll(spins, {1, 1}, {0, 1}) +
                     roll(spins, {-1, -1}, {0, 1});
      Array cost = (2 * spins * around).astype(sn::float32);
      Array flips = (colours == colour) & (noise < exp(-0.25 * cost));
      spins.at(flips) = -spins(flips);
    }
    noise = roll(noise, {17, 29}, {0, 1});
    magnetisation.at(s) = mean(spins.astype(sn::float64));
    sn::eval(spins, noise, magnetisation);
  }
  return {spins + 1, magnetisation};  // A checksum ignores signs.
}

// The Lanczos basis of a weighted correlation matrix, from which its principal components follow.
Arrays lanczos_pca(In t, int steps) {
  const Array& samples = t[0];
  Array weights = t[1] / sum(t[1]);
  Array centred = samples - matmul(weights, samples);
  Array deviation = sqrt(matmul(weights, centred * centred));
  Array basis = sn::zeros({steps + 1, samples.shape(1)}), norms = sn::zeros({steps});
  basis.at(0) = t[2] / sqrt(dot(t[2], t[2]));
  for (int k = 0; k < steps; ++k) {
    Array scores = matmul(centred, basis(k) / deviation);
    Array w = matmul(weights * scores, centred) / deviation;
    Array known = basis(Slice{_, k + 1});
    // Once leaves rounding errors that grow from step to step.
    for (int pass = 0; pass < 2; ++pass) w -= matmul(matmul(known, w), known);
    Array norm = sqrt(dot(w, w)), next = w / norm;
    basis.at(k + 1) = next;
    norms.at(k) = norm;
    sn::eval(basis, norms);
  }
  return {basis, norms};
}

}  // namespace bench::programs
