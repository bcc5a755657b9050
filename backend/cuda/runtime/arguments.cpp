#include "backend/cuda/runtime/arguments.hpp"

#include <algorithm>
#include <cstring>

namespace sinter::cuda {
namespace {

using Kind = Argument::Kind;

graph::Literal word(std::uint64_t bits) { return {{bits, 0}}; }
graph::Literal word(const void* address) { return word(reinterpret_cast<std::uintptr_t>(address)); }

graph::Literal value_of(const Argument& argument, const backend::Bindings& memory) {
  if (argument.kind == Kind::offset)
    return word(static_cast<std::uint64_t>(memory.value_of(argument.offset)));
  if (argument.kind == Kind::reciprocal)
    return reciprocal_of(memory.variables[argument.number], argument.dtype);
  if (argument.kind == Kind::pass_steps) return word(static_cast<std::uint64_t>(memory.pass.steps));
  if (argument.kind == Kind::is_last_pass) return word(std::uint64_t{memory.pass.is_last});
  const backend::BoundsCheck& check = *memory.checks.at(argument.array);
  return argument.kind == Kind::fault_record ? word(check.record()) : word(check.serial());
}

}  // namespace

Arguments::Arguments(const Generated& kernel, const passes::Plan& plan, void* counters)
    : bytes_(kernel.parameter_bytes) {
  parameters_.reserve(kernel.parameters);
  for (std::size_t i = 0; i < kernel.parameters; ++i)
    parameters_.push_back(&bytes_[i * parameter_pitch]);
  add(kernel.arguments, plan, counters);
}

Arguments::Arguments(std::span<const Argument> words, const passes::Plan& plan)
    : bytes_(words.back().place + words.back().size) {
  add(words, plan, nullptr);
}

Arguments::Arguments(const Arguments& other)
    : bytes_(other.bytes_),
      pointers_(other.pointers_),
      numbers_(other.numbers_),
      others_(other.others_) {
  for (std::size_t i = 0; i < other.parameters_.size(); ++i)
    parameters_.push_back(&bytes_[i * parameter_pitch]);
}

void Arguments::add(std::span<const Argument> arguments, const passes::Plan& plan, void* counters) {
  for (const Argument& argument : arguments) {
    const auto place = static_cast<std::uint32_t>(argument.place);
    switch (argument.kind) {
      case Kind::bytes: put(place, argument.size, argument.bytes); break;
      case Kind::counters: put(place, argument.size, word(counters)); break;
      case Kind::number:
        numbers_.push_back({place, static_cast<std::uint32_t>(argument.size), argument.number});
        break;
      case Kind::array:
        pointers_.push_back({place, plan.slot_of[argument.array],
                             argument.offset * itemsize(plan.program[argument.array].dtype)});
        break;
      case Kind::workspace:
        pointers_.push_back({place, argument.workspace, argument.offset});
        break;
      default: others_.push_back(argument);
    }
  }
}

inline bool Arguments::put(std::size_t place, std::size_t size, const graph::Literal& value) {
  const auto replace = [&](std::size_t count) {
    const bool differs = std::memcmp(&bytes_[place], value.bits.data(), count) != 0;
    std::memcpy(&bytes_[place], value.bits.data(), count);
    return differs;
  };
  // A known size needs no call.
  return size == 4 ? replace(4) : size == 8 ? replace(8) : replace(size);
}

bool Arguments::vary() const {
  return !numbers_.empty() || !others_.empty() ||
         std::ranges::any_of(pointers_, [](const Pointer& any) { return any.bytes.varies(); });
}

bool Arguments::bind(const backend::Bindings& memory) {
  bool changed = false;
  for (const auto& [place, slot, bytes] : pointers_) {
    changed |= put(place, sizeof(void*), word(memory.slots[slot]->data + memory.value_of(bytes)));
  }
  for (const auto& [place, size, id] : numbers_) changed |= put(place, size, memory.variables[id]);
  for (const Argument& other : others_)
    changed |= put(other.place, other.size, value_of(other, memory));
  return changed;
}

}  // namespace sinter::cuda
