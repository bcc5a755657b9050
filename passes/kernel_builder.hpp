#pragma once

#include <map>

#include "passes/index.hpp"
#include "passes/kernel.hpp"

namespace sinter::passes {

struct Axis {
  std::int64_t extent;
  bool reduced;
};

/// Appends instructions to a kernel. It works out their levels and stages, shares loads and index
/// arithmetic, and does the arithmetic of half types in float32, rounding after each op.
class KernelBuilder {
 public:
  /// Variable `i` of an `Index` is `axes[i]`.
  explicit KernelBuilder(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  Ref parameter(const graph::Literal& literal, DType dtype);
  Ref integer(const Index& index);
  Ref apply(graph::Op op, DType dtype, std::vector<Ref> operands);
  Ref load(ValueId array, DType dtype, const Index& address);
  Ref reduce(graph::Combiner combiner, DType dtype, Ref element, const Index& position);
  void store(ValueId array, const Index& address, Ref value);

  /// The kernel, with its axes ordered and collapsed.
  Kernel finish(Traversal traversal);

 private:
  Ref add(Instruction instruction);
  Ref cast(Ref value, DType dtype);
  Ref whole_number(std::int64_t number);
  Ref quotient(const Index::Quotient& quotient);
  Instruction addressed(Instruction::Kind kind, DType dtype, const Index& index);

  std::vector<Axis> axes_;
  Table<Ref, Instruction> code_;
  std::map<std::pair<ValueId, Index>, Ref> loads_;
  std::map<std::pair<Ref, DType>, Ref> casts_;
  std::map<std::pair<Index, std::int64_t>, Ref> quotients_;
};

}  // namespace sinter::passes
