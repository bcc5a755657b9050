#include "passes/ir/kernel.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

std::int64_t product(std::span<const std::int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies{});
}

// The sweep that a reduction, or a store or check of elements, belongs to.
std::optional<int> ends_in_sweep(const Instruction& instruction) {
  if (instruction.kind == Kind::reduce) return instruction.stage - 1;
  const bool has_effect = instruction.kind == Kind::store || instruction.kind == Kind::check;
  if (has_effect && instruction.level == Level::element) {
    return instruction.stage;
  }
  return std::nullopt;
}

Section sweep(const Kernel& kernel, int number, const Table<Ref, bool>& at_hand) {
  Table<Ref, bool> needed(kernel.code.size());
  Section section{Level::element, {}};
  for (const Ref ref : kernel.code.ids_backwards()) {
    if (!needed[ref] && ends_in_sweep(kernel[ref]) != number) continue;
    section.code.push_back(ref);
    kernel[ref].for_each_input([&](Ref input) {
      needed[input] = kernel[input].level == Level::element && !at_hand[input];
    });
  }
  std::ranges::reverse(section.code);
  return section;
}

Section outside_sweeps(const Kernel& kernel, Level level, int stage) {
  Section section{level, {}};
  for (const Ref ref : kernel.code.ids()) {
    const Instruction& instruction = kernel[ref];
    if (instruction.level == level && instruction.stage == stage &&
        instruction.kind != Kind::reduce) {
      section.code.push_back(ref);
    }
  }
  return section;
}

}  // namespace

bool Affine::is_aligned(std::int64_t unit, std::optional<std::size_t> free_axis) const {
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis != free_axis && strides[axis] % unit != 0) return false;
  }
  return offset.is_multiple_of(unit);
}

std::int64_t Kernel::rows() const { return product(std::span(extents).first(kept_axes)); }

std::int64_t Kernel::row_length() const { return product(std::span(extents).subspan(kept_axes)); }

int Kernel::sweeps() const {
  int count = 0;
  for (const Instruction& instruction : code) {
    count = std::max(count, ends_in_sweep(instruction).value_or(-1) + 1);
  }
  return count;
}

std::int64_t Kernel::partials() const {
  return std::ranges::max(code | std::views::transform(&Instruction::partials));
}

bool Kernel::has(Kind kind) const {
  return std::ranges::find(code, kind, &Instruction::kind) != code.end();
}

bool Kernel::follows_indices() const {
  return std::ranges::any_of(code, [](const Instruction& any) {
    return any.kind == Kind::check || (any.accesses_memory() && any.displacement);
  });
}

bool Kernel::is_dense(const Affine& address) const {
  std::int64_t expected = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; expected *= extents[axis]) {
    if (extents[axis] > 1 && address.strides[axis] != expected) return false;
  }
  return true;
}

Range Kernel::reach(const Affine& address) const {
  Range all;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t span = address.strides[axis] * (extents[axis] - 1);
    (span < 0 ? all.low : all.high) += span;
  }
  return all;
}

std::int64_t Kernel::footprint(const Instruction& access) const {
  const Level scattered = access.displacement ? code[*access.displacement].level : Level::uniform;
  std::int64_t bytes = itemsize(access.dtype) * std::max<std::int64_t>(access.partials, 1);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Level level = axis < kept_axes ? Level::row : Level::element;
    if (access.address.strides[axis] != 0 || scattered >= level) bytes *= extents[axis];
  }
  const std::int64_t span = access.kind == Kind::store ? access.extent.planned() : 0;
  return span > 0 ? std::min(bytes, span * itemsize(access.dtype)) : bytes;
}

std::vector<Section> sections(const Kernel& kernel, bool hold_rows) {
  std::vector<Section> all{outside_sweeps(kernel, Level::uniform, 0),
                           outside_sweeps(kernel, Level::row, 0)};
  Table<Ref, bool> at_hand(kernel.code.size());
  for (int number = 0, count = kernel.sweeps(); number < count; ++number) {
    all.push_back(sweep(kernel, number, at_hand));
    for (const Ref ref : all.back().code) at_hand[ref] = hold_rows;
    all.push_back(outside_sweeps(kernel, Level::row, number + 1));
  }
  return all;
}

Table<Ref, KernelAxes> varying_axes(const Kernel& kernel) {
  Table<Ref, KernelAxes> all;
  for (const Instruction& any : kernel.code) {
    KernelAxes axes;
    for (std::size_t axis = 0; axis < any.address.strides.size(); ++axis)
      axes[axis] = any.address.strides[axis] != 0;
    any.for_each_input([&](Ref input) { axes |= all[input]; });
    all.add(axes);
  }
  return all;
}

Section section_for(const Kernel& kernel, std::span<const Ref> wanted, std::span<const Ref> known) {
  Table<Ref, bool> needed(kernel.code.size());
  for (const Ref ref : wanted) needed[ref] = true;
  Section section{Level::element, {}};
  for (const Ref ref : kernel.code.ids_backwards()) {
    if (!needed[ref] || std::ranges::find(known, ref) != known.end()) continue;
    section.code.push_back(ref);
    kernel[ref].for_each_input([&](Ref input) {
      if (kernel[input].level != Level::uniform && kernel[input].kind != Kind::reduce)
        needed[input] = true;
    });
  }
  std::ranges::reverse(section.code);
  return section;
}

}  // namespace sinter::passes
