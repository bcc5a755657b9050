#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>

#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// `inner` is the axis of the matrices that the vectors run along.
void check_factors(const Array& matrices, std::int64_t inner, const Array& vectors) {
  if (matrices.ndim() < 2 || vectors.ndim() < 1 || matrices.shape(inner) != vectors.shape(-1)) {
    fail<ShapeError>("matrices of shape {} do not match vectors of shape {}", matrices.shape(),
                     vectors.shape());
  }
}

}  // namespace

Array vdot(const Array& a, const Array& b) {
  const ApiScope scope("vdot");
  if (a.size() != b.size()) {
    fail<ShapeError>("shapes {} and {} must have equally many elements", a.shape(), b.shape());
  }
  return vecdot(flatten(a), flatten(b));
}

Array matvec(const Array& a, const Array& v) {
  const ApiScope scope("matvec");
  check_factors(a, -1, v);
  return squeeze(matmul(a, expand_dims(v, -1)), -1);
}

Array vecmat(const Array& v, const Array& a) {
  const ApiScope scope("vecmat");
  check_factors(a, -2, v);
  return squeeze(matmul(expand_dims(graph::is_complex(v.dtype()) ? conj(v) : v, -2), a), -2);
}

Array cross(const Array& a, const Array& b, std::int64_t axis) {
  const ApiScope scope("cross");
  if (a.shape(axis) != 3 || b.shape(axis) != 3) {
    fail<ShapeError>("shapes {} and {} must have three elements along axis {}; pad them with zeros",
                     a.shape(), b.shape(), axis);
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  const auto ahead = [&](const Array& vectors, std::int64_t places) {
    return roll(moveaxis(ops::in_compute_dtype(vectors.astype(dtype)), axis, -1), -places, -1);
  };
  return moveaxis(ahead(a, 1) * ahead(b, 2) - ahead(a, 2) * ahead(b, 1), -1, axis).astype(dtype);
}

}  // namespace sinter
