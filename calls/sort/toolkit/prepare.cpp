#include "calls/sort/toolkit/prepare.hpp"

#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/sort/toolkit/cub.hpp"

namespace sinter::calls {

backend::Command prepare_on_cub(const CallSite& site, const passes::Step& step) {
  using cuda::RadixSort;
  using Key = RadixSort::Key;
  const SortStep sort(site);
  const bool wide = itemsize(sort.dtype) == 8;
  const RadixSort bare{graph::is_inexact(sort.dtype) ? (wide ? Key::float64 : Key::float32)
                                                     : (wide ? Key::uint64 : Key::uint32),
                       sort.sort.gives_positions, sort.sort.radix_bits,
                       static_cast<std::uint32_t>(sort.length),
                       static_cast<std::size_t>(step.workspace_bytes)};
  const auto call = [](const RadixSort& line, CUstream stream) {
    const char* error = radix_sort(line, stream);
    if (error) fail<DeviceError>("CUB's sort failed: {}", error);
  };
  const cuda::Queue& queue = cuda::libraries_of(site.hardware).queue();
  const cuda::ContextScope scope(queue.context());
  call(bare, queue.own_stream());
  return [sort, &step, &queue, bare, call](const backend::Bindings& memory) {
    RadixSort line = bare;
    line.workspace = memory.workspace(step);
    for (std::int64_t first = 0; first < sort.lines * sort.length; first += sort.length) {
      line.source = memory.at(sort.source) + first * itemsize(sort.dtype);
      line.result = memory.at(sort.result, first);
      call(line, queue.stream());
    }
  };
}

}  // namespace sinter::calls
