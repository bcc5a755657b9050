#pragma once

#include <map>

#include "passes/ir/coordinates.hpp"
#include "passes/ir/kernel.hpp"

namespace sinter::passes {

struct Axis {
  std::int64_t extent;
  bool reduced;
  std::optional<SymInt> length = {};  ///< If the extent is only a capacity.
};

/// The condition under which something is needed; none if it always is.
using Predicate = std::optional<Ref>;

/// Appends instructions to a kernel. It works out their levels and stages, shares loads and index
/// arithmetic, and does the arithmetic of half types in float32, rounding after each op.
class KernelBuilder {
 public:
  /// Variable `i` of an `Index` is `axes[i]`.
  explicit KernelBuilder(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  Ref parameter(const graph::Literal& literal, DType dtype, std::optional<NumberId> variable = {});
  /// A number that is part of a formula. Equal ones are one parameter.
  Ref constant(double value, DType dtype);
  Ref integer(const Index& index);
  Ref apply(graph::Op op, DType dtype, std::vector<Ref> operands);
  Ref apply(const graph::CustomFunction& function, DType dtype, std::vector<Ref> operands);
  /// An integer `floor_divide` or `remainder`, by a parameter that is sure to be positive.
  Ref divide(graph::Op op, Ref dividend, Ref divisor);
  Ref load(ValueId array, DType dtype, const Index& address, Predicate predicate);
  bool has_loaded(ValueId array, const Index& address, Predicate predicate) const {
    return loads_.contains({array, address, predicate});
  }
  Ref cast(Ref value, DType dtype);
  /// Reductions of one element share their state if they can.
  Ref reduce(graph::Combiner combiner, DType dtype, Ref element, const Index& position = 0);
  /// One step of a fold: `element` combined with the result so far, if there is one yet.
  Ref fold(graph::Combiner combiner, std::optional<Ref> so_far, Ref element);
  /// Likewise for a sum, which may take in unrounded a `product` that nothing else uses.
  Ref add_product(std::optional<Ref> so_far, Ref product);
  Ref scan(graph::Combiner combiner, Ref element, bool may_overflow);
  Ref check(ValueId fault, Ref index, std::int64_t extent, Predicate predicate);
  Ref store(ValueId array, DType dtype, const Index& address, Ref value,
            graph::Op op = graph::Op::copy, Predicate predicate = {});
  /// A store whose address several points may share.
  void scatter(ValueId array, DType dtype, const Index& address, Ref value, graph::Op op,
               Predicate predicate, bool in_runs);
  /// Adds `element` at `place` in whichever of the array's `partials` rows its own row is dealt to.
  void add_to_partial(ValueId array, std::int64_t partials, const Index& place, Ref element);

  DType dtype_of(Ref ref) const { return code_[ref].dtype; }

  /// `a`, and `b` as well.
  Ref both(Predicate a, Ref b);
  /// `predicate`, and `bounds` as well.
  Predicate narrowed(Predicate predicate, std::span<const Bound> bounds);

  /// A result that is known to be in `[0, extent)`, for use in addresses.
  static Index as_index(Ref value, std::int64_t extent) {
    return Index::variable(first_runtime_variable + number(value), extent);
  }

  /// The kernel, with its axes ordered and collapsed.
  Kernel finish(Traversal traversal);

 private:
  Ref add(Instruction instruction);
  Ref whole_number(std::int64_t number);
  Ref quotient(const Index::Quotient& quotient);
  Ref computed(const Index::Term& term);
  Ref holds(const Bound& bound);
  Instruction addressed(Instruction::Kind kind, DType dtype, const Index& index);

  std::vector<Axis> axes_;
  Table<Ref, Instruction> code_;
  std::map<std::tuple<ValueId, Index, Predicate>, Ref> loads_;
  std::map<std::pair<Index, Index>, Ref> bounds_;
  std::map<std::pair<Ref, Ref>, Ref> conjunctions_;
  std::map<std::pair<Ref, std::int64_t>, Ref> carries_;
  std::map<std::pair<double, DType>, Ref> constants_;
  std::map<std::pair<Ref, DType>, Ref> casts_;
  std::map<std::pair<Ref, graph::Combiner>, Ref> states_;
  std::map<std::pair<Index, std::int64_t>, Ref> quotients_;
};

}  // namespace sinter::passes
