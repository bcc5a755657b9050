// Picking and placing elements by position. Subscripts themselves are in array.hpp.
#pragma once

#include <cstdint>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/region.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Turns one-dimensional lists, arrays or masks into subscripts for their outer product:
/// `a(ix_(rows, columns))`.
Subscript ix_(const Subscript& lists);
template <class... More>
Subscript ix_(const Subscript& first, const Subscript& second,
              const Subscript& third = Subscript::none(), const More&... more) {
  return ix_(Subscript(std::vector<Subscript>{first, second, third, more...}));
}

/// The elements at `indices` along `axis`.
Array take(const Array& a, const Subscript& indices, std::int64_t axis);
/// The elements at row-major `indices`.
Array take(const Array& a, const Subscript& indices);

/// From each line along `axis`, the elements at that line of `indices`, which has as many axes.
Array take_along_axis(const Array& a, const Array& indices, std::int64_t axis = -1);

/// Writes `values` where `take_along_axis` would read. Among repeated indices the last wins.
void put_along_axis(Array& a, const Array& indices, const Operand& values, std::int64_t axis = -1);

/// The diagonal of two axes, `offset` above the main one, as a new last axis.
Array diagonal(const Array& a, std::int64_t offset = 0, std::int64_t first_axis = 0,
               std::int64_t second_axis = 1);

/// Writes `values`, repeated or cut to length, to the elements whose coordinates are all equal.
void fill_diagonal(Array& a, const Operand& values);

/// For each axis, the coordinates of the nonzero elements in row-major order. Evaluates and waits.
std::vector<Array> nonzero(const Array& a);

/// The row-major positions of the nonzero elements. Evaluates and waits.
Array flatnonzero(const Array& a);

/// Which axis runs fastest in memory: the last in C order, the first in Fortran order.
enum class Order : std::uint8_t { c, fortran };

/// Whether the elements lie in memory, or will once evaluated, in `order` and without gaps.
bool is_contiguous(const Array& a, Order order = Order::c);

/// What becomes of an index that is negative, or beyond its axis.
enum class IndexMode : std::uint8_t {
  raise,  ///< Reading a result that depends on it throws `IndexError`.
  wrap,   ///< It wraps round.
  clip,   ///< It moves to the nearer end.
};

/// Options of `ravel_multi_index`.
struct RavelOptions {
  IndexMode mode = IndexMode::raise;
  Order order = Order::c;
};

/// The positions in a flattened `shape` of `coordinates`: an array for each axis. They broadcast.
Array ravel_multi_index(const std::vector<Array>& coordinates, const Shape& shape,
                        RavelOptions options = {});

/// For each axis of `shape`, the coordinates of `positions` in its flattened form.
std::vector<Array> unravel_index(const Array& positions, const Shape& shape,
                                 Order order = Order::c);

}  // namespace sinter
#pragma GCC visibility pop
