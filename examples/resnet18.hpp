// ResNet-18 (He et al., 2015), from weights named as timm and torchvision name them.
#pragma once

#include <map>
#include <string>

#include <sinter/sinter.hpp>

namespace resnet {

/// How the network holds its images and filters.
struct Format {
  sinter::DType dtype = sinter::float32;
  bool channels_last = false;
};

/// With these, each batch-norm fuses with the residual add and the ReLU that follow it.
inline constexpr sinter::Options fused{.decompose_batch_norm = true};

using Weights = std::map<std::string, sinter::Array>;

/// The network, for inference.
class ResNet18 {
 public:
  /// Converts the weights to `format`, once.
  explicit ResNet18(Weights weights, Format format = {});

  /// Images of shape `(batch, 3, height, width)`, stored in the network's format.
  sinter::Array prepare(const sinter::Array& images) const;

  /// The `(batch, classes)` logits of prepared images, not yet evaluated.
  sinter::Array operator()(const sinter::Array& images) const;

 private:
  Weights weights_;
  Format format_;
};

/// The logits in training, where each batch-norm uses the batch's statistics and moves its running
/// ones in `weights`. The images and the filters have the format's layout.
sinter::Array train(Weights& weights, const sinter::Array& images, Format format);

}  // namespace resnet
