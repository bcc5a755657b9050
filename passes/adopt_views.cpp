#include "passes/adopt_views.hpp"

#include "passes/alias.hpp"

namespace sinter::passes {

Program adopt_views(Program program) {
  for (const Value& write : program.values) {
    if (!graph::is_write(write.recipe)) continue;
    const std::optional<Alias> found = try_alias(program, write.operands[0]);
    if (!found || !is<graph::Stored>(program[found->base].recipe)) continue;
    Value& base = program.values[write.operands[0]];
    base.recipe = graph::Stored{found->layout};
    base.input = program[found->base].input;
    base.operands.clear();
  }
  return program;
}

}  // namespace sinter::passes
