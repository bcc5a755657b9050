// Times kron_matvec for kron.py. It names its device, and then answers each line "FACTORS SIDE
// BATCH" of its input with the seconds that a call takes, having checked the result.
#include <cstdint>
#include <iostream>
#include <vector>

#include <sinter/sinter.hpp>

#include "check.hpp"
#include "input.hpp"
#include "timing.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using std::int64_t;

// A row of the product, times the vector. Rows and columns have a digit for each factor.
double expected_element(const std::vector<Input>& factors, const Input& x, int64_t position) {
  const int64_t side = factors.front().array().shape(-1), length = x.array().shape(-1);
  const int64_t vector = position / length;
  return sum_of(length, [&](int64_t column) {
    double term = x[vector * length + column];
    int64_t place = length;
    for (const Input& factor : factors) {
      place /= side;
      term *= factor[(vector * side + position / place % side) * side + column / place % side];
    }
    return term;
  });
}

double seconds_for_product(int count, int64_t side, int64_t batch) {
  InputSource source(1);
  std::vector<Input> factors;
  std::vector<sn::Array> matrices;
  int64_t length = 1;
  for (int i = 0; i < count; ++i) {
    factors.push_back(source.uniform({batch, side, side}, sn::float64));
    matrices.push_back(factors.back().array());
    length *= side;
  }
  const Input x = source.uniform({batch, length}, sn::float64);
  const auto product = [&] {
    sn::Array y = kron_matvec(matrices, x.array());
    sn::eval(y);
    return y;
  };
  check(product(), [&](int64_t position) { return expected_element(factors, x, position); },
        {.relative = 1e-10}, {.runs = 6, .run_length = 4});
  return median_seconds(product, sn::synchronize, 0.005);
}

}  // namespace
}  // namespace bench

int main() try {
  std::cout << "Sinter on " << sn::device_name(sn::default_device()) << '\n' << std::flush;
  int count = 0;
  std::int64_t side = 0, batch = 0;
  while (std::cin >> count >> side >> batch)
    std::cout << bench::seconds_for_product(count, side, batch) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
