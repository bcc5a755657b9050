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
template Primitive::Primitive(Roll);
template Primitive::Primitive(Reduce);
template Primitive::Primitive(UnrolledReduce);
template Primitive::Primitive(PartialReduce);
template Primitive::Primitive(Scan);
template Primitive::Primitive(CheckIndex);
template Primitive::Primitive(Gather);
template Primitive::Primitive(Update);
template Primitive::Primitive(Scatter);
template Primitive::Primitive(Blank);
template Primitive::Primitive(Invoke);
template Primitive::Primitive(Result);

Primitive::Primitive(const Primitive& other) = default;
Primitive::Primitive(Primitive&& other) noexcept = default;
Primitive& Primitive::operator=(const Primitive& other) = default;
Primitive& Primitive::operator=(Primitive&& other) noexcept = default;
Primitive::~Primitive() = default;

bool Primitive::operator==(const Primitive& other) const {
  return static_cast<const PrimitiveKinds&>(*this) == static_cast<const PrimitiveKinds&>(other);
}

bool operator==(const Invoke& a, const Invoke& b) {
  std::vector<std::uint64_t> keys[2];
  append_key(*a.call, keys[0]);
  append_key(*b.call, keys[1]);
  return keys[0] == keys[1] && a.several == b.several;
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
          [](const Roll&) -> Name { return "roll"; },
          [](const Reduce& reduce) { return name(reduce.combiner); },
          [](const UnrolledReduce& unrolled) { return name(unrolled.combiner); },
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
          [](const Invoke& invoke) { return invoke.call->name(); },
          [](Result) -> Name { return "result"; },
      },
      primitive);
}

}  // namespace sinter::graph
