// Uses the default device several times, and prints it with a result, or else the DeviceError.
#include <iostream>

#include <sinter/sinter.hpp>

namespace sn = sinter;

int main() try {
  const sn::Array total = sum(sn::arange(4) * sn::ones({4}));
  const auto value = total.item<double>();
  std::cout << sn::default_device() << " computed " << value << '\n';
} catch (const sn::DeviceError& error) {
  std::cerr << "DeviceError: " << error.what() << '\n';
  return 1;
}
