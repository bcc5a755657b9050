// Fits a surface to noisy readings at scattered places, by least squares. It saves a picture of the
// fitted surface as fit.ppm, or where its argument says.
#include <iostream>

#include <sinter/sinter.hpp>

#include "picture.hpp"

namespace sn = sinter;

namespace {

constexpr int readings = 20'000;
constexpr double noise = 0.1;

// The model is a weighted sum of these, which lie along a new last axis.
sn::Array terms_at(const sn::Array& x, const sn::Array& y) {
  return sn::stack(
      sn::broadcast_arrays({ones_like(x), x, y, x * y, x * x - y * y, sin(6 * x) * cos(4 * y)}),
      -1);
}

}  // namespace

int main(int argc, char** argv) {
  const sn::Array truth = sn::array({0.5, -0.8, 0.3, 1.2, -0.6, 0.7});
  sn::random::Generator generator(1);
  const sn::Array x = generator.uniform(-1, 1, {readings}),
                  y = generator.uniform(-1, 1, {readings});
  const sn::Array terms = terms_at(x, y);
  const sn::Array heights = matmul(terms, truth) + generator.normal(0, noise, {readings});

  const auto [weights, residuals, rank, singular_values] = sn::linalg::lstsq(terms, heights);

  // The scatter about the fit says how far each weight is likely to be from the truth.
  const sn::Array variance = residuals / (readings - rank);
  const sn::Array errors =
      sqrt(variance * diagonal(sn::linalg::inv(matmul(transpose(terms), terms))));
  std::cout << "the truth, the fit and its standard error, on " << to_string(weights.device())
            << ":\n"
            << round(sn::stack({truth, weights, errors}, 1), 4) << "\nnoise: " << sqrt(variance)(0)
            << '\n';

  const sn::Array side = sn::linspace(-1, 1, 384);
  const sn::Array surface = matmul(terms_at(side, expand_dims(flip(side), 1)), weights);
  if (!save_picture_of(surface, -2, 3, argc > 1 ? argv[1] : "fit.ppm")) return 1;
  return all(abs(weights - truth) < 4 * errors && errors < 0.01).item<bool>() ? 0 : 1;
}
