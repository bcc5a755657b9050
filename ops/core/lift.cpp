#include "ops/core/lift.hpp"

#include <algorithm>
#include <vector>

#include <sinter/manipulation.hpp>

#include "ops/core/same_value.hpp"

namespace sinter::ops {
namespace {

// Shapes that do not broadcast are left for the compacted arrays to report, in their true extents.
// The operand at `place` is `frame`, and is not asked again, since another thread may compact it.
bool put_in_full_shape(std::span<Operand> operands, std::size_t place, const Masked& frame) {
  std::vector<Operand> opened(operands.begin(), operands.end());
  opened[place] = frame.values;
  Shape shape = frame.values.shape();
  for (Operand& operand : opened) {
    if (!operand.array() || &operand == &opened[place]) continue;
    const std::optional full = in_full_shape(*operand.array(), frame.mask->flags(), frame.trailing);
    const std::optional common = full ? try_broadcast(shape, full->shape()) : std::nullopt;
    if (!full || !common) return false;
    shape = *common;
    operand = *full;
  }
  std::ranges::move(opened, operands.begin());
  return true;
}

}  // namespace

std::optional<Array> in_full_shape(const Array& a, const Array& flags, std::size_t trailing) {
  if (const std::optional selection = masked(a)) {
    if (selection->trailing != trailing || !is_same_value(selection->mask->flags(), flags))
      return std::nullopt;
    return selection->values;
  }
  const Shape& shape = a.shape();
  if (a.size() == 0) return std::nullopt;
  if (shape.size() <= trailing) return compacted(a);
  const std::size_t ndim = flags.shape().size();
  const Shape leading = batch_of(shape, trailing + 1);
  if (shape[leading.size()] != 1 || leading.size() + ndim + trailing > max_ndim)
    return std::nullopt;
  const Shape last = std::span(shape.end() - trailing, trailing);
  return reshape(compacted(a), extended(extended(leading, filled(ndim, 1)), last));
}

bool have_one_shape(const Array& a, const Array& b) {
  if (Access::stands_in(a) && Access::stands_in(b)) [[unlikely]] {
    const std::optional left = masked(a), right = masked(b);
    if (left && right && left->trailing == right->trailing &&
        left->values.shape() == right->values.shape() &&
        is_same_value(left->mask->flags(), right->mask->flags()))
      return true;
  }
  return Access::node(a)->shape == Access::node(b)->shape;
}

std::optional<Masked> open_selections(std::span<Operand> operands) {
  for (std::size_t place = 0; place < operands.size(); ++place) {
    if (!operands[place].array()) continue;
    std::optional frame = masked(*operands[place].array());
    if (!frame) continue;
    if (put_in_full_shape(operands, place, *frame)) return frame;
    break;
  }
  for (Operand& operand : operands) {
    if (operand.array()) operand = compacted(*operand.array());
  }
  return std::nullopt;
}

}  // namespace sinter::ops
