// Trains a small convolutional network to tell which way noisy stripes run. Sinter has no automatic
// gradients, so each layer has a backward step, which also moves its parameters downhill.
#include <cstdint>
#include <iostream>
#include <numbers>
#include <vector>

#include <sinter/sinter.hpp>

namespace sn = sinter;
namespace nn = sinter::nn;
using namespace sn::indexing;
using sn::Array;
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
  const Array images = wave + random.normal(wave.shape(), sn::float32);
  sn::eval(images, labels);
  return {images, labels};
}

// Convolution, batch-norm, ReLU, and a pooling that halves the image.
class Stage {
 public:
  Stage(Generator& random, std::int64_t in, std::int64_t out)
      : filters_(random.normal(0, 0.2, {out, in, 3, 3}, sn::float32)),
        gamma_(sn::ones(out, sn::float32)),
        beta_(sn::zeros(out, sn::float32)),
        running_{.mean = beta_, .var = gamma_} {}

  Array forward(const Array& x) {
    x_ = x;
    convolved_ = nn::conv(x, filters_, same_size());
    norm_ = nn::batch_norm(convolved_, gamma_, beta_, running_);
    active_ = nn::relu(norm_.y);
    return nn::max_pool(active_, 2);
  }

  // From the gradient of the last `forward`'s result to that of its input.
  Array backward(const Array& dy) {
    const Array dnorm = where(active_ > 0, nn::max_pool_backward(dy, active_, 2), 0);
    const auto [dconvolved, dgamma, dbeta] =
        nn::batch_norm_backward(dnorm, convolved_, gamma_, norm_.mean, norm_.inv_std);
    Array dx = nn::conv_transpose(dconvolved, filters_, same_size());
    filters_ -=
        learning_rate * nn::conv_weight_gradient(dconvolved, x_, filters_.shape(), same_size());
    gamma_ -= learning_rate * dgamma;
    beta_ -= learning_rate * dbeta;
    return dx;
  }

  Array infer(const Array& x) const {
    const Array normalised = nn::batch_norm_inference(nn::conv(x, filters_, same_size()), gamma_,
                                                      beta_, running_.mean, running_.var);
    return nn::max_pool(nn::relu(normalised), 2);
  }

  std::vector<Array> state() const {
    return {filters_, gamma_, beta_, running_.mean, running_.var};
  }

 private:
  static nn::ConvOptions same_size() { return {.padding = 1}; }

  Array filters_, gamma_, beta_;
  nn::RunningStatistics running_;
  // What `forward` leaves for `backward`.
  Array x_, convolved_, active_;
  nn::BatchNormResult norm_;
};

// The mean of each channel, and a linear map from those to the logits.
class Head {
 public:
  explicit Head(std::int64_t channels) : weights_(sn::zeros({channels, classes}, sn::float32)) {}

  Array forward(const Array& x) {
    x_ = x;
    return infer(x);
  }

  Array backward(const Array& dlogits) {
    const Array dfeatures = expand_dims(matmul(dlogits, transpose(weights_)), {2, 3});
    weights_ -= learning_rate * matmul(transpose(features(x_)), dlogits);
    return nn::avg_pool_backward(dfeatures, x_, x_.shape(-1));
  }

  Array infer(const Array& x) const { return matmul(features(x), weights_); }

  std::vector<Array> state() const { return {weights_}; }

 private:
  static Array features(const Array& x) { return squeeze(nn::avg_pool(x, x.shape(-1)), {2, 3}); }

  Array weights_, x_;
};

struct Network {
  Stage first, second;
  Head head;

  // Takes one step of gradient descent, and returns the loss before it.
  double train(const Batch& batch) {
    const Array logits = head.forward(second.forward(first.forward(batch.images)));
    const Array loss = nn::cross_entropy(logits, batch.labels);
    const Array targets = batch.labels(_, newaxis) == sn::arange(classes);
    // Nothing reads the gradient of the images, so it is never computed.
    first.backward(second.backward(head.backward((nn::softmax(logits) - targets) / batch_size)));

    std::vector<Array> results{loss};
    for (const auto& state : {first.state(), second.state(), head.state()})
      results.insert(results.end(), state.begin(), state.end());
    sn::eval(results);
    return loss.item<double>();
  }

  Array classify(const Array& images) const {
    return argmax(head.infer(second.infer(first.infer(images))), 1);
  }
};

}  // namespace

int main() {
  Generator random(7);
  Network network{Stage(random, 1, 8), Stage(random, 8, 16), Head(16)};

  std::vector<double> losses;
  for (std::int64_t step = 0; step <= steps; ++step) {
    losses.push_back(network.train(stripes(random, batch_size)));
    if (step % 10 == 0) std::cout << "step " << step << ": loss " << losses.back() << '\n';
  }

  const Batch unseen = stripes(random, 256);
  const auto accuracy = mean(network.classify(unseen.images) == unseen.labels).item<double>();
  std::cout << "accuracy on unseen images: " << 100 * accuracy << "%\n";

  // Guessing would be right one time in four.
  return losses.back() < losses.front() / 3 && accuracy > 0.9 ? 0 : 1;
}
