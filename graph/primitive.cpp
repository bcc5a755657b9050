#include "graph/primitive.hpp"

#include "graph/custom.hpp"

namespace sinter::graph {

template <class Kind>
  requires std::is_aggregate_v<Kind>
Primitive::Primitive(Kind kind) : PrimitiveKinds(std::move(kind)) {}

template Primitive::Primitive(Stored);
template Primitive::Primitive(Constant);
template Primitive::Primitive(Iota);
template Primitive::Primitive(Map);
template Primitive::Primitive(View);
template Primitive::Primitive(Reshape);
template Primitive::Primitive(Reduce);
template Primitive::Primitive(UnrolledReduce);
template Primitive::Primitive(PartialReduce);
template Primitive::Primitive(Scan);
template Primitive::Primitive(CheckIndex);
template Primitive::Primitive(Gather);
template Primitive::Primitive(Update);
template Primitive::Primitive(Scatter);
template Primitive::Primitive(Blank);
template Primitive::Primitive(Gemm);
template Primitive::Primitive(GemmList);
template Primitive::Primitive(Kron);
template Primitive::Primitive(BatchNorm);
template Primitive::Primitive(Convolution);
template Primitive::Primitive(Pooling);
template Primitive::Primitive(Sort);
template Primitive::Primitive(Result);

Primitive::Primitive(const Primitive& other) = default;
Primitive::Primitive(Primitive&& other) noexcept = default;
Primitive& Primitive::operator=(const Primitive& other) = default;
Primitive& Primitive::operator=(Primitive&& other) noexcept = default;
Primitive::~Primitive() = default;

bool Primitive::operator==(const Primitive& other) const {
  return static_cast<const PrimitiveKinds&>(*this) == static_cast<const PrimitiveKinds&>(other);
}

bool is_row_major(const Layout& layout, const Shape& shape) {
  const PerAxis dense = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && layout.strides[axis] != dense[axis]) return false;
  }
  return true;
}

std::string_view name(const Primitive& primitive) {
  using Name = std::string_view;
  return std::visit(
      Overloaded{
          [](const Stored&) -> Name { return "input"; },
          [](const Constant&) -> Name { return "constant"; },
          [](Iota) -> Name { return "iota"; },
          [](Map map) -> Name { return map.custom ? map.custom->name : info(map.op).name; },
          [](const View&) -> Name { return "view"; },
          [](Reshape) -> Name { return "reshape"; },
          [](const Reduce& reduce) { return name(reduce.combiner); },
          [](const UnrolledReduce& fold) { return name(fold.combiner); },
          [](const PartialReduce&) -> Name { return "subtotals"; },
          [](const Scan& scan) {
            constexpr Name names[] = {"cumsum", "cumprod", "cummin", "cummax"};
            return names[static_cast<std::size_t>(scan.combiner)];
          },
          [](const CheckIndex&) -> Name { return "check_index"; },
          [](const Gather&) -> Name { return "gather"; },
          [](const Update&) -> Name { return "update"; },
          [](const Scatter&) -> Name { return "scatter"; },
          [](Blank) -> Name { return "blank"; },
          [](Gemm) -> Name { return "gemm"; },
          [](const GemmList&) -> Name { return "gemm_batched"; },
          [](Kron) -> Name { return "kron_matvec"; },
          [](const BatchNorm& norm) {
            constexpr Name names[] = {"batch_norm", "batch_norm_inference", "batch_norm_backward"};
            return names[static_cast<std::size_t>(norm.pass)];
          },
          [](const Convolution& convolution) {
            constexpr Name names[] = {"conv", "conv_transpose", "conv_weight_gradient"};
            return names[static_cast<std::size_t>(convolution.pass)];
          },
          [](const Pooling& pooling) -> Name {
            if (pooling.kind == Pooling::Kind::max)
              return pooling.backward ? "max_pool_backward" : "max_pool";
            return pooling.backward ? "avg_pool_backward" : "avg_pool";
          },
          [](const Sort& sort) -> Name { return sort.gives_positions ? "argsort" : "sort"; },
          [](Result) -> Name { return "result"; },
      },
      primitive);
}

}  // namespace sinter::graph
