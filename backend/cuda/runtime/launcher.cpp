#include "backend/cuda/runtime/launcher.hpp"

#include <algorithm>

#include "backend/cuda/runtime/command_buffer.hpp"
#include "calls/layer/repair_kernels.hpp"
#include "calls/sort/toolkit/radix_sort.hpp"
#include "graph/base/api_scope.hpp"
#include "passes/report/explain.hpp"

namespace sinter::cuda {
namespace {

// Whether starting it may take the host longer than running it takes the GPU.
bool is_brief(passes::Launch launch) {
  constexpr std::int64_t most_bytes = 32 << 20;
  std::int64_t bytes = 0;
  for (const passes::Step& step : launch)
    bytes += std::min(step.bytes_read + step.bytes_written, most_bytes);
  return bytes < most_bytes;
}

backend::Command prepare_radix_sort(const passes::Step& step, Queue& queue) {
  using Key = RadixSort::Key;
  const auto& sort = std::get<passes::SortStep>(step.work);
  const bool wide = itemsize(sort.dtype) == 8;
  const RadixSort bare{graph::is_inexact(sort.dtype) ? (wide ? Key::float64 : Key::float32)
                                                     : (wide ? Key::uint64 : Key::uint32),
                       sort.sort.gives_positions, sort.sort.radix_bits,
                       static_cast<std::uint32_t>(sort.length),
                       static_cast<std::size_t>(step.workspace_bytes)};
  const auto call = [](const RadixSort& line, CUstream stream) {
    const char* error = radix_sort(line, stream);
    if (error) graph::fail<DeviceError>("CUB's sort failed: {}", error);
  };
  const ContextScope scope(queue.context());
  call(bare, queue.own_stream());
  return [&sort, &step, &queue, bare, call](const backend::Bindings& memory) {
    RadixSort line = bare;
    line.workspace = memory.workspace(step);
    for (std::int64_t first = 0; first < sort.lines * sort.length; first += sort.length) {
      line.source = memory.at(sort.source) + first * itemsize(sort.dtype);
      line.result = memory.at(sort.result, first);
      call(line, queue.stream());
    }
  };
}

// The driver has read ordinary memory by the time that it returns.
backend::Command prepare_table(const Generated& kernel, const passes::Step& step,
                               const passes::Plan& plan, Queue& queue) {
  return [table = std::make_shared<Arguments>(kernel.table, plan), &step,
          &queue](const backend::Bindings& memory) {
    table->bind(memory);
    check(driver().cuMemcpyHtoDAsync(device_pointer(memory.workspace(step)), table->bytes().data(),
                                     table->bytes().size(), queue.stream()),
          "copying a table to the GPU");
  };
}

}  // namespace

Launcher::Launcher(Queue& queue, const passes::Hardware& hardware, void* counters)
    : queue_(queue),
      hardware_(hardware),
      counters_(counters),
      kernels_(queue, hardware.architecture),
      cublas_(queue),
      cublas_lt_(queue),
      cudnn_(queue) {
  const Queue::Turn turn(queue);
  clear(counters, passes::counter_bytes);
}

void Launcher::clear(void* memory, std::int64_t bytes) const {
  check(driver().cuMemsetD32Async(device_pointer(memory), 0, static_cast<std::size_t>(bytes / 4),
                                  queue_.stream()),
        "clearing memory");
}

std::optional<std::int64_t> Launcher::workspace_for(const passes::GemmStep& gemm, bool fast_math) {
  return gemm.needs_cublas_lt() ? cublas_lt_.workspace_for(gemm, fast_math) : 0;
}

std::optional<std::int64_t> Launcher::workspace_for(const passes::Layer& layer, bool fast_math) {
  const std::shared_ptr routine = cudnn_.routine_for(layer, fast_math);
  return routine ? std::optional(routine->workspace_bytes) : std::nullopt;
}

backend::Command Launcher::prepare_call(const passes::Step& step, const Options& options) {
  if (const auto* gemm = std::get_if<passes::GemmStep>(&step.work)) {
    return gemm->needs_cublas_lt() ? cublas_lt_.prepare(step, options)
                                   : cublas_.prepare(*gemm, options);
  }
  const auto* call = std::get_if<passes::LayerStep>(&step.work);
  if (!call) return prepare_radix_sort(step, queue_);
  const std::shared_ptr routine = cudnn_.routine_for(call->layer, options.fast_math);
  if (!routine || routine->workspace_bytes > step.workspace_bytes) {
    graph::fail<DeviceError>("cuDNN declines a call that it had accepted");
  }
  return [this, &step, call, routine](const backend::Bindings& memory) {
    std::vector<void*> arrays(call->arrays.size());
    std::ranges::transform(call->arrays, arrays.begin(),
                           [&](const passes::Alias& array) { return memory.at(array); });
    cudnn_.run(*routine, std::move(arrays), memory.workspace(step));
  };
}

backend::Command Launcher::prepare(const passes::Plan& plan,
                                   std::span<const passes::Launch> launches,
                                   const Options& options) {
  std::vector<backend::Command> all;
  std::vector<std::shared_ptr<CommandBuffer>> buffers;
  CommandBuffer* open = nullptr;
  const auto interrupt = [&](backend::Command launch) {
    all.push_back(std::move(launch));
    open = nullptr;
  };
  const auto add = [&](const Generated& kernel, passes::Launch launch) {
    if (kernel.cleared_bytes > 0) {
      interrupt([this, slot = launch[0].workspace.value(), bytes = kernel.cleared_bytes](
                    const backend::Bindings& memory) { clear(memory.slots[slot]->data, bytes); });
    }
    if (!kernel.table.empty()) interrupt(prepare_table(kernel, launch[0], plan, queue_));
    if (!open || !open->takes(is_brief(launch))) {
      open = buffers.emplace_back(std::make_shared<CommandBuffer>(queue_, is_brief(launch))).get();
      all.emplace_back([open](const backend::Bindings& memory) { open->start(memory); });
    }
    open->add(title(launch[0], hardware_), kernels_.request(kernel, options.fast_math), kernel.grid,
              {kernel, plan, counters_});
  };

  for (const passes::Launch launch : launches) {
    if (launch[0].calls_library()) {
      interrupt(backend::traced(title(launch[0], hardware_), prepare_call(launch[0], options)));
      if (const auto repair = repair_kernel(launch[0])) add(*repair, launch);
      continue;
    }
    for (const Generated& kernel : generate(launch)) add(kernel, launch);
  }
  kernels_.load_requested();
  return [this, start_all = backend::in_sequence(std::move(all)),
          buffers = std::move(buffers)](const backend::Bindings& memory) {
    for (const auto& buffer : buffers) buffer->get_ready();
    const Queue::Turn turn(queue_);
    start_all(memory);
  };
}

}  // namespace sinter::cuda
