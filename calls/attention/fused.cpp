#include "calls/attention/fused.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sinter::calls {
namespace {

constexpr std::int64_t cudnn_tile = 128;
constexpr std::int64_t most_repeatable_scores = 1 << 27;
constexpr std::int64_t most_indexed = std::numeric_limits<std::int32_t>::max();

std::int64_t reach_of(const Shape& shape, const graph::PerAxis& strides) {
  std::int64_t reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) reach = std::max(reach, shape[axis] * strides[axis]);
  }
  return reach;
}

bool has_whole_vectors(const Shape& shape, const graph::PerAxis& strides) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (shape[axis] > 1 && (strides[axis] <= 0 || strides[axis] % elements_in_a_vector != 0))
      return false;
  }
  return strides[3] == 1 && reach_of(shape, strides) <= most_indexed;
}

// cuDNN checks the strides of axes of one element too.
StridedShape operand_of(const CallSite& site, std::size_t position) {
  const Shape& shape = site.operand(position).shape;
  const std::optional where = passes::try_alias(site.program, site.value.operands[position]);
  StridedShape found = StridedShape::dense(shape);
  if (where && has_whole_vectors(shape, where->layout.strides))
    found.strides = where->layout.strides;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (shape[axis] == 1) found.strides[axis] = reach_of(shape, found.strides);
  }
  return found;
}

// Its rows are whole vectors, and it has no axis along which the mask only repeats.
StridedShape bias_of(const CallSite& site) {
  Shape shape = site.operand(3).shape;
  const std::optional where = passes::try_alias(site.program, site.value.operands[3]);
  for (std::size_t axis = 0; where && axis < 3; ++axis) {
    if (where->layout.strides[axis] == 0) shape[axis] = 1;
  }
  Shape padded = shape;
  padded[3] = round_up(shape[3], elements_in_a_vector);
  return {shape, graph::row_major_strides(padded)};
}

}  // namespace

bool suits_fused_attention(const Alias& where, const passes::Value& operand) {
  return has_whole_vectors(operand.shape, where.layout.strides) &&
         where.layout.offset.is_multiple_of(elements_in_a_vector);
}

FusedAttention::FusedAttention(const CallSite& site)
    : is_gradient(dynamic_cast<const AttentionGradient*>(&site.call<graph::Call>()) != nullptr),
      settings(is_gradient ? site.call<AttentionGradient>().settings
                           : site.call<Attention>().settings),
      extents(site),
      dtype(site.operand(0).dtype),
      q(operand_of(site, 0)),
      k(operand_of(site, 1)),
      v(operand_of(site, 2)),
      y((is_gradient ? operand_of(site, settings.operand_count() + 1)
                     : StridedShape::dense(site.value.shape))
            .swapped(1, 2)),
      dy(is_gradient ? operand_of(site, settings.operand_count()).swapped(1, 2) : StridedShape()),
      bias(settings.has_mask ? bias_of(site) : StridedShape()),
      // Without them, cuDNN takes no queries before the first key, and some of its releases get the
      // gradient wrong in a last tile that is not whole.
      has_lengths(settings.has_key_lengths || (settings.causal && extents.queries > extents.keys) ||
                  (is_gradient && extents.keys % cudnn_tile != 0)),
      is_repeatable(extents.batch * extents.heads <= most_repeatable_scores /
                                                         round_up(extents.queries, cudnn_tile) /
                                                         round_up(extents.keys, cudnn_tile)) {
  const auto take = [&](bool is_needed, std::int64_t elements, DType type) {
    const std::int64_t bytes = is_needed ? round_up(elements * itemsize(type), 256) : 0;
    return std::exchange(scratch.end, scratch.end + bytes);
  };
  const std::int64_t rows = extents.batch * extents.heads * extents.queries;
  scratch.query_lengths = take(has_lengths, extents.batch, int32);
  scratch.key_lengths = take(has_lengths, extents.batch, int32);
  if (settings.has_mask) scratch.bias = take(true, bias.shape[0] * bias.strides[0], dtype);
  scratch.rows = take(is_gradient || !settings.gives_totals, rows, float32);
  scratch.dq = take(is_gradient && !is_repeatable, rows * extents.width, float32);
}

std::optional<std::string> FusedAttention::objection(int architecture) const {
  constexpr std::int64_t grid_axis = 65535;
  const std::int64_t widest = is_gradient && architecture != 90 ? 128 : widest_for_cudnn;
  const auto is_fit = [&](std::int64_t width) {
    return width % elements_in_a_vector == 0 && width <= widest;
  };
  if (!graph::is_half(dtype)) return "cuDNN takes only float16 and bfloat16";
  if (architecture < 80) return "cuDNN needs sm_80 or later";
  if (!is_fit(extents.width) || !is_fit(extents.value_width))
    return fmt::format("cuDNN takes only widths that are multiples of 8, up to {}", widest);
  if (extents.keys == 1 || (is_gradient && extents.queries == 1))
    return "cuDNN takes no length of 1";
  if (std::max(extents.batch, extents.heads) > grid_axis)
    return "cuDNN takes at most 65535 sequences or heads";
  if (settings.has_mask && reach_of(bias.shape, bias.strides) > most_indexed)
    return "cuDNN takes no mask of 2^31 elements";
  // It may find the top score before it scales.
  if (settings.scale < 0x1p-60 || settings.scale > 0x1p60)
    return "cuDNN takes only a positive scale of ordinary size";
  if (settings.has_mask && has_shifted_diagonal())
    return "cuDNN combines a mask with causality only for as many queries as keys";
  return std::nullopt;
}

}  // namespace sinter::calls
