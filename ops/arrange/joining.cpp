#include <algorithm>
#include <numeric>

#include <sinter/dtype_info.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "graph/composite.hpp"
#include "graph/recording.hpp"
#include "graph/view.hpp"
#include "ops/core/host_lists.hpp"
#include "ops/core/map.hpp"
#include "ops/core/update.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using graph::PerAxis;

// `whole` with `part` written into it, its first element at `corner`.
Array placed(const Array& whole, const Array& part, const PerAxis& corner) {
  graph::View region = graph::identity_view(part.shape());
  for (std::size_t axis = 0; axis < corner.size(); ++axis) region.picks[axis].start = corner[axis];
  return ops::write(whole, {part.shape(), {region, {}}}, part.astype(whole.dtype()));
}

Array joined(std::span<const Array> parts, Shape shape, std::size_t along, DType dtype) {
  shape[along] = 0;
  for (const Array& part : parts) shape[along] += part.shape()[along];
  Array whole = ops::fill(shape, 0, dtype, parts[0].device());
  // One kernel takes only so many parts, so more than that go in batches, which share a launch.
  const std::size_t batch = parts.size() > 40 ? 16 : 1;
  PerAxis corner = graph::filled(shape.size(), 0);
  for (std::size_t first = 0; first < parts.size(); first += batch) {
    const auto some = parts.subspan(first, std::min(batch, parts.size() - first));
    const Array part = some.size() == 1 ? some[0] : joined(some, shape, along, dtype);
    whole = placed(whole, part, corner);
    corner[along] += part.shape()[along];
  }
  return whole;
}

std::vector<Array> each(std::vector<Array> arrays, Array (*change)(const Array&)) {
  for (Array& a : arrays) a = change(a);
  return arrays;
}

Array as_columns(const Array& a) { return a.ndim() < 2 ? reshape(a, {a.size(), 1}) : a; }

// Sums of extents are checked here, before they can overflow.
std::int64_t lengthened(std::int64_t extent, std::int64_t more) {
  graph::check_shape({more});
  graph::check_shape({extent + more});
  return extent + more;
}

// Each axis stands for `outer` × its extent × `inner`, over which its elements repeat.
Array stretched(Array a, std::size_t axis, std::int64_t outer, std::int64_t inner) {
  if (outer == 1 && inner == 1) return a;
  Shape shape = a.shape();
  const std::int64_t before = graph::element_count(shape, (1ULL << axis) - 1);
  const std::int64_t after = graph::element_count(shape, ~graph::AxisSet((2ULL << axis) - 1));
  a = broadcast_to(reshape(a, {before, 1, shape[axis], 1, after}),
                   {before, outer, shape[axis], inner, after});
  shape[axis] *= outer * inner;
  return reshape(a, shape);
}

// Which element along an axis of `extent` stands at each `position`, in the margins or not.
Array source_of(const Array& position, std::int64_t extent, PadMode mode) {
  if (mode == PadMode::edge || extent == 1) return clip(position, 0, extent - 1);
  if (mode == PadMode::wrap) return position % extent;
  const std::int64_t turn = mode == PadMode::reflect ? 2 * extent - 2 : 2 * extent - 1;
  const Array phase = position % (mode == PadMode::reflect ? turn : turn + 1);
  return minimum(phase, turn - phase);
}

// A narrow margin as copies of single rows, through which the steps of a loop can fuse.
std::optional<Array> padded_by_rows(Array a, const Shape& shape, const PerAxis& corner,
                                    PadMode mode) {
  constexpr std::int64_t widest = 4;  // Both margins together.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = a.shape()[axis];
    if (shape[axis] == extent) continue;
    if (mode == PadMode::wrap || shape[axis] - extent > widest || extent <= widest)
      return std::nullopt;
    // How far inside its edge the row is that a margin has at some `distance` outside it.
    const auto row = [&](std::int64_t edge, std::int64_t inwards, std::int64_t distance) {
      const std::int64_t depth = mode == PadMode::edge      ? 0
                                 : mode == PadMode::reflect ? distance
                                                            : distance - 1;
      graph::View view = graph::identity_view(a.shape());
      view.picks[axis] = {.start = edge + inwards * depth};
      Shape thin = a.shape();
      thin[axis] = 1;
      return make_view(a, std::move(view), thin);
    };
    std::vector<Array> parts;
    for (std::int64_t distance = corner[axis]; distance > 0; --distance)
      parts.push_back(row(0, 1, distance));
    parts.push_back(a);
    for (std::int64_t distance = 1; distance <= shape[axis] - extent - corner[axis]; ++distance)
      parts.push_back(row(extent - 1, -1, distance));
    a = concatenate(parts, static_cast<std::int64_t>(axis));
  }
  return a;
}

