// The order in which a GPU's thread computes the terms of its patch.
#pragma once

#include "passes/ir/stencil.hpp"

namespace sinter::passes {

/// A stencil as a block goes through it. Where it walks along an axis, the steps are written out,
/// and each term is computed for the plane that lies its *lead* ahead. Its readers come to that
/// plane after a *delay*, for which it waits in registers.
class Pipeline {
 public:
  Pipeline(const Stencil& one_step, std::optional<std::size_t> streamed_axis, std::int64_t depth);

  const Stencil& stencil() const { return stencil_; }
  std::int64_t lead(TermId id) const { return leads_[id]; }
  std::int64_t delay(TermId user, const Tap& tap) const;
  std::int64_t longest_delay(TermId id) const { return longest_delays_[id]; }
  /// The planes that a block must start before the first that it stores.
  std::int64_t warm_up() const { return warm_up_; }
  /// Whether a tap reads another point of the same plane.
  bool is_sideways(const Tap& tap) const;
  /// The choice whose rare operand is all that a load is for, if the load must be made ahead.
  std::optional<TermId> only_chooser(TermId load) const { return choosers_[load]; }
  /// The fields' next values, and the terms that must be there for later planes.
  std::vector<TermId> roots() const;

 private:
  void find_choosers();

  Stencil stencil_;
  std::optional<std::size_t> axis_;
  Table<TermId, std::int64_t> leads_, longest_delays_;
  Table<TermId, std::optional<TermId>> choosers_;
  std::int64_t warm_up_ = 0;
};

/// What becomes of choices.
enum class Choices : std::uint8_t {
  usual,   ///< The tile is clear of all edges, so each is its usual operand.
  branch,  ///< The rare operand is computed only by the tiles that need it.
  select,  ///< Both operands are computed everywhere.
};

/// Terms in *stages*. A thread computes a stage point by point, and between two it trades the
/// borders of its patch with its neighbours.
struct Stages {
  std::vector<std::vector<TermId>> terms;
  Table<TermId, bool> is_computed;
  Table<TermId, bool> is_kept;  ///< For the whole patch, as it is needed after its stage.
  Table<TermId, int> stage;
};

/// Whether a choice is a branch, which comes after the other terms of its stage.
bool is_branch(const Pipeline& pipeline, TermId id, Choices choices);

/// The terms that `roots` need on the usual path, but for those that are uniform or `known`.
Stages find_stages(const Pipeline& pipeline, std::span<const TermId> roots,
                   const Table<TermId, bool>& known, Choices choices);

/// Of the terms that do not change, those that the steps read, and so are computed before them.
std::vector<TermId> find_invariants(const Pipeline& pipeline, Choices choices);

}  // namespace sinter::passes
