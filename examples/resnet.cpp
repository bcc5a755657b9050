// Classifies images with ResNet-18.
#include <cstdint>
#include <iomanip>
#include <iostream>

#include <sinter/sinter.hpp>

#include "resnet18.hpp"

namespace sn = sinter;

namespace {

constexpr const char* usage = R"(usage: sinter_resnet WEIGHTS.safetensors [IMAGES.npy [LOGITS.npy]]

  WEIGHTS   model.safetensors from https://huggingface.co/timm/resnet18.a1_in1k
  IMAGES    of shape (batch, 3, height, width), standardised by ImageNet's means and deviations;
            by default, one image of noise
  LOGITS    where to save the logits
)";

sn::Array noise() { return sn::random::Generator(1).normal({1, 3, 224, 224}, sn::float32); }

void print_top_five(const sn::Array& logits) {
  const auto [probabilities, classes] = topk(sn::nn::softmax(logits), 5);
  sn::eval(probabilities, classes);
  std::cout << std::fixed << std::setprecision(1);
  for (std::int64_t image = 0; image < logits.shape(0); ++image) {
    std::cout << "image " << image << '\n';
    for (int rank = 0; rank < 5; ++rank) {
      std::cout << "  class " << std::setw(3) << classes(image, rank).item<int>() << std::setw(7)
                << 100 * probabilities(image, rank).item<double>() << "%\n";
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4 || argv[1][0] == '-') {
    std::cerr << usage;
    return 2;
  }
  const resnet::ResNet18 network(sn::load_safetensors(argv[1]));
  const sn::Array images = argc > 2 ? sn::load_npy(argv[2]) : noise();

  const sn::Array logits = network(network.prepare(images));
  sn::eval(logits, resnet::fused);

  print_top_five(logits);
  if (argc > 3) sn::save_npy(argv[3], logits);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
