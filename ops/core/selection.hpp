// Subscripts resolved against a shape, in the one form that both reads and writes use.
#pragma once

#include <vector>

#include <sinter/creation.hpp>

#include "graph/node.hpp"
#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// Whether a subscript is of this kind.
template <class T>
bool holds(const Subscript& subscript) {
  return std::holds_alternative<T>(subscript.value());
}

/// For each element of `shape`, an element of the array that was subscripted.
struct Selection {
  Shape shape;
  Picks picks;
  std::vector<Array> indices =
      {};  ///< For each of `picks.indexed`: in range, int64, and as many axes as `shape`.
  bool may_repeat = false;  ///< Two elements of `shape` may be the same one of the array.
};

/// The selection's extents along the axes where its indices vary, and 1 along the rest.
Shape varying_shape(const Selection& selection);

/// What becomes of negative indices.
enum class Negatives : std::uint8_t { from_the_end, refused };

/// `indices` as int64, counted from the front. One out of range raises when a result is read.
Array checked_indices(const Array& indices, const Shape& shape, std::size_t axis,
                      Negatives negatives = Negatives::from_the_end);

/// The subscripts with runs opened up.
std::vector<Subscript> open_runs(detail::Subscripts subscripts);
inline std::vector<Subscript> open_runs(const Subscript& subscripts) {
  return open_runs(detail::Subscripts{&subscripts});
}

/// The subscripts that apply `subscript` to `axis`, and leave those before it whole.
Subscript along_axis(std::size_t axis, const Subscript& subscript);

/// Whether a subscript has no array or list in it, so that what it selects is a view.
bool is_basic(const Subscript* subscript);

/// The array in a subscript, or null.
const Array* array_in(const Subscript& subscript);

/// The indices that a list or a mask on the host stands for; nothing for any other subscript.
std::optional<Subscript::List> host_indices(const Subscript& subscript);

/// The first axis of `shape` that `subscripts[position]` applies to. Throws if they are too many.
std::size_t first_axis_of(const std::vector<Subscript>& subscripts, std::ptrdiff_t position,
                          const Shape& shape);

/// Follows NumPy's rules for basic and advanced indexing. A mask is evaluated and waited for.
Selection select(const Array& a, detail::Subscripts subscripts);
inline Selection select(const Array& a, const Subscript& subscripts) {
  return select(a, detail::Subscripts{&subscripts});
}

/// The selection of `take_along_axis`.
Selection select_along_axis(const Array& a, const Array& indices, std::int64_t axis,
                            Negatives negatives = Negatives::from_the_end);

/// The selection that `subscript` makes from the elements in row-major order.
Selection select_flat(const Array& a, const Subscript& subscript);

/// Throws unless `mask` has the extents of `a` from `axis` on.
void check_mask(const Shape& mask, const Array& a, std::size_t axis);

/// For each axis of `shape`, the coordinates of the given row-major positions.
std::vector<Array> unravel(const Array& positions, const Shape& shape);

/// Host values as an array on `device`.
template <class T>
Array upload_to(Device device, const std::vector<T>& values, const Shape& shape) {
  return from_host(values, shape).to(device);
}

/// The selected elements of `a`.
Array read(const Array& a, Selection selection);

}  // namespace sinter::ops
