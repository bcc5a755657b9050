#include <iostream>

#include <sinter/sinter.hpp>

namespace sn = sinter;

int main() {
  const sn::Array a = sn::array({{1.0, 2.0}, {3.0, 4.0}});
  std::cout << sum(matmul(a, a) + 1, 1) << '\n';
}
