#include <span>

#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::fail;

Shape batch_of(const Array& matrices) {
  return std::span(matrices.shape().begin(), matrices.shape().size() - 2);
}

Shape extended(Shape shape, std::initializer_list<std::int64_t> extents) {
  for (const std::int64_t extent : extents) shape.push_back(extent);
  return shape;
}

// No library multiplies integer matrices exactly, so theirs is a sum of broadcast products.
Array integer_product(const Array& a, const Array& b) {
  const Shape shape = extended(batch_of(a), {a.shape(-2), b.shape(-1)});
  const Array products =
      reshape(a, {-1, a.shape(-2), a.shape(-1), 1}) * reshape(b, {-1, 1, b.shape(-2), b.shape(-1)});
  return reshape(a.dtype() == bool_ ? any(products, 2) : sum(products, 2).astype(a.dtype()), shape);
}

// `a` and `b` have one dtype and the same batch axes.
Array product(const Array& a, const Array& b) {
  const Shape shape = extended(batch_of(a), {a.shape(-2), b.shape(-1)});
  if (a.size() == 0 || b.size() == 0) return graph::fill(shape, 0, a.dtype(), a.device());
  if (!graph::is_inexact(a.dtype())) return integer_product(a, b);
  return make_node(graph::Gemm{}, a.dtype(), shape, {a, b});
}

}  // namespace

Array matmul(const Array& a, const Array& b) {
  const graph::Operation operation("matmul");
  if (a.ndim() == 0 || b.ndim() == 0) {
    fail<ShapeError>("shapes {} and {} include a 0-d one; scale with * instead", a.shape(),
                     b.shape());
  }
  const Array left = a.ndim() == 1 ? expand_dims(a, 0) : a;
  const Array right = b.ndim() == 1 ? expand_dims(b, 1) : b;
  if (left.shape(-1) != right.shape(-2)) {
    fail<ShapeError>(
        "shapes {} and {} have inner extents {} and {}; transpose or reshape to match them",
        a.shape(), b.shape(), left.shape(-1), right.shape(-2));
  }
  const auto batch = graph::try_broadcast(batch_of(left), batch_of(right));
  if (!batch) {
    fail<ShapeError>(
        "the batch axes of shapes {} and {} do not broadcast; extents must be equal or 1",
        a.shape(), b.shape());
  }
  const auto batched = [&](const Array& x) {
    return broadcast_to(x.astype(result_type(a.dtype(), b.dtype())),
                        extended(*batch, {x.shape(-2), x.shape(-1)}));
  };
  Shape shape = *batch;
  if (a.ndim() > 1) shape.push_back(left.shape(-2));
  if (b.ndim() > 1) shape.push_back(right.shape(-1));
  return reshape(product(batched(left), batched(right)), shape);
}

}  // namespace sinter
