#include "backend/cuda/kernels.hpp"

#include "backend/counters.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace sinter::cuda {

Kernels::Kernels(Queue queue, int architecture, void* counters)
    : queue_(queue), architecture_(architecture), counters_(counters) {
  const ContextScope scope(queue.context);
  check(driver().cuMemsetD32Async(device_pointer(counters), 0, passes::most_split_blocks,
                                  queue.stream),
        "clearing memory");
}

CUfunction Kernels::function_for(const Generated& generated, bool fast_math) {
  std::string key = generated.function + (fast_math ? "fast" : "exact");
  if (const auto found = functions_.find(key); found != functions_.end()) return found->second;

  const std::string binary = compile(generated.complete_source(), architecture_, fast_math);
  ++backend::counters.compilations;
  const ContextScope scope(queue_.context);
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData(&module, binary.data()), "loading a kernel");
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, module, generated.entry_point.c_str()),
        "finding a kernel");
  return functions_.emplace(std::move(key), function).first->second;
}

backend::Launch Kernels::prepare(const passes::Step& step, const Options& options) {
  Generated generated = generate(std::get<passes::KernelStep>(step.work), step.name);
  CUfunction function = function_for(generated, options.fast_math);

  return [this, &step, function, two_passes = generated.two_passes,
          arguments = std::move(generated.arguments)](const backend::Bindings& memory) {
    if (two_passes) launch(function, step, arguments, memory, true);
    launch(function, step, arguments, memory, false);
  };
}

void Kernels::launch(CUfunction function, const passes::Step& step, std::vector<Argument> arguments,
                     const backend::Bindings& memory, bool is_first_pass) const {
  using Kind = Argument::Kind;
  std::vector<void*> values;
  values.reserve(arguments.size());
  for (Argument& argument : arguments) {
    std::uint64_t& word = argument.bytes.bits[0];
    switch (argument.kind) {
      case Kind::array: word = device_pointer(memory.at(argument.array, argument.offset)); break;
      case Kind::workspace:
        word = device_pointer(memory.slots[step.workspace.value()]->data);
        break;
      case Kind::counters: word = device_pointer(counters_); break;
      case Kind::fault_record:
        word = device_pointer(memory.checks.at(argument.array)->record());
        break;
      case Kind::fault_serial: word = memory.checks.at(argument.array)->serial(); break;
      case Kind::is_first_pass: word = is_first_pass ? 1 : 0; break;
      case Kind::bytes: break;
    }
    values.push_back(&word);
  }
  const auto& schedule =
      std::get<passes::GpuSchedule>(std::get<passes::KernelStep>(step.work).schedule);
  const ContextScope scope(queue_.context);
  check(driver().cuLaunchKernel(function, static_cast<unsigned>(schedule.kept_blocks),
                                static_cast<unsigned>(schedule.splits), 1,
                                static_cast<unsigned>(schedule.block_threads()), 1, 1, 0,
                                queue_.stream, values.data(), nullptr),
        "launching a kernel");
}

}  // namespace sinter::cuda
