#pragma once

#include "passes/ir/routine.hpp"
#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// All the stages of a stencil, in one pass. Only `fuse_stages` makes such a call.
struct StencilCall final : CallWithRoutines {
  std::string_view name() const override { return "stages"; }
  graph::Types results(const graph::Types& /*operands*/) const override { return types; }
  void write_key(graph::KeyWriter& key) const override {
    key.put(reinterpret_cast<std::uintptr_t>(this));
  }
  /// The CUDA back end defines it.
  std::vector<const Routine*> routines() const override;

  /// The array of each place is a position among the operands and then the results, and its offset
  /// counts from that array's start.
  FusedSteps fused;
  graph::Types types;
  /// For each operand, whether the stencil takes it for row-major. If not, it is an input, whose
  /// strides never change.
  std::vector<bool> is_row_major;
};

}  // namespace sinter::passes
