// Times ResNet-18 for network.py. It names its device, and then answers each line "DTYPE BATCH" of
// its input with the seconds that a forward pass takes, having saved the logits.
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>

#include <sinter/sinter.hpp>

#include "examples/resnet18.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace {

resnet::Format format_for(const std::string& dtype) {
  if (dtype == "float32") return {.dtype = sn::float32, .channels_last = false};
  if (dtype == "float16") return {.dtype = sn::float16, .channels_last = true};
  throw std::runtime_error("the dtype must be float32 or float16, not " + dtype);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: sinter_network WEIGHTS.safetensors IMAGES.npy LOGITS.npy\n";
    return 2;
  }
  const auto weights = sn::load_safetensors(argv[1]);
  const sn::Array all_images = sn::load_npy(argv[2]);
  std::cout << "Sinter on " << sn::device_name(sn::default_device()) << '\n' << std::flush;

  std::string dtype;
  std::int64_t batch = 0;
  while (std::cin >> dtype >> batch) {
    const resnet::ResNet18 network(weights, format_for(dtype));
    const sn::Array images = network.prepare(all_images(sn::Slice{0, batch}));
    const auto forward = [&] {
      sn::Array logits = network(images);
      sn::eval(logits, resnet::fused);
      return logits;
    };
    sn::save_npy(argv[3], forward());
    std::cout << bench::median_seconds(forward, sn::synchronize, 0.02) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
