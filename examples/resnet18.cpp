#include "resnet18.hpp"

#include <stdexcept>
#include <utility>

namespace sn = sinter;
namespace nn = sinter::nn;
using sn::Array;

namespace resnet {
namespace {

// One pass through the layers.
struct Pass {
  const Weights& weights;
  Format format;
  Weights* running = nullptr;  // In training, where the new running statistics go.

  Array logits(const Array& images) const {
    Array x = nn::relu(norm(conv(images, "conv1", 2), "bn1"));
    x = nn::max_pool(x, 3, {.stride = 2, .padding = 1, .channels_last = format.channels_last});
    for (int stage = 1; stage <= 4; ++stage) {
      const std::string layer = "layer" + std::to_string(stage);
      x = block(x, layer + ".0", stage == 1 ? 1 : 2);
      x = block(x, layer + ".1", 1);
    }
    const Array features = mean(x, format.channels_last ? sn::Axes{1, 2} : sn::Axes{2, 3});
    return matmul(features, transpose(weight("fc.weight").astype(x.dtype()))) +
           weight("fc.bias").astype(x.dtype());
  }

  Array block(const Array& x, const std::string& name, int stride) const {
    const Array hidden = nn::relu(norm(conv(x, name + ".conv1", stride), name + ".bn1"));
    const Array residual = norm(conv(hidden, name + ".conv2", 1), name + ".bn2");
    const Array shortcut =
        stride == 1 ? x : norm(conv(x, name + ".downsample.0", stride), name + ".downsample.1");
    return nn::relu(residual + shortcut);
  }

  Array conv(const Array& x, const std::string& name, int stride) const {
    const Array filters = weight(name + ".weight").astype(x.dtype());
    const auto width = filters.shape(2);  // Filters are square, so this holds in either layout.
    return nn::conv(
        x, filters,
        {.stride = stride, .padding = width / 2, .channels_last = format.channels_last});
  }

  Array norm(const Array& x, const std::string& name) const {
    const Array &gamma = weight(name + ".weight"), &beta = weight(name + ".bias");
    const std::string mean = name + ".running_mean", var = name + ".running_var";
    const nn::BatchNormOptions options{.axis = format.channels_last ? -1 : 1};
    if (!running)
      return nn::batch_norm_inference(x, gamma, beta, weight(mean), weight(var), options);
    nn::RunningStatistics statistics{.mean = weight(mean), .var = weight(var)};
    Array y = nn::batch_norm(x, gamma, beta, statistics, options).y;
    (*running)[mean] = statistics.mean;
    (*running)[var] = statistics.var;
    return y;
  }

  const Array& weight(const std::string& name) const {
    const auto found = weights.find(name);
    if (found == weights.end()) throw std::runtime_error("ResNet-18 needs the weight " + name);
    return found->second;
  }
};

}  // namespace

ResNet18::ResNet18(Weights weights, Format format) : weights_(std::move(weights)), format_(format) {
  for (auto& [name, array] : weights_) {
    // Filters are laid out as images are. Batch-norm's vectors stay in float32.
    if (array.ndim() == 4) array = prepare(array);
    if (name.starts_with("fc.")) array = array.astype(format_.dtype);
    sn::eval(array);
  }
}

Array ResNet18::prepare(const Array& images) const {
  const Array arranged = format_.channels_last ? moveaxis(images, 1, -1) : images;
  Array stored = ascontiguousarray(arranged).astype(format_.dtype);
  sn::eval(stored);
  return stored;
}

Array ResNet18::operator()(const Array& images) const {
  return Pass{weights_, format_}.logits(images);
}

Array train(Weights& weights, const Array& images, Format format) {
  return Pass{weights, format, &weights}.logits(images);
}

}  // namespace resnet
