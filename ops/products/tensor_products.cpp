// Products that sum over axes of two arrays, or pair all their elements, and the trace.
#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "graph/view.hpp"
#include "ops/core/lift.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rows.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using ops::axes_between;
using ops::in_compute_dtype;
using ops::rows_along;

// Unlike a library call, this fuses with what makes its operands.
Array sum_of_products(const Array& a, const Array& b, std::int64_t axis = -1) {
  const DType dtype = result_type(a.dtype(), b.dtype());
  return sum(in_compute_dtype(a.astype(dtype)) * in_compute_dtype(b.astype(dtype)), axis)
      .astype(dtype);
}

// Whether they are selections that pair up element by element, whatever their mask holds.
bool are_paired_selections(const Array& a, const Array& b) {
  return ops::masked(a) && a.ndim() == b.ndim() && ops::have_one_shape(a, b);
}

Shape extents_of(const Array& a, const Axes& axes) {
  Shape extents;
  for (const std::int64_t axis : axes) extents.push_back(a.shape(axis));
  return extents;
}

Shape extents_without(const Array& a, const Axes& axes) {
  return graph::reduced_shape(a.shape(), graph::resolve_axes(axes, a.shape().size()), false);
}

bool are_paired_vectors(const Array& a, const Array& b) {
  return a.ndim() == 1 && (are_paired_selections(a, b) || a.shape() == b.shape());
}

}  // namespace

Array dot(const Array& a, const Array& b) {
  const ApiScope scope("dot");
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  if (are_paired_vectors(a, b)) return sum_of_products(a, b);
  return tensordot(a, b, -1, b.ndim() == 1 ? -1 : -2);
}

Array inner(const Array& a, const Array& b) {
  const ApiScope scope("inner");
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  if (are_paired_vectors(a, b)) return sum_of_products(a, b);
  return tensordot(a, b, -1, -1);
}

Array vecdot(const Array& a, const Array& b, std::int64_t axis) {
  const ApiScope scope("vecdot");
  if (are_paired_selections(a, b))
    return sum_of_products(graph::is_complex(a.dtype()) ? conj(a) : a, b, axis);
  if (a.shape(axis) != b.shape(axis)) {
    fail<ShapeError>("shapes {} and {} must have one extent along axis {}", a.shape(), b.shape(),
                     axis);
  }
  return sum_of_products(moveaxis(graph::is_complex(a.dtype()) ? conj(a) : a, axis, -1),
                         moveaxis(b, axis, -1));
}

Array tensordot(const Array& a, const Array& b, std::int64_t count) {
  const ApiScope scope("tensordot");
  if (count < 0) fail<ValueError>("the count, {}, is negative", count);
  if (count > std::min(a.ndim(), b.ndim())) {
    fail<ShapeError>("shapes {} and {} do not both have {} axes to sum over", a.shape(), b.shape(),
                     count);
  }
  return tensordot(a, b, axes_between(-count, 0), axes_between(0, count));
}

Array tensordot(const Array& a, const Array& b, const Axes& a_axes, const Axes& b_axes) {
  const ApiScope scope("tensordot");
  const Array left = rows_along(a, a_axes);
  const Array right = rows_along(b, b_axes);
  if (extents_of(a, a_axes) != extents_of(b, b_axes)) {
    fail<ShapeError>(
        "shapes {} and {} have extents {} and {} along the summed axes; transpose or reshape to "
        "match them",
        a.shape(), b.shape(), extents_of(a, a_axes), extents_of(b, b_axes));
  }
  const Shape shape = graph::extended(extents_without(a, a_axes), extents_without(b, b_axes));
  if (left.shape(1) == 1) return reshape(outer(left, right), shape);
  if (left.shape(0) == 1 && right.shape(0) == 1)
    return reshape(sum_of_products(left, right), shape);
  return reshape(matmul(left, transpose(right)), shape);
}

Array outer(const Array& a, const Array& b) {
  const ApiScope scope("outer");
  return reshape(a, {a.size(), 1}) * flatten(b);
}

Array kron(const Array& a, const Array& b) {
  const ApiScope scope("kron");
  Array blocks = graph::with_leading_axes(a, b.shape().size());
  for (std::int64_t axis = -b.ndim(); axis < 0; ++axis)
    blocks = repeat(blocks, b.shape(axis), axis);
  return blocks * tile(b, a.shape());
}

Array trace(const Array& a, std::int64_t offset, std::int64_t first_axis,
            std::int64_t second_axis) {
  const ApiScope scope("trace");
  return sum(diagonal(a, offset, first_axis, second_axis), -1);
}

}  // namespace sinter
