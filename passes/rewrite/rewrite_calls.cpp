#include "passes/rewrite/rewrite_calls.hpp"

#include <algorithm>

#include "passes/ir/routine.hpp"

namespace sinter::passes {

Program rewrite_calls(Program program, const Options& options, const Hardware& hardware) {
  std::vector<CallWithRoutines::Rewrite> rewrites;  // In the order of the calls.
  for (const Value& value : program.values) {
    if (!value.routing || !value.routing->routine) continue;
    const auto own =
        static_cast<const CallWithRoutines&>(*value.as<graph::Invoke>()->call).rewrite();
    if (own && std::ranges::find(rewrites, own) == rewrites.end()) rewrites.push_back(own);
  }
  for (const auto run : rewrites) {
    if (run(program, options, hardware)) program = dce(std::move(program));
  }
  return program;
}

}  // namespace sinter::passes
