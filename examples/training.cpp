// Trains a small convolutional network to tell which way noisy stripes run. One compiled step draws
// a batch, finds the gradients and moves the parameters downhill.
#include <cstdint>
#include <iostream>
#include <numbers>

#include <sinter/sinter.hpp>

namespace sn = sinter;
namespace nn = sinter::nn;
using namespace sn::indexing;
using sn::Array;
using sn::Arrays;
using sn::random::Generator;

namespace {

constexpr std::int64_t side = 12, classes = 4, batch_size = 32, steps = 40;
constexpr double learning_rate = 0.5;

struct Batch {
  Array images;
  Array labels;
};

// A wave of any phase, in one direction for each class, under noise of more than its own power.
Batch stripes(Generator& random, std::int64_t count) {
  using std::numbers::pi;
  const Array labels = random.integers(0, classes, {count});
  const Array angle = reshape(labels, {count, 1, 1, 1}).astype(sn::float32) * (pi / classes);
  const Array phase = random.uniform(0, 2 * pi, {count, 1, 1, 1}, sn::float32);
  const Array across = 1.5 * sn::arange(side, sn::float32), down = across(_, newaxis);
  const Array wave = sin(across * cos(angle) + down * sin(angle) + phase);
  return {wave + random.normal(wave.shape(), sn::float32), labels};
}

// Each of two stages has filters, a scale and a shift. The last is the map to the logits.
Arrays first_parameters(Generator& random) {
  const auto filters = [&](int out, int in) {
    return random.normal(0, 0.2, {out, in, 3, 3}, sn::float32);
  };
  return {filters(8, 1),
          sn::ones(8, sn::float32),
          sn::zeros(8, sn::float32),
          filters(16, 8),
          sn::ones(16, sn::float32),
          sn::zeros(16, sn::float32),
          sn::zeros({16, classes}, sn::float32)};
}

Array stage(const Array& x, const Array& filters, const Array& gamma, const Array& beta) {
  const Array convolved = nn::conv(x, filters, {.padding = 1});
  return nn::max_pool(nn::relu(nn::batch_norm(convolved, gamma, beta).y), 2);
}

Array logits(const Arrays& p, const Array& images) {
  const Array features = stage(stage(images, p[0], p[1], p[2]), p[3], p[4], p[5]);
  return matmul(mean(features, {2, 3}), p[6]);
}

}  // namespace

int main() {
  Generator random(7);
  // It gives the new parameters, and then the loss that the old ones had.
  const auto train = sn::compile([&](Arrays parameters) {
    const Batch batch = stripes(random, batch_size);
    const auto loss_of = [&](const Arrays& p) {
      return nn::cross_entropy(logits(p, batch.images), batch.labels);
    };
    const auto [loss, grads] = sn::value_and_grad(loss_of, parameters);
    for (std::size_t i = 0; i < grads.size(); ++i) parameters[i] -= learning_rate * grads[i];
    parameters.push_back(loss);
    return parameters;
  });

  Arrays parameters = first_parameters(random);
  for (std::int64_t step = 1; step <= steps; ++step) {
    parameters = train(parameters);
    sn::eval(parameters);
    std::cout << "\rstep " << step << " of " << steps << ": loss "
              << parameters.back().item<double>() << "   " << std::flush;
    parameters.pop_back();
  }

  const Batch unseen = stripes(random, 256);
  const auto accuracy =
      mean(argmax(logits(parameters, unseen.images), 1) == unseen.labels).item<double>();
  std::cout << "\naccuracy on unseen images: " << 100 * accuracy << "%\n";

  // Guessing would be right one time in four.
  return accuracy > 0.9 ? 0 : 1;
}
