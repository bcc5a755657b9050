#include "calls/layer/cudnn/fusion.hpp"

namespace sinter::calls::dnn {
namespace {

using Term = Fusion::Term;

Descriptor pointwise(cudnnPointwiseMode_t op, DType arithmetic) {
  Descriptor how(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  how.set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, op);
  how.set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, data_type(arithmetic));
  return how;
}

}  // namespace

Term Fusion::array(std::size_t place, DType dtype, const StridedShape& axes) {
  return add_tensor(dtype, axes, place);
}

Term Fusion::array(std::size_t place, const Tensor& like) {
  return array(place, like.dtype, {like.extents, like.strides});
}

Term Fusion::scratch(std::int64_t offset, DType dtype, const StridedShape& axes) {
  return add_tensor(dtype, axes, Offset{offset});
}

Term Fusion::number(const Scalar& value, DType dtype) {
  return add_tensor(dtype, StridedShape::dense({1, 1, 1, 1}), graph::make_literal(value, dtype));
}

Term Fusion::passing(const Shape& shape, DType dtype) {
  return passing(dtype, StridedShape::dense(shape));
}

Term Fusion::passing(DType dtype, const StridedShape& axes) {
  return add_tensor(dtype, axes, std::nullopt);
}

Term Fusion::map(cudnnPointwiseMode_t op, const std::vector<Term>& operands) {
  return map(op, operands, passing(operands[0].axes.shape));
}

Term Fusion::map(cudnnPointwiseMode_t op, const std::vector<Term>& operands, Term result,
                 DType arithmetic) {
  return add_map(pointwise(op, arithmetic), operands, std::move(result));
}

Term Fusion::positions(const Term& like, std::int64_t axis) {
  Descriptor how = pointwise(CUDNN_POINTWISE_GEN_INDEX, int32);
  how.set(CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, axis);
  return add_map(std::move(how), {like}, passing(like.axes.shape, int32));
}

Term Fusion::rectify(const Term& operand, Term result) {
  Descriptor how = pointwise(CUDNN_POINTWISE_RELU_FWD, float32);
  how.set(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION, CUDNN_PROPAGATE_NAN);
  return add_map(std::move(how), {operand}, std::move(result));
}

Term Fusion::reduce(cudnnReduceTensorOp_t op, const Term& operand, Term result) {
  Descriptor how(CUDNN_BACKEND_REDUCTION_DESCRIPTOR);
  how.set(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, op);
  how.set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
  how.finish();
  Descriptor operation(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_REDUCTION_DESC, how);
  operation.set(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, operand.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, result.descriptor);
  add_operation(std::move(operation));
  return result;
}

Term Fusion::multiply(const Term& a, const Term& b, const Limits& limits, Term result) {
  Descriptor how(CUDNN_BACKEND_MATMUL_DESCRIPTOR);
  how.set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
  how.finish();
  Descriptor operation(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_DESC, how);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, a.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_BDESC, b.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, result.descriptor);
  const auto limit = [&](Descriptor::Name name, const std::optional<Term>& counts) {
    if (counts) operation.set(name, counts->descriptor);
  };
  limit(CUDNN_ATTR_OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC, limits.rows);
  limit(CUDNN_ATTR_OPERATION_MATMUL_GEMM_N_OVERRIDE_DESC, limits.columns);
  limit(CUDNN_ATTR_OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC, limits.inner);
  add_operation(std::move(operation));
  return result;
}

Term Fusion::transposed(const Term& operand, DType dtype) {
  Term result = passing(dtype, operand.axes.swapped(2, 3));
  Descriptor operation(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, operand.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, result.descriptor);
  add_operation(std::move(operation));
  return result;
}

std::optional<Engine> Fusion::choose(cudnnHandle_t handle, const CallSite& site,
                                     std::int64_t scratch_bytes, std::int64_t most_bytes,
                                     Cores cores) const {
  const std::optional fused = choose_engine(handle, operations_, ids_, most_bytes, site, cores);
  if (!fused) return std::nullopt;
  const auto run = [start = fused->run, sources = sources_, scratch_bytes](
                       cudnnHandle_t running, const std::vector<void*>& arrays,
                       void* workspace) mutable {
    auto* const scratch = static_cast<std::byte*>(workspace);
    std::vector<void*> addresses;
    addresses.reserve(sources.size());
    for (Source& source : sources) {
      const auto* place = std::get_if<std::size_t>(&source);
      const auto* offset = std::get_if<Offset>(&source);
      addresses.push_back(place    ? arrays[*place]
                          : offset ? static_cast<void*>(scratch + offset->bytes)
                                   : &std::get<graph::Literal>(source));
    }
    start(running, std::move(addresses), scratch + scratch_bytes);
  };
  return Engine{scratch_bytes + fused->workspace_bytes, run};
}

Term Fusion::add_tensor(DType dtype, const StridedShape& axes,
                        const std::optional<Source>& source) {
  const std::int64_t id = ++tensors_;
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  const auto set_each = [&](Descriptor::Name name, const Shape& numbers) {
    tensor.set(name, CUDNN_TYPE_INT64, std::vector<std::int64_t>(numbers.begin(), numbers.end()));
  };
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, data_type(dtype));
  set_each(CUDNN_ATTR_TENSOR_DIMENSIONS, axes.shape);
  set_each(CUDNN_ATTR_TENSOR_STRIDES, axes.strides);
  tensor.set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id);
  tensor.set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{16});
  if (source) {
    if (std::holds_alternative<graph::Literal>(*source))
      tensor.set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, true);
    ids_.push_back(id);
    sources_.push_back(*source);
  } else {
    tensor.set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, true);
  }
  tensor.finish();
  return {std::move(tensor), axes};
}

Term Fusion::add_map(Descriptor how, const std::vector<Term>& operands, Term result) {
  constexpr Descriptor::Name roles[] = {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                                        CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                        CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  how.finish();
  Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, how);
  for (std::size_t i = 0; i < operands.size(); ++i) operation.set(roles[i], operands[i].descriptor);
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result.descriptor);
  add_operation(std::move(operation));
  return result;
}

void Fusion::add_operation(Descriptor operation) {
  operation.finish();
  operations_.push_back(std::move(operation));
}

}  // namespace sinter::calls::dnn
