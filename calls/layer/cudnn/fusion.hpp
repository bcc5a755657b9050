// A graph of one operation or more, which cuDNN runs as one if it knows their pattern.
#pragma once

#include <variant>

#include "calls/layer/cudnn/ranking.hpp"
#include "calls/layer/strided_shape.hpp"

namespace sinter::calls::dnn {

class Fusion {
 public:
  /// A tensor of the graph.
  struct Term {
    Descriptor descriptor;
    StridedShape axes;
  };

  /// For each sequence, how many of a product's rows, columns and inner terms count, if not all do.
  struct Limits {
    std::optional<Term> rows, columns, inner;
  };

  /// The array at `place` among the operands and then the results.
  Term array(std::size_t place, DType dtype, const StridedShape& axes);
  Term array(std::size_t place, const Tensor& like);
  /// An array that lies `offset` bytes into the workspace.
  Term scratch(std::int64_t offset, DType dtype, const StridedShape& axes);
  Term number(const Scalar& value, DType dtype);
  /// What only passes from one operation to others.
  Term passing(const Shape& shape, DType dtype = float32);
  Term passing(DType dtype, const StridedShape& axes);

  /// Each of these gives its `result`, or else a new float32 tensor like its first operand.
  Term map(cudnnPointwiseMode_t op, const std::vector<Term>& operands);
  Term map(cudnnPointwiseMode_t op, const std::vector<Term>& operands, Term result,
           DType arithmetic = float32);
  Term reduce(cudnnReduceTensorOp_t op, const Term& operand, Term result);
  Term multiply(const Term& a, const Term& b, const Limits& limits, Term result);
  Term transposed(const Term& operand, DType dtype);
  /// Each element's position along `axis`, as int32.
  Term positions(const Term& like, std::int64_t axis);
  /// A ReLU that keeps NaN. It stops at the largest finite float32, whatever it is told.
  Term rectify(const Term& operand, Term result);
  /// Any other operation on the graph's tensors.
  void add_operation(Descriptor operation);

  /// An engine whose workspace has `scratch_bytes` of such arrays, and then up to `most_bytes`.
  std::optional<Engine> choose(cudnnHandle_t handle, const CallSite& site,
                               std::int64_t scratch_bytes, std::int64_t most_bytes,
                               Cores cores = Cores::any) const;

 private:
  struct Offset {
    std::int64_t bytes;
  };
  using Source = std::variant<std::size_t, Offset, graph::Literal>;

  Term add_tensor(DType dtype, const StridedShape& axes, const std::optional<Source>& source);
  Term add_map(Descriptor how, const std::vector<Term>& operands, Term result);

  std::vector<Descriptor> operations_;
  std::int64_t tensors_ = 0;
  std::vector<std::int64_t> ids_;  // Of the tensors that have sources.
  std::vector<Source> sources_;
};

}  // namespace sinter::calls::dnn
