// Solves Poisson's equation on a disc by conjugate gradients. The matrix is sparse, and has a row
// for each point of a grid that lies inside the disc. It saves a picture of the solution as
// poisson.ppm, or where its argument says.
#include <iostream>

#include <sinter/sinter.hpp>

#include "picture.hpp"

namespace sn = sinter;
using namespace sn::indexing;

namespace {

constexpr int n = 128;
constexpr double spacing = 2.0 / (n - 1), radius = 0.98;

// Minus the five-point Laplacian, for values that are zero outside. The grid's edge must be
// outside.
sn::sparse::Matrix laplacian_on(const sn::Array& is_inside) {
  const sn::Array points = flatnonzero(is_inside), number = cumsum(is_inside) - 1;
  const sn::Array neighbours = points(_, newaxis) + sn::array({0, -n, -1, 1, n});
  const sn::Array weights = sn::array({4, -1, -1, -1, -1}) / (spacing * spacing);
  const std::vector<sn::Array> kept = nonzero(is_inside.flat(neighbours));
  const sn::Array &row = kept[0], &which = kept[1];
  return sn::sparse::coo(weights(which), row, number(neighbours(row, which)),
                         {points.size(), points.size()});
}

// Gives the solution and the number of steps. The device tests the residual itself.
std::pair<sn::Array, int> conjugate_gradients(const sn::sparse::Matrix& a, const sn::Array& b) {
  const auto step = [&](const sn::Arrays& state) -> sn::Arrays {
    const sn::Array &x = state[0], &residual = state[1], &direction = state[2], &squares = state[3];
    const sn::Array image = matmul(a, direction);
    const sn::Array length = squares / vecdot(direction, image);
    const sn::Array next = residual - length * image, next_squares = vecdot(next, next);
    return {x + length * direction, next, next + next_squares / squares * direction, next_squares,
            state[4] + 1};
  };
  const sn::Array first_squares = vecdot(b, b);
  const sn::Arrays end =
      sn::iterate_while({zeros_like(b), b, b, first_squares, sn::zeros({}, sn::int32)},
                        [&](const sn::Arrays& state) { return state[3] > 1e-24 * first_squares; },
                        step, {.max_steps = b.size()});
  return {end[0], end[4].item<int>()};
}

}  // namespace

int main(int argc, char** argv) {
  const sn::Array x = sn::linspace(-1, 1, n), y = x(_, newaxis);
  const sn::Array room = radius * radius - x * x - y * y, is_inside = room > 0;

  // We choose the answer, and get its sources from slices of the grid, with no matrix.
  const sn::Array exact = maximum(room, 0) * sin(7 * x + 3 * y * y) * cos(5 * y);
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  sn::Array sources = zeros_like(exact);
  sources.at(in, in) =
      (4 * exact(in, in) - exact(lo, in) - exact(hi, in) - exact(in, lo) - exact(in, hi)) /
      (spacing * spacing);

  const sn::sparse::Matrix a = laplacian_on(is_inside);
  const auto [solution, steps] = conjugate_gradients(a, sources(is_inside));
  sn::Array u = zeros_like(exact);
  u.at(is_inside) = solution;

  const auto error = max(abs(u - exact)).item<double>();
  std::cout << a.shape(0) << " unknowns and " << a.nnz() << " entries took " << steps
            << " steps on " << to_string(a.device()) << "\nlargest error: " << error << '\n';
  if (!save_picture_of(where(is_inside, u, -1), -1, 1, argc > 1 ? argv[1] : "poisson.ppm"))
    return 1;
  return error < 1e-9 ? 0 : 1;
}
