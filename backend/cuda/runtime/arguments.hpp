#pragma once

#include "backend/cuda/codegen/codegen.hpp"
#include "backend/runtime/bindings.hpp"

namespace sinter::cuda {

/// The bytes of a kernel's parameters. A run rewrites only those that can change.
class Arguments {
 public:
  /// `counters` is the device's memory for split kernels and locks.
  Arguments(const Generated& kernel, const passes::Plan& plan, void* counters);
  /// The same for a table in memory, whose `words` lie end to end.
  Arguments(std::span<const Argument> words, const passes::Plan& plan);
  Arguments(const Arguments& other);
  Arguments(Arguments&&) = default;

  /// Returns whether any byte has changed.
  bool bind(const backend::Bindings& memory);

  /// Whether any may change while the buffers stay the same.
  bool vary() const;

  std::span<const std::byte> bytes() const { return bytes_; }
  /// The address of each parameter, as the driver takes them.
  void** parameters() { return parameters_.data(); }

 private:
  struct Pointer {
    std::uint32_t place;
    passes::SlotId slot;
    graph::SymInt bytes;
  };
  struct Number {
    std::uint32_t place;
    std::uint32_t size;
    graph::NumberId id;
  };

  void add(std::span<const Argument> arguments, const passes::Plan& plan, void* counters);
  bool put(std::size_t place, std::size_t size, const graph::Literal& value);

  std::vector<std::byte> bytes_;
  std::vector<void*> parameters_;
  std::vector<Pointer> pointers_;
  std::vector<Number> numbers_;
  std::vector<Argument> others_;
};

}  // namespace sinter::cuda