Array padded_from_itself(const Array& a, const Shape& shape, const PerAxis& corner, PadMode mode) {
  if (graph::Recording::current()) {
    if (std::optional padded = padded_by_rows(a, shape, corner, mode)) return *padded;
  }
  ops::Selection selection{shape, {graph::identity_view(shape), {}}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = a.shape()[axis];
    if (shape[axis] == extent) continue;
    if (extent == 0) fail<ValueError>("axis {} is empty, so only a constant can pad it", axis);
    Shape along = graph::filled(shape.size(), 1);
    along[axis] = shape[axis];
    const DType dtype = shape[axis] < (1 << 30) ? int32 : int64;  // A GPU divides these faster.
    const Array position = graph::make_leaf(graph::Iota{}, int64, along, a.device()).astype(dtype);
    selection.picks.view.picks[axis] = {};
    selection.picks.indexed.push_back(axis);
    selection.indices.push_back(source_of(position - corner[axis], extent, mode).astype(int64));
  }
  // Only the margin then needs its indices.
  return selection.indices.empty() ? a : placed(read(a, selection), a, corner);
}

}  // namespace

Array concatenate(const std::vector<Array>& arrays, std::int64_t axis) {
  const ApiScope scope("concatenate");
  if (arrays.empty()) fail<ValueError>("needs at least one array");
  const Array& first = arrays[0];
  const std::size_t along = graph::resolve_axis(axis, first.shape().size());
  Shape shape = first.shape();
  shape[along] = 0;
  std::vector<DType> dtypes;
  dtypes.reserve(arrays.size());
  for (const Array& part : arrays) {
    if (part.ndim() != first.ndim() || graph::reduced_shape(part.shape(), 1ULL << along, false) !=
                                           graph::reduced_shape(shape, 1ULL << along, false)) {
      fail<ShapeError>("shapes {} and {} may differ only along axis {}", first.shape(),
                       part.shape(), along);
    }
    shape[along] = lengthened(shape[along], part.shape()[along]);
    dtypes.push_back(part.dtype());
  }
  const auto forward = [=, dtype = result_type(dtypes)](const std::vector<Array>& parts) {
    return std::vector{joined(parts, shape, along, dtype)};
  };
  const auto vjp = [axis](const graph::Adjoint& at) {
    graph::Cotangents slices;
    for (std::int64_t end = 0; const Array& part : at.operands) {
      const std::int64_t start = std::exchange(end, end + part.shape(axis));
      slices.emplace_back(take(at.cotangent(), Slice{start, end}, axis));
    }
    return slices;
  };
  return graph::with_rule(forward, vjp, arrays)[0];
}

Array concatenate(const std::vector<Array>& arrays, AllAxes /*flattened*/) {
  const ApiScope scope("concatenate");
  return concatenate(each(arrays, flatten));
}

Array stack(const std::vector<Array>& arrays, std::int64_t axis) {
  const ApiScope scope("stack");
  std::vector<Array> layers;
  layers.reserve(arrays.size());
  for (const Array& layer : arrays) {
    if (layer.shape() != arrays[0].shape()) {
      fail<ShapeError>("shapes {} and {} must be equal; to join them end to end use concatenate",
                       arrays[0].shape(), layer.shape());
    }
    layers.push_back(expand_dims(layer, axis));
  }
  return concatenate(layers, axis);
}

Array vstack(const std::vector<Array>& arrays) {
  const ApiScope scope("vstack");
  return concatenate(each(arrays, atleast_2d), 0);
}

Array hstack(const std::vector<Array>& arrays) {
  const ApiScope scope("hstack");
  return concatenate(each(arrays, atleast_1d), !arrays.empty() && arrays[0].ndim() > 1 ? 1 : 0);
}

Array dstack(const std::vector<Array>& arrays) {
  const ApiScope scope("dstack");
  return concatenate(each(arrays, atleast_3d), 2);
}

Array column_stack(const std::vector<Array>& arrays) {
  const ApiScope scope("column_stack");
  return concatenate(each(arrays, as_columns), 1);
}

Array block(const std::vector<std::vector<Array>>& rows) {
  const ApiScope scope("block");
  std::size_t ndim = 2;
  for (const std::vector<Array>& row : rows) {
    for (const Array& part : row) ndim = std::max(ndim, part.shape().size());
  }
  std::vector<Array> strips;
  strips.reserve(rows.size());
  for (std::vector<Array> row : rows) {
    for (Array& part : row) part = graph::with_leading_axes(part, ndim);
    strips.push_back(concatenate(row, -1));
  }
  return concatenate(strips, -2);
}

Array append(const Array& a, const Operand& values, std::optional<std::int64_t> axis) {
  const ApiScope scope("append");
  const Array more = ops::as_array(values, ops::common_dtype(a, values), a.device());
  return axis ? concatenate({a, more}, *axis) : concatenate({a, more}, all_axes);
}

