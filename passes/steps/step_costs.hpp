// What passes cost on a GPU, in clocks of one multiprocessor.
#pragma once

#include "passes/ir/plan.hpp"
#include "passes/steps/step_work.hpp"

namespace sinter::passes {

class StepCosts {
 public:
  StepCosts(const Stencil& stencil, const Hardware& hardware);

  /// A step by `single`, the plan that takes one.
  double single_step(const Plan& single, const StepWork& work) const;
  /// A step where each point stays with one thread.
  double lone_step(const StepWork& work) const;
  /// A pass in tiles, whose loads and stores move `unit` lanes at a time.
  double pass(const FusedSteps& fused, const Pipeline& pipeline, const StepWork& work,
              int unit) const;

 private:
  double arithmetic(const StepWork& work) const;
  double bytes_per_clock(double footprint) const;
  double block_step(const Patches& patches, const StepWork& work, double resident,
                    double edge_share) const;

  const Hardware& hardware_;
  double points_ = 1;
  double multiprocessors_;
  bool is_periodic_;
  bool is_box_;
};

/// The registers that a thread needs for its patch.
double registers_for(const Patches& patches, const StepWork& work);

}  // namespace sinter::passes
