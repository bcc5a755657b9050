// Computes on the default device, and says where its kernels came from.
#include <iostream>

#include <sinter/sinter.hpp>

int main() {
  namespace sn = sinter;
  const sn::Array x = sn::arange(4);
  const sn::Array total = sum(x * 3), squares = expand_dims(x, 1) * x;
  sn::eval(total, squares);
  if (total.item<int>() != 18 || squares.to_vector<int>().back() != 9) return 1;
  std::cout << sn::default_device() << " compiled " << sn::stats().compilations << " read "
            << sn::stats().disk_hits << '\n';
}
