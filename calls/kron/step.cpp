#include "calls/kron/step.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace sinter::passes {

KronStep kron_step(const Program& program, ValueId id) {
  const Value& call = program[id];
  KronStep step{call.dtype,
                call.shape[0],
                call.shape[1],
                call.shape[2],
                call.shape[3],
                alias(program, call.operands[0]),
                id};
  std::int64_t factor_room = 0;
  for (const ValueId operand : call.operands | std::views::drop(1)) {
    step.factors.push_back({static_cast<int>(program[operand].shape[1]), alias(program, operand)});
    factor_room += step.factors.back().room();
  }
  const std::int64_t tile = graph::Kron::tile_elements(call.dtype);
  step.width = std::min(step.inner, tile / step.length);
  while (step.inner % step.width != 0) --step.width;
  // Half a tile leaves room for more blocks, whose loads hide one another's arithmetic.
  if (step.width == step.inner) {
    step.slabs = std::max<std::int64_t>(tile / 2 / (step.length * step.width + factor_room), 1);
  }
  return step;
}

std::string describe(const KronStep& step) {
  return fmt::format("{} factors along lines of {}; {} lines a block", step.factors.size(),
                     step.length, step.slabs * step.width);
}

}  // namespace sinter::passes
