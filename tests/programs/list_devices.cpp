// Prints the default device and then all of them, and uses none.
#include <iostream>

#include <sinter/device.hpp>

int main() {
  std::cout << sinter::default_device() << " of";
  for (const sinter::Device device : sinter::devices()) std::cout << ' ' << device;
  std::cout << '\n';
}
