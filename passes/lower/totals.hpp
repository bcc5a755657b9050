// Lowers reductions and scans so that nothing overflows or cancels on the way to a result that fits
// its dtype, in whatever order a back end takes the elements.
//
// A sum of floats runs twice over: as it is, and with its terms shrunk by a power of two. Where the
// first is finite it is the answer, and has lost nothing to underflow. The second cannot overflow.
// That would double the cost of a scan, so each back end keeps those in range itself.
#pragma once

#include <functional>

#include "passes/lower/kernel_builder.hpp"

namespace sinter::passes {

/// Adds the instructions for one reduction or scan to a kernel.
class Totals {
 public:
  /// Each result combines `count` elements. Unless a sum `may_overflow`, it runs only once.
  Totals(KernelBuilder& builder, graph::Combiner combiner, SymInt count, bool may_overflow)
      : builder_(builder), combiner_(combiner), count_(count), may_overflow_(may_overflow) {}

  /// The reduction along a row, as `dtype`. A mean is added up and divided in `working`.
  Ref reduce(DType dtype, DType working, Ref element, const Index& position);
  Ref scan(Ref element);
  Ref fold(std::vector<Ref> elements);

  /// The sum or mean, given a plain `total` that cannot have overflowed.
  Ref divided(Ref total);

 private:
  using AddUp = std::function<Ref(const std::vector<Ref>&)>;

  Ref add_up(const std::vector<Ref>& terms, const AddUp& total);
  Ref by_parts(const std::vector<Ref>& terms, const AddUp& total);
  Ref either(Ref plain, Ref shrunk);
  Ref excess(Ref gap);
  Ref fold_product(std::vector<Ref> factors);
  Ref fold_plainly(graph::Combiner combiner, const std::vector<Ref>& elements);
  std::vector<Ref> each(graph::Op op, DType dtype, std::vector<Ref> values);

  KernelBuilder& builder_;
  graph::Combiner combiner_;
  SymInt count_;
  bool may_overflow_;
};

/// A partial has no registers for a second sum, so its terms are shrunk by as many as it can have.
/// That rounds those within 2^7 of the subnormal range.
Ref into_partial(KernelBuilder& builder, Ref term);
Ref out_of_partials(KernelBuilder& builder, Ref total);

/// Whether a partial sum of `terms` can overflow where what `combiner` makes of them all does not.
bool may_overflow_on_the_way(const Program& program, graph::Combiner combiner, ValueId terms);

}  // namespace sinter::passes
