// Sparse matrices times vectors and dense matrices. Each matrix is built before the timing.
#include <cmath>

#include "fields.hpp"
#include "programs.hpp"

namespace bench::programs {
namespace {

using sn::sparse::Matrix;

constexpr int mega = 1 << 20;

Array starts_of(const Array& lengths) {
  return sn::cumulative_sum(lengths, {.include_initial = true});
}

// Of five points, on a square grid of `n` points.
Matrix laplacian(int n) {
  const int side = static_cast<int>(std::sqrt(n));
  const Array i = sn::arange(n), across = i % side;
  const Array columns = i(_, newaxis) + sn::array({-side, -1, 0, 1, side});
  const Array is_inside =
      sn::stack({i >= side, across > 0, i >= 0, across < side - 1, i < n - side}, 1);
  const Array values = where(columns == i(_, newaxis), 4.0, -1.0);
  return sn::sparse::csr(values(is_inside), columns(is_inside), starts_of(sum(is_inside, 1)),
                         {n, n});
}

// A row is cut into as many stretches as it has entries, and has one anywhere in each.
Matrix scattered(const Array& lengths) {
  const std::int64_t n = lengths.size();
  const Array starts = starts_of(lengths);
  const Array entry = sn::arange(starts(-1).item<std::int64_t>());
  const Array row = searchsorted(starts(tail), entry, {.side = sn::Side::right});
  const Array place = entry - starts(row), room = floor_divide(n, lengths)(row);
  const Array columns = place * room + (field(entry.shape(), 2) * room).astype(sn::int64);
  return sn::sparse::csr(field(entry.shape(), 3), columns, starts, {n, n});
}

Matrix uniform(int n) { return scattered(20 + (21 * field({n}, 4)).astype(sn::int64)); }

// The longest row is half full, the next a quarter, the next a sixth, and so on.
Matrix power_law(int n) {
  const Array rank = 1 + sn::arange(n) * 7919 % n;
  return scattered(2 + floor_divide(n, 2 * rank));
}

// A row's inputs are arrays, so the matrix of the row in progress waits here.
Matrix& current_matrix() {
  static Matrix matrix;
  return matrix;
}

template <Matrix (*make)(int), sn::DType dtype, int width>
Row row(const std::string& kind, int full) {
  const auto inputs = [](int n) {
    current_matrix() = make(n).astype(dtype);
    return fields({width == 1 ? sn::Shape{n} : sn::Shape{n, width}}, dtype);
  };
  const auto run = [](In t, const Scale&) { return Arrays{matmul(current_matrix(), t[0])}; };
  const std::string name =
      kind + "_by_" + std::to_string(width) + (dtype == sn::float32 ? "_f32" : "_f64");
  return {name, Group::sparse, run, {full, 20}, {full / 16, 5}, {400, 2}, inputs};
}

template <Matrix (*make)(int)>
std::vector<Row> rows_of(const std::string& kind, int full) {
  return {row<make, sn::float32, 1>(kind, full),      row<make, sn::float64, 1>(kind, full),
          row<make, sn::float32, 8>(kind, full),      row<make, sn::float64, 8>(kind, full),
          row<make, sn::float32, 64>(kind, full / 4), row<make, sn::float64, 64>(kind, full / 4)};
}

}  // namespace

std::vector<Row> sparse_products() {
  std::vector<Row> all;
  for (const std::vector<Row>& kind :
       {rows_of<laplacian>("laplacian", 16 * mega), rows_of<uniform>("uniform", 2 * mega),
        rows_of<power_law>("power_law", 4 * mega)})
    all.insert(all.end(), kind.begin(), kind.end());
  return all;
}

}  // namespace bench::programs
