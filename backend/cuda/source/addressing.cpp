#include "backend/cuda/source/addressing.hpp"

#include <algorithm>

#include "backend/cuda/source/coordinates.hpp"

namespace sinter::cuda {
namespace {

using passes::Instruction;
using passes::Ref;
using passes::Staging;
using passes::Window;

// Accesses that lie a few elements past another, with the first of their row and the distance from
// it. That is written into the source, and so costs no instruction.
std::map<Ref, std::pair<Ref, std::int64_t>> neighbours_in_rows(const passes::Kernel& kernel) {
  constexpr std::int64_t widest_gap = 4;
  std::map<std::tuple<Instruction::Kind, passes::ValueId, std::vector<std::int64_t>>,
           std::map<std::int64_t, Ref>>
      streams;
  for (const Ref ref : kernel.code.ids()) {
    const Instruction& any = kernel[ref];
    if (any.accesses_memory())
      streams[{any.kind, any.array, any.address.strides}].emplace(any.address.offset.planned(),
                                                                  ref);
  }
  std::map<Ref, std::pair<Ref, std::int64_t>> near;
  for (const auto& [stream, by_offset] : streams) {
    auto [last_offset, first] = std::pair<std::int64_t, Ref>(*by_offset.begin());
    for (const auto& [offset, ref] : by_offset) {
      if (offset - std::exchange(last_offset, offset) > widest_gap) first = ref;
      if (ref != first)
        near[ref] = {first, (kernel[ref].address.offset - kernel[first].address.offset).pinned()};
    }
  }
  return near;
}

std::string window_name(std::size_t number) { return fmt::format("window{}", number); }

}  // namespace

Addressing::Addressing(KernelText& text)
    : text_(text), windows_(passes::windows(text.kernel, text.schedule)) {
  for (std::size_t number = 0; number < windows_.size(); ++number) {
    const Window& window = windows_[number];
    text.declare_shared(type_name(window.dtype), window_name(number), window.capacity);
    for (const Ref load : window.loads) window_of_[load] = number;
    if (window.store) window_of_[*window.store] = number;
  }
  if (text.is_in_patches) near_ = neighbours_in_rows(text.kernel);
}

std::string Addressing::rows_in_block() {
  return fmt::format("int(minimum<Index>({} - first_row, {}) * {})", text_.extent(0),
                     text_.schedule.kept_threads * text_.schedule.turns, text_.extent(1));
}

void Addressing::copy_in(const Window& window, const std::string& name) {
  const Ref ref = window.loads[0];
  Instruction load = text_.kernel[ref];
  std::string from;
  std::string count;
  if (text_.schedule.staging == Staging::rows) {
    from = fmt::format("{} + first_row * {}", text_.signature.array(ref, load), text_.extent(1));
    count = rows_in_block();
  } else {
    load.address.offset = window.first;
    from = text_.signature.array(ref, load);
    count = text_.signature.index(name + "_count", window.count);
  }
  text_.out.line("copy_run<{}, {}>({}, {}, {});", text_.schedule.block_threads(), window.capacity,
                 name, from, count);
}

void Addressing::copy_tile_in(const Window& window, const std::string& name) {
  const passes::Kernel& kernel = text_.kernel;
  const passes::GpuSchedule& schedule = text_.schedule;
  const Instruction& load = kernel[window.loads[0]];
  const std::size_t along = kernel.lane_axis();
  const std::size_t across = schedule.tile.value().cross_axis;
  int lanes = std::min({static_cast<int>(passes::vector_bytes / itemsize(load.dtype)),
                        schedule.tile_height(), schedule.items * schedule.lanes});
  while (kernel.extents[across] % lanes != 0 || !load.address.is_aligned(lanes, across)) lanes /= 2;

  passes::Affine others = load.address;
  others.strides[along] = others.strides[across] = 0;
  const std::string stride = text_.signature.stride(load.address, along);
  text_.out.line("copy_tile<{}, {}, {}, {}, {}>(", schedule.block_threads(), schedule.tile_width(),
                 schedule.tile_height(), tile_pitch(schedule, load.dtype), lanes);
  text_.out.line(
      "    {0}, {1} + ({2} + origin{3} * {4} + origin{5}), {4}, {6} - origin{3}, {7} - origin{5});",
      name, text_.signature.array(window.loads[0], load), strided_offset(text_, others, false),
      along, stride, across, text_.extent(along), text_.extent(across));
}

void Addressing::stage_in() {
  for (std::size_t number = 0; number < windows_.size(); ++number) {
    if (windows_[number].loads.empty()) continue;
    if (text_.schedule.staging == Staging::crosswise) {
      copy_tile_in(windows_[number], window_name(number));
    } else {
      copy_in(windows_[number], window_name(number));
    }
  }
  if (!windows_.empty()) text_.out.line("__syncthreads();");
}

void Addressing::stage_out() {
  if (std::ranges::none_of(windows_, [](const Window& any) { return any.store.has_value(); }))
    return;
  text_.out.line("__syncthreads();");
  for (std::size_t number = 0; number < windows_.size(); ++number) {
    const std::optional<Ref> store = windows_[number].store;
    if (!store) continue;
    text_.out.line("copy_run<{}, {}>({} + first_row * {}, {}, {});", text_.schedule.block_threads(),
                   windows_[number].capacity, text_.signature.array(*store, text_.kernel[*store]),
                   text_.extent(1), window_name(number), rows_in_block());
  }
}

std::string Addressing::start(Ref ref) {
  const Instruction& access = text_.kernel[ref];
  if (const auto near = near_.find(ref); near != near_.end())
    return fmt::format("{} + {}", start(near->second.first), near->second.second);
  const auto staged = window_of_.find(ref);
  if (staged == window_of_.end()) {
    const bool by_position = text_.schedule.layout == passes::LaneLayout::flat && is_vector(ref);
    return fmt::format("{} + ({})", text_.signature.array(ref, access),
                       by_position ? fmt::format("at * {}", text_.schedule.lanes)
                                   : strided_offset(text_, access.address, false));
  }
  const std::string name = window_name(staged->second);
  switch (text_.schedule.staging) {
    case Staging::rows: return fmt::format("{} + (own_row * {} + c1)", name, text_.extent(1));
    case Staging::whole:
      return fmt::format(
          "{} + ({} + {})", name,
          text_.signature.index(fmt::format("start{}", passes::number(ref)),
                                access.address.offset - windows_[staged->second].first),
          strided_offset(text_, access.address, false));
    default:
      return fmt::format("{0} + ((c{1} - origin{1}) * {2} + (c{3} - origin{3}))", name,
                         text_.kernel.lane_axis(), tile_pitch(text_.schedule, access.dtype),
                         text_.schedule.tile.value().cross_axis);
  }
}

std::string Addressing::lane_step(Ref ref) {
  const Instruction& access = text_.kernel[ref];
  const std::int64_t gap = text_.schedule.lane_gap();
  if (text_.schedule.staging == Staging::crosswise && window_of_.contains(ref)) {
    return std::to_string(gap * tile_pitch(text_.schedule, access.dtype));
  }
  std::string stride = text_.signature.stride(access.address, text_.kernel.lane_axis());
  if (gap == 1 || stride == "0") return stride;
  return stride == "1" ? std::to_string(gap) : fmt::format("{} * {}", gap, stride);
}

// Such blocks are too few to hide each other's waits.
void Addressing::fetch_next_row(Ref ref) {
  const passes::Kernel& kernel = text_.kernel;
  const Instruction& load = kernel[ref];
  if (!text_.schedule.hold_rows || kernel.kept_axes != 1 || load.address.strides[0] == 0 ||
      load.displacement || is_staged(ref) || kernel.partials() == 0)
    return;
  text_.out.line("if (row < rows - shares) prefetch<1>({} + shares * {}, 0);", start(ref),
                 text_.signature.stride(load.address, 0));
}

void Addressing::look_ahead(Ref ref) {
  const auto& prefetch = text_.schedule.prefetch;
  if (!prefetch || window_of_.contains(ref)) return;
  const auto [axis, distance] = *prefetch;
  const passes::Affine& address = text_.kernel[ref].address;
  if (address.strides[axis] == 0 || text_.schedule.layout == passes::LaneLayout::flat) return;
  const std::string last =
      text_.signature.index("last_ahead", text_.kernel.extents[axis] - distance);
  const std::string ahead = text_.signature.index(fmt::format("ahead{}", passes::number(ref)),
                                                  distance * address.strides[axis]);
  text_.out.line("if (c{} < {}) prefetch<{}>({} + {}, {});", axis, last,
                 is_vector(ref) ? 1 : text_.schedule.lanes, start(ref), ahead, lane_step(ref));
}

bool Addressing::is_vector(Ref ref) const {
  return is_vector_access(text_.kernel, text_.schedule, text_.kernel[ref]);
}

}  // namespace sinter::cuda
