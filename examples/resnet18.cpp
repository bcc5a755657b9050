#include "resnet18.hpp"

#include <stdexcept>
#include <utility>

namespace sn = sinter;
namespace nn = sinter::nn;
using sn::Array;

namespace resnet {

ResNet18::ResNet18(std::map<std::string, Array> weights, Format format)
    : weights_(std::move(weights)), format_(format) {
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
  Array x = nn::relu(norm(conv(images, "conv1", 2), "bn1"));
  x = nn::max_pool(x, 3, {.stride = 2, .padding = 1, .channels_last = format_.channels_last});
  for (int stage = 1; stage <= 4; ++stage) {
    const std::string layer = "layer" + std::to_string(stage);
    x = block(x, layer + ".0", stage == 1 ? 1 : 2);
    x = block(x, layer + ".1", 1);
  }
  const Array features = mean(x, format_.channels_last ? sn::Axes{1, 2} : sn::Axes{2, 3});
  return matmul(features, transpose(weight("fc.weight"))) + weight("fc.bias");
}

Array ResNet18::block(const Array& x, const std::string& name, int stride) const {
  const Array hidden = nn::relu(norm(conv(x, name + ".conv1", stride), name + ".bn1"));
  const Array residual = norm(conv(hidden, name + ".conv2", 1), name + ".bn2");
  const Array shortcut =
      stride == 1 ? x : norm(conv(x, name + ".downsample.0", stride), name + ".downsample.1");
  return nn::relu(residual + shortcut);
}

Array ResNet18::conv(const Array& x, const std::string& name, int stride) const {
  const Array& filters = weight(name + ".weight");
  const auto width = filters.shape(2);  // Filters are square, so this holds in either layout.
  return nn::conv(x, filters,
                  {.stride = stride, .padding = width / 2, .channels_last = format_.channels_last});
}

Array ResNet18::norm(const Array& x, const std::string& name) const {
  return nn::batch_norm_inference(x, weight(name + ".weight"), weight(name + ".bias"),
                                  weight(name + ".running_mean"), weight(name + ".running_var"),
                                  {.axis = format_.channels_last ? -1 : 1});
}

const Array& ResNet18::weight(const std::string& name) const {
  const auto found = weights_.find(name);
  if (found == weights_.end()) throw std::runtime_error("ResNet-18 needs the weight " + name);
  return found->second;
}

}  // namespace resnet
