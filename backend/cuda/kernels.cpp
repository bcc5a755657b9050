#include "backend/cuda/kernels.hpp"

#include "backend/counters.hpp"
#include "backend/cuda/arguments.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace sinter::cuda {

Kernels::Kernels(Queue queue, int architecture, void* counters)
    : queue_(queue), architecture_(architecture), counters_(counters) {
  clear(counters, passes::most_split_blocks * 4);
}

void Kernels::clear(void* memory, std::int64_t bytes) const {
  const ContextScope scope(queue_.context);
  check(driver().cuMemsetD32Async(device_pointer(memory), 0, static_cast<std::size_t>(bytes / 4),
                                  queue_.stream),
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

  return [this, &step, function, kernel = std::move(generated)](const backend::Bindings& memory) {
    std::vector<graph::Literal> values = bind_arguments(kernel, step, memory, counters_);
    if (kernel.cleared_bytes > 0)
      clear(memory.slots[step.workspace.value()]->data, kernel.cleared_bytes);
    launch(function, kernel.grid, values);
  };
}

void Kernels::launch(CUfunction function, const Grid& grid,
                     std::span<graph::Literal> values) const {
  std::vector<void*> addresses;
  addresses.reserve(values.size());
  for (graph::Literal& value : values) addresses.push_back(value.bits.data());
  const ContextScope scope(queue_.context);
  check(driver().cuLaunchKernel(function, grid.blocks, 1, 1, grid.threads, 1, 1, 0, queue_.stream,
                                addresses.data(), nullptr),
        "launching a kernel");
}

}  // namespace sinter::cuda
