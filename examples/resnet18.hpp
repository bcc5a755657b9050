// ResNet-18 (He et al., 2015) for inference, from weights named as timm and torchvision name them.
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

class ResNet18 {
 public:
  /// Converts the weights to `format`, once.
  explicit ResNet18(std::map<std::string, sinter::Array> weights, Format format = {});

  /// Images of shape `(batch, 3, height, width)`, stored in the network's format.
  sinter::Array prepare(const sinter::Array& images) const;

  /// The `(batch, classes)` logits of prepared images, not yet evaluated.
  sinter::Array operator()(const sinter::Array& images) const;

 private:
  sinter::Array block(const sinter::Array& x, const std::string& name, int stride) const;
  sinter::Array conv(const sinter::Array& x, const std::string& name, int stride) const;
  sinter::Array norm(const sinter::Array& x, const std::string& name) const;
  const sinter::Array& weight(const std::string& name) const;

  std::map<std::string, sinter::Array> weights_;
  Format format_;
};

}  // namespace resnet