Array tile(const Array& a, const Shape& repeats) {
  const ApiScope scope("tile");
  graph::check_shape(repeats);
  Array tiled = graph::with_leading_axes(a, repeats.size());
  std::size_t axis = tiled.shape().size() - repeats.size();
  for (const std::int64_t count : repeats) tiled = stretched(tiled, axis++, count, 1);
  return tiled;
}

Array resize(const Array& a, const Shape& shape) {
  const ApiScope scope("resize");
  graph::check_shape(shape);
  if (a.size() == 0) return ops::fill(shape, 0, a.dtype(), a.device());
  const std::int64_t count = graph::element_count(shape);
  return reshape(tile(flatten(a), graph::ceil_div(count, a.size()))(Slice{0, count}), shape);
}

Array repeat(const Array& a, std::int64_t count, std::optional<std::int64_t> axis) {
  const ApiScope scope("repeat");
  if (count < 0) fail<ValueError>("the count, {}, is negative", count);
  if (!axis) return repeat(flatten(a), count, 0);
  return stretched(a, graph::resolve_axis(*axis, a.shape().size()), 1, count);
}

Array repeat(const Array& a, const std::vector<std::int64_t>& counts,
             std::optional<std::int64_t> axis) {
  const ApiScope scope("repeat");
  if (counts.size() == 1) return repeat(a, counts[0], axis);
  if (!axis) return repeat(flatten(a), counts, 0);
  if (std::ssize(counts) != a.shape(*axis)) {
    fail<ShapeError>("{} counts do not match axis {} with size {}", counts.size(), *axis,
                     a.shape(*axis));
  }
  if (std::ranges::any_of(counts, [](std::int64_t count) { return count < 0; })) {
    fail<ValueError>("a count is negative");
  }
  const std::int64_t total =
      std::accumulate(counts.begin(), counts.end(), std::int64_t{0}, lengthened);
  ops::check_table_length(total);
  std::vector<std::int64_t> sources;
  sources.reserve(static_cast<std::size_t>(total));
  for (std::int64_t source = 0; const std::int64_t count : counts) {
    sources.insert(sources.end(), static_cast<std::size_t>(count), source++);
  }
  return take(a, sources, *axis);
}

Array repeat(const Array& a, const Array& counts, std::optional<std::int64_t> axis) {
  const ApiScope scope("repeat");
  if (graph::is_inexact(counts.dtype()))
    fail<DTypeError>("counts must be integers, not {}", counts.dtype());
  if (counts.ndim() > 1)
    fail<ShapeError>("counts must have one axis, not shape {}", counts.shape());
  return repeat(a, counts.to_vector<std::int64_t>(), axis);
}

Array roll(const Array& a, std::int64_t shift, const Axes& axes) {
  const ApiScope scope("roll");
  if (axes.is_all()) return reshape(roll(flatten(a), shift, 0), a.shape());
  return roll(a, std::vector(std::ranges::size(axes), shift), axes);
}

Array roll(const Array& a, const std::vector<std::int64_t>& shifts, const Axes& axes) {
  const ApiScope scope("roll");
  const std::size_t listed = std::ranges::size(axes);
  if (shifts.size() == 1 && listed != 1) return roll(a, shifts[0], axes);
  if (shifts.size() != listed && listed != 1) {
    fail<ValueError>("{} shifts do not match {} listed axes", shifts.size(), listed);
  }
  graph::Roll roll{std::vector<graph::SymInt>(a.shape().size())};
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const std::size_t axis = graph::resolve_axis(axes.begin()[i % listed], a.shape().size());
    const std::int64_t extent = std::max<std::int64_t>(a.shape()[axis], 1);
    roll.shifts[axis] = (roll.shifts[axis] + shifts[i] % extent).residue(extent);
  }
  return make_node(std::move(roll), a.dtype(), a.shape(), {a});
}

Array pad(const Array& a, std::int64_t width, const PadOptions& options) {
  return pad(a, std::vector{PadWidth(width, width)}, options);
}

Array pad(const Array& a, const std::vector<PadWidth>& widths, const PadOptions& options) {
  const ApiScope scope("pad");
  if (widths.size() != 1 && widths.size() != a.shape().size()) {
    fail<ShapeError>("{} pairs of widths do not match shape {}; give one, or one for each axis",
                     widths.size(), a.shape());
  }
  Shape shape = a.shape();
  PerAxis corner;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after] = widths[axis % widths.size()];
    if (before < 0 || after < 0)
      fail<ValueError>("a width for axis {} is negative; to crop, slice", axis);
    shape[axis] = lengthened(lengthened(shape[axis], before), after);
    corner.push_back(before);
  }
  if (options.mode != PadMode::constant) return padded_from_itself(a, shape, corner, options.mode);
  return placed(ops::fill(shape, options.value, a.dtype(), a.device()), a, corner);
}

}  // namespace sinter
