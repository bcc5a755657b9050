// Everyday expressions. A new one needs a row here and in one_liners.py, and then a run of
// record_checksums.py.
#include <array>
#include <utility>

#include "fields.hpp"
#include "programs.hpp"

namespace bench::programs {
namespace {

using sn::float32;
using sn::Shape;

constexpr int mega = 1 << 20;

// The sizes are the full, the medium and the small one.
Row row(std::string name, std::array<int, 3> n, Arrays (*inputs)(int n),
        Array (*expression)(In t)) {
  const auto run = [expression](In t, const Scale&) { return Arrays{expression(t)}; };
  // On a GPU, one evaluation is too short to time beside a synchronisation.
  return {std::move(name), Group::one_liners, run, {n[0], 50}, {n[1], 5}, {n[2], 2}, inputs};
}

Array periodic_laplacian(In t) {
  const Array& u = t[0];
  return roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u;
}

Array blur(In t) {
  const Array &image = t[0], &weights = t[1];
  const int n = int(image.shape(0)) - 4;
  Array out = sn::zeros({n, n}, float32);
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < 5; ++j) out += image(Slice{i, i + n}, Slice{j, j + n}) * weights(i, j);
  return out;
}

}  // namespace

std::vector<Row> one_liners() {
  return {
      row(
          "periodic_laplacian", {8000, 3000, 50},
          [](int n) { return fields({Shape{n, n}}, float32); }, periodic_laplacian),
      row(
          "blur", {6000, 1500, 40},
          [](int n) { return fields({Shape{n, n}, Shape{5, 5}}, float32); }, blur),
      row(
          "mixed_layout_sum", {8000, 3000, 70},
          [](int n) { return fields({Shape{n, n}, Shape{n, n}}, float32); },
          [](In t) { return sum(t[0] * transpose(t[1]), 1); }),
      row(
          "stack_last", {20 * mega, 4 * mega, 1000},
          [](int n) { return fields({Shape{n}, Shape{n}, Shape{n}}, float32); },
          [](In t) { return sn::stack({t[0] * 2, t[1] + 1, t[2]}, -1); }),
      row(
          "integer_digits", {32 * mega, 4 * mega, 1000},
          [](int n) { return Arrays{sn::arange(n) * 7919}; },
          [](In t) { return floor_divide(t[0], 1000) % 7 + t[0] % 10; }),
  };
}

}  // namespace bench::programs
