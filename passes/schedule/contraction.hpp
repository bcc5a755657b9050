#pragma once

#include <array>

#include "passes/ir/kernel.hpp"

namespace sinter::passes {

/// A reduction that is a matrix product in disguise: each thing that it loads lacks one of two kept
/// axes. So a tile of results along those axes needs only a line of operands for each.
struct Contraction {
  /// The rows of the results, or their columns.
  struct Side {
    std::size_t axis;
    std::vector<Ref> staged = {};  ///< What the pairs need that varies along this axis alone.
    std::vector<Ref> loads = {};   ///< All that those are computed from.
    Ref leader = {};               ///< The largest of the loads.
  };

  std::array<Side, 2> sides;
  std::vector<Ref> staged = {};  ///< Of both sides.
  std::vector<Ref> reductions = {};
  Section pairs = {};     ///< Takes one term into the reductions.
  Section epilogue = {};  ///< What becomes of one result.
  std::vector<Ref> outer_reductions = {};
  bool is_symmetric = false;  ///< The two sides stage the same values, as in a covariance.
  Section conclusion = {};    ///< What becomes of a result of those.
};

/// The kernel as a contraction, if it is one. If it is nested, the columns are an outer axis.
std::optional<Contraction> as_contraction(const Kernel& kernel);

}  // namespace sinter::passes
