#include "passes/plan/verify.hpp"

#include <gtest/gtest.h>

#include "passes/plan/make_plan.hpp"

namespace sinter::passes {
namespace {

Program negation() {
  Program program;
  program.inputs.add({.bytes = 16});
  const ValueId x = program.values.add({graph::Stored{{0, {1}}}, float32, {4}});
  program.outputs = {program.values.add({graph::Map{graph::Op::negate}, float32, {4}, {x}})};
  return program;
}

TEST(Verifier, CatchesAnOperandOfTheWrongShape) {
  Program program = negation();
  EXPECT_NO_THROW(verified("test", program));
  program.values[program.outputs[0]].shape = {5};
  EXPECT_THROW(verified("test", program), std::logic_error);
}

TEST(Verifier, CatchesAnOverwrittenInputAndAShortSlot) {
  const Plan plan = make_plan(negation(), {}, {});
  Plan overwriting = plan;
  overwriting.slot_of[plan.outputs[0].base] = SlotId{0};
  EXPECT_THROW(verified(overwriting), std::logic_error);
  Plan too_short = plan;
  too_short.slots[SlotId{1}].bytes = 12;
  EXPECT_THROW(verified(too_short), std::logic_error);
}

}  // namespace
}  // namespace sinter::passes
