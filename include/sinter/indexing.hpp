// Picking and placing elements by position. Subscripts themselves are in array.hpp.
#pragma once

#include <cstdint>
#include <optional>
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

/// The coordinates of each nonzero element, as a row. Evaluates and waits.
Array argwhere(const Array& a);

/// Some elements of a matrix, which are `a(rows, columns)`.
struct MatrixIndices {
  Array rows;
  Array columns;
};

/// The elements that `tril` keeps of `rows` × `columns`, or of a square, in row-major order.
MatrixIndices tril_indices(std::int64_t rows, std::int64_t offset = 0,
                           std::optional<std::int64_t> columns = {});
/// The same for `triu`.
MatrixIndices triu_indices(std::int64_t rows, std::int64_t offset = 0,
                           std::optional<std::int64_t> columns = {});
/// `tril_indices` for the shape and device of a matrix.
MatrixIndices tril_indices_from(const Array& a, std::int64_t offset = 0);
/// `triu_indices` for the shape and device of a matrix.
MatrixIndices triu_indices_from(const Array& a, std::int64_t offset = 0);

/// For each of `ndim` axes of extent `n`, the coordinates of the main diagonal.
std::vector<Array> diag_indices(std::int64_t n, int ndim = 2);
/// The same for the shape and device of `a`, which has two or more axes of one extent.
std::vector<Array> diag_indices_from(const Array& a);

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

/// At each element, that of the array among `choices` which `indices` names. They all broadcast.
Array choose(const Array& indices, const std::vector<Array>& choices,
             IndexMode mode = IndexMode::raise);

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
