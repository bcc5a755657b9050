#pragma once

#include <map>

#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// Thrown for a body that is no stencil. The reason can follow "because".
struct NotAStencil {
  std::string reason;
};

/// Appends terms to a stencil. It works out how they vary, and rounds half types as kernels do.
class TermBuilder {
 public:
  explicit TermBuilder(Stencil& stencil) : stencil_(stencil) {}

  /// Throws `NotAStencil` once there are too many for one kernel.
  Tap add(Term term);
  Tap number(const Number& number);
  Tap constant(double value, DType dtype);
  Tap integer(std::int64_t value);
  Tap apply(graph::Op op, DType dtype, std::vector<Tap> operands);
  Tap cast(Tap value, DType dtype);
  /// `inside` for the points that are in all the windows, and `outside` for the rest.
  Tap choose(std::vector<AxisWindow> windows, const Tap& inside, const Tap& outside,
             bool is_thin = false);
  /// A term that has the tap's value at its own point.
  TermId unshifted(const Tap& tap);
  /// `tap`, `by` further along an axis. A shift that is shorter the other way round goes that way,
  /// and makes the axis periodic.
  Tap shifted(Tap tap, std::size_t axis, std::int64_t by);
  /// The sum of real or integer `terms`. If it `may_overflow` on the way, it is also added up
  /// shrunk, as kernels do.
  Tap sum(const std::vector<Tap>& terms, bool may_overflow);

  DType dtype_of(const Tap& tap) const { return stencil_[tap.term].dtype; }

 private:
  Stencil& stencil_;
  std::map<std::pair<Tap, DType>, Tap> casts_;
  std::map<std::pair<double, DType>, Tap> constants_;
};

}  // namespace sinter::passes
