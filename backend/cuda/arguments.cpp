#include "backend/cuda/arguments.hpp"

namespace sinter::cuda {

std::vector<graph::Literal> bind_arguments(const Generated& kernel, const passes::Step& step,
                                           const backend::Bindings& memory, void* counters) {
  const auto pointer = [](const void* address) {
    return graph::Literal{{reinterpret_cast<std::uintptr_t>(address), 0}};
  };
  const auto value_of = [&](const Argument& argument) -> graph::Literal {
    using Kind = Argument::Kind;
    switch (argument.kind) {
      case Kind::array: return pointer(memory.at(argument.array, argument.offset));
      case Kind::workspace:
        return pointer(memory.slots[step.workspace.value()]->data + argument.offset);
      case Kind::counters: return pointer(counters);
      case Kind::fault_record: return pointer(memory.checks.at(argument.array)->record());
      case Kind::fault_serial: return {{memory.checks.at(argument.array)->serial(), 0}};

      case Kind::bytes: break;
    }
    return argument.bytes;
  };
  std::vector<graph::Literal> values;
  values.reserve(kernel.arguments.size());
  for (const Argument& argument : kernel.arguments) values.push_back(value_of(argument));
  return values;
}

}  // namespace sinter::cuda
