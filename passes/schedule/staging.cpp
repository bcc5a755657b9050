#include "passes/schedule/staging.hpp"

#include <algorithm>
#include <bit>

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

constexpr std::int64_t largest_staged_whole = 16 * 1024;  // In bytes.

std::int64_t per_vector(DType dtype) { return vector_bytes / itemsize(dtype); }

std::vector<Ref> inner_accesses(const Kernel& kernel) {
  std::vector<Ref> found;
  for (const Ref ref : kernel.code.ids()) {
    if (kernel[ref].is_plain_access() && kernel[ref].level == kernel.inner_level()) {
      found.push_back(ref);
    }
  }
  return found;
}

std::vector<Window> row_windows(const Kernel& kernel, const GpuSchedule& schedule) {
  std::vector<Window> all;
  if (kernel.extents.size() != 2) return all;
  const std::int64_t capacity =
      std::int64_t{schedule.block_threads()} * schedule.items * schedule.lanes * schedule.turns;
  for (const Ref ref : inner_accesses(kernel)) {
    const Instruction& access = kernel[ref];
    const std::int64_t unit = per_vector(access.dtype);
    if (!kernel.is_dense(access.address) || !access.address.offset.is_multiple_of(unit) ||
        schedule.kept_threads * kernel.row_length() % unit != 0) {
      continue;
    }
    if (access.kind == Kind::load) {
      all.push_back({access.dtype, capacity, {ref}});
      continue;
    }
    // By the last sweep's stores, a thread has loaded all that it would overwrite.
    const auto spare = std::ranges::find_if(all, [&](const Window& window) {
      return !window.store && window.dtype == access.dtype && access.stage == kernel.sweeps() - 1;
    });
    (spare != all.end() ? *spare : all.emplace_back(Window{access.dtype, capacity})).store = ref;
  }
  return all;
}

std::vector<Window> whole_windows(const Kernel& kernel) {
  std::map<ValueId, Window> by_array;
  for (const Ref ref : inner_accesses(kernel)) {
    const Instruction& load = kernel[ref];
    const auto kept = std::span(load.address.strides).first(kernel.kept_axes);
    if (load.kind != Kind::load || std::ranges::count(kept, 0) != std::ssize(kept)) continue;
    const auto [low, high] = kernel.reach(load.address);
    SymInt first = load.address.offset + low;
    first = first - first.residue(per_vector(load.dtype));
    Window& window =
        by_array.try_emplace(load.array, Window{load.dtype, 0, {}, {}, first}).first->second;
    const SymInt end = std::max(window.first + window.count, load.address.offset + high + 1);
    window.first = std::min(window.first, first);
    window.count = (end - window.first).pinned();
    window.loads.push_back(ref);
  }
  std::vector<Window> all;
  for (auto& [array, window] : by_array) {
    if (window.count * itemsize(window.dtype) > largest_staged_whole) continue;
    // Rounding up lets arrays of many sizes share one kernel.
    window.capacity =
        static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(window.count)));
    all.push_back(std::move(window));
  }
  return all;
}

std::vector<Window> crosswise_windows(const Kernel& kernel, const GpuSchedule& schedule) {
  std::vector<Window> all;
  for (const Ref ref : inner_accesses(kernel)) {
    const Instruction& load = kernel[ref];
    if (load.kind == Kind::load && load.address.strides[schedule.tile.value().cross_axis] == 1 &&
        std::abs(load.address.strides[kernel.lane_axis()]) > 1) {
      all.push_back({load.dtype, schedule.tile_width() * tile_pitch(schedule, load.dtype), {ref}});
    }
  }
  return all;
}

}  // namespace

std::vector<Window> windows(const Kernel& kernel, const GpuSchedule& schedule) {
  switch (schedule.staging) {
    case Staging::rows: return row_windows(kernel, schedule);
    case Staging::whole: return whole_windows(kernel);
    case Staging::crosswise: return crosswise_windows(kernel, schedule);
    case Staging::none: break;
  }
  return {};
}

std::int64_t tile_pitch(const GpuSchedule& schedule, DType dtype) {
  return schedule.tile_height() + std::max<std::int64_t>(4 / itemsize(dtype), 1);
}

std::int64_t inbox_bytes(const Kernel& kernel, const GpuSchedule& schedule) {
  if (schedule.sharing != Sharing::cluster) return 0;
  const std::int64_t words = graph::ceil_div(thread_state_bytes(kernel, schedule), 4);
  return vector_bytes *
         (1 + graph::ceil_div(schedule.splits * schedule.kept_threads * words * 4, vector_bytes));
}

std::int64_t shared_bytes(const Kernel& kernel, const GpuSchedule& schedule) {
  const auto padded = [](std::int64_t bytes) { return bytes + vector_bytes; };
  std::int64_t bytes = padded(scratch_bytes(kernel, schedule)) +
                       kernel.sweeps() * padded(2 * inbox_bytes(kernel, schedule));
  for (const Window& window : windows(kernel, schedule)) {
    bytes += padded(window.capacity * itemsize(window.dtype));
  }
  return bytes;
}

}  // namespace sinter::passes
