#include "calls/fft/isolate_spectra.hpp"

#include "calls/fft/call.hpp"

namespace sinter::calls {

using namespace passes;

namespace {

bool overwrites_operand(const Value& value) {
  const auto* call = call_as<Fourier>(value.primitive);
  return call && call->kind == Fourier::Kind::to_real;
}

// A call's result is kept if the user holds it, so only a kernel's will do.
bool is_private(const Program& program, const PerValue<int>& uses, ValueId id) {
  while (uses[id] == 1 && graph::is_view(program[id].primitive)) id = program[id].operands[0];
  return uses[id] == 1 && is<graph::Map, graph::Update>(program[id].primitive);
}

}  // namespace

bool isolate_spectra(Program& program, const Options& /*options*/, const Hardware& /*hardware*/) {
  const PerValue<int> uses = count_uses(program);
  PerValue<bool> needs_copy;
  for (const Value& value : program.values)
    needs_copy.add(overwrites_operand(value) && !is_private(program, uses, value.operands[0]));
  program = rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    if (needs_copy[old]) {
      ValueId& operand = value.operands[0];
      operand = next.values.add({graph::Map{graph::Op::copy},
                                 next[operand].dtype,
                                 next[operand].shape,
                                 {operand},
                                 value.operation,
                                 true});
    }
    return next.values.add(std::move(value));
  });
  return false;  // Nothing has become unused.
}

}  // namespace sinter::calls
