#include "backend/cuda/kernels.hpp"

#include "backend/counters.hpp"
#include "backend/cuda/arguments.hpp"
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

  return [this, &step, function, kernel = std::move(generated)](const backend::Bindings& memory) {
    std::vector<graph::Literal> values = bind_arguments(kernel, step, memory, counters_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (kernel.arguments[i].kind != Argument::Kind::is_first_pass) continue;
      values[i].bits[0] = 1;
      launch(function, kernel.grid, values);
      values[i].bits[0] = 0;
    }
    launch(function, kernel.grid, values);
  };
}

void Kernels::launch(CUfunction function, const Grid& grid,
                     std::span<graph::Literal> values) const {
  std::vector<void*> addresses;
  addresses.reserve(values.size());
  for (graph::Literal& value : values) addresses.push_back(value.bits.data());
  const ContextScope scope(queue_.context);
  check(driver().cuLaunchKernel(function, grid.blocks_x, grid.blocks_y, 1, grid.threads, 1, 1, 0,
                                queue_.stream, addresses.data(), nullptr),
        "launching a kernel");
}

}  // namespace sinter::cuda
