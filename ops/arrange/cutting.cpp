#include <algorithm>
#include <numeric>

#include <sinter/cutting.hpp>
#include <sinter/dtype_info.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/eval.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "graph/view.hpp"
#include "ops/core/host_lists.hpp"
#include "ops/core/listed_axes.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rows.hpp"
#include "ops/core/selection.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using indexing::_;
using ops::along_axis;

Shape with_extent(Shape shape, std::size_t axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

// Where each piece after the first starts.
std::vector<std::int64_t> cuts_in(std::int64_t extent, const Sections& sections) {
  const auto* count = std::get_if<std::int64_t>(&sections.value());
  if (!count) {
    const auto& cuts = std::get<std::vector<std::int64_t>>(sections.value());
    ops::check_array_count(std::ssize(cuts) + 1, "pieces");
    return cuts;
  }
  if (*count < 1) fail<ValueError>("the count, {}, must be at least 1", *count);
  ops::check_array_count(*count, "pieces");
  std::vector<std::int64_t> cuts(static_cast<std::size_t>(*count - 1));
  for (std::int64_t piece = 1; std::int64_t& cut : cuts) {
    cut = piece * (extent / *count) + std::min(piece, extent % *count);
    ++piece;
  }
  return cuts;
}

// The positions that an integer or a slice stands for.
struct Progression {
  Progression(const Array& a, std::size_t axis, const Subscript& subscript) {
    const ops::Selection selection = ops::select(a, along_axis(axis, subscript));
    start = selection.picks.view.picks[axis].start.planned();
    step = selection.picks.view.picks[axis].step;
    count = selection.shape.size() < a.shape().size() ? 1 : selection.shape[axis];
  }

  std::int64_t start, step, count;
};

// The positions that an integer, a list, a mask or an array stands for, as they were given.
Subscript::List listed(const Subscript& positions) {
  if (const auto* one = std::get_if<std::int64_t>(&positions.value())) return {{*one}, {}};
  if (auto list = ops::host_indices(positions)) return *list;
  const Array* array = ops::array_in(positions);
  if (!array) fail<IndexError>("positions must be an integer, a slice, a list, a mask or an array");
  if (graph::is_inexact(array->dtype())) {
    fail<IndexError>("positions must be integers, not {}; convert them with astype",
                     array->dtype());
  }
  if (array->dtype() == bool_) {
    if (array->ndim() != 1)
      fail<ShapeError>("a mask must have one axis, not shape {}", array->shape());
    return listed(array->to_vector<bool>());
  }
  const Subscript::List flat = array->dtype() == uint64 ? listed(array->to_vector<std::uint64_t>())
                                                        : listed(array->to_vector<std::int64_t>());
  return {flat.indices, array->shape()};
}

// `position` counted from the front. It may be at most `last`.
std::int64_t from_front(std::int64_t position, const Array& a, std::size_t axis,
                        std::int64_t last) {
  const std::int64_t extent = a.shape()[axis];
  if (position < -extent || position > last) {
    fail<IndexError>("index {} is out of range for axis {} with size {}", position, axis, extent);
  }
  return position < 0 ? position + extent : position;
}

Subscript::List insertion_points(const Array& a, std::size_t axis, const Subscript& positions) {
  if (std::holds_alternative<Slice>(positions.value())) {
    const Progression points(a, axis, positions);
    ops::check_table_length(points.count);
    Subscript::List list{{}, {points.count}};
    for (std::int64_t i = 0; i < points.count; ++i)
      list.indices.push_back(points.start + i * points.step);
    return list;
  }
  Subscript::List list = listed(positions);
  if (list.shape.size() > 1)
    fail<ShapeError>("positions must have one axis, not shape {}", list.shape);
  for (std::int64_t& point : list.indices) point = from_front(point, a, axis, a.shape()[axis]);
  return list;
}

// `values` as `count` entries along `axis` of `a`.
Array entries_for(const Array& a, std::size_t axis, std::int64_t count, const Array& values) {
  Array entries = ops::fill(with_extent(a.shape(), axis, count), 0, a.dtype(), a.device());
  entries.fill(values);
  return entries;
}

// For each entry of the result, its place in the old entries followed by the new.
std::vector<std::int64_t> interleaving(std::int64_t extent,
                                       const std::vector<std::int64_t>& points) {
  ops::check_table_length(extent + std::ssize(points));
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return points[i]; });
  std::vector<std::int64_t> sources;
  std::int64_t old = 0;
  for (const std::size_t i : order) {
    while (old < points[i]) sources.push_back(old++);
    sources.push_back(extent + static_cast<std::int64_t>(i));
  }
  while (old < extent) sources.push_back(old++);
  return sources;
}

// A formula tells which entries stay, so no list is made.
Array without(const Array& a, std::size_t axis, Progression gone) {
  if (gone.count == 0) return a;
  const std::int64_t first = std::min(gone.start, gone.start + gone.step * (gone.count - 1));
  const std::int64_t between = std::abs(gone.step) - 1;
  if (between <= 0) {
    return concatenate(
        {a(along_axis(axis, Slice{0, first})), a(along_axis(axis, Slice{first + gone.count, _}))},
        static_cast<std::int64_t>(axis));
  }
  const Array kept =
      graph::make_leaf(graph::Iota{}, int64, {a.shape()[axis] - gone.count}, a.device());
  return a(along_axis(axis, kept + clip(floor_divide(kept - first, between) + 1, 0, gone.count)));
}

}  // namespace

std::vector<Array> array_split(const Array& a, const Sections& sections, std::int64_t axis) {
  const ApiScope scope("array_split");
  std::vector<Array> pieces;
  std::int64_t start = 0;
  for (const std::int64_t cut : cuts_in(a.shape(axis), sections)) {
    pieces.push_back(take(a, Slice{start, cut}, axis));
    start = cut;
  }
  pieces.push_back(take(a, Slice{start, _}, axis));
  return pieces;
}

std::vector<Array> split(const Array& a, const Sections& sections, std::int64_t axis) {
  const ApiScope scope("split");
  const auto* count = std::get_if<std::int64_t>(&sections.value());
  if (count && *count > 0 && a.shape(axis) % *count != 0) {
    fail<ShapeError>("axis {} of shape {} does not divide into {} equal pieces; use array_split",
                     axis, a.shape(), *count);
  }
  return array_split(a, sections, axis);
}

std::vector<Array> vsplit(const Array& a, const Sections& sections) {
  const ApiScope scope("vsplit");
  if (a.ndim() < 2) fail<ShapeError>("shape {} has no rows; for a vector use split", a.shape());
  return split(a, sections, 0);
}

std::vector<Array> hsplit(const Array& a, const Sections& sections) {
  const ApiScope scope("hsplit");
  return split(a, sections, a.ndim() > 1 ? 1 : 0);
}

std::vector<Array> dsplit(const Array& a, const Sections& sections) {
  const ApiScope scope("dsplit");
  return split(a, sections, 2);
}

std::vector<Array> unstack(const Array& a, std::int64_t axis) {
  const ApiScope scope("unstack");
  ops::check_array_count(a.shape(axis), "entries");
  std::vector<Array> entries(static_cast<std::size_t>(a.shape(axis)));
  for (std::int64_t position = 0; Array & entry : entries) entry = take(a, position++, axis);
  return entries;
}

Array insert(const Array& a, const Subscript& positions, const Operand& values,
             std::optional<std::int64_t> axis) {
  const ApiScope scope("insert");
  if (!axis) return insert(flatten(a), positions, values, 0);
  const std::size_t cut = graph::resolve_axis(*axis, a.shape().size());
  const auto [points, points_shape] = insertion_points(a, cut, positions);
  Array added = ops::as_array(values, a.dtype(), a.device());
  if (points.size() != 1) {
    const Array both = concatenate({a, entries_for(a, cut, std::ssize(points), added)}, *axis);
    return take(both, interleaving(a.shape()[cut], points), *axis);
  }
  // One position takes any number of entries. For a lone integer, NumPy counts them along axis 0.
  added = graph::with_leading_axes(added, a.shape().size());
  if (points_shape.empty()) added = moveaxis(added, 0, cut);
  return concatenate(
      {take(a, Slice{0, points[0]}, *axis), entries_for(a, cut, added.shape()[cut], added),
       take(a, Slice{points[0], _}, *axis)},
      *axis);
}

Array erase(const Array& a, const Subscript& positions, std::optional<std::int64_t> axis) {
  const ApiScope scope("erase");
  if (!axis) return erase(flatten(a), positions, 0);
  const std::size_t cut = graph::resolve_axis(*axis, a.shape().size());
  const Subscript::Value& given = positions.value();
  if (std::holds_alternative<std::int64_t>(given) || std::holds_alternative<Slice>(given)) {
    return without(a, cut, Progression(a, cut, positions));
  }
  const Array* array = ops::array_in(positions);
  if (array && array->dtype() == bool_ && array->ndim() == 1) return a(along_axis(cut, !*array));
  if (const auto* mask = std::get_if<std::vector<bool>>(&given))
    ops::check_mask({mask->size()}, a, cut);
  const std::int64_t extent = a.shape()[cut];
  ops::check_table_length(extent);
  std::vector<bool> stays(static_cast<std::size_t>(extent), true);
  for (const std::int64_t position : listed(positions).indices) {
    stays[static_cast<std::size_t>(from_front(position, a, cut, extent - 1))] = false;
  }
  return a(along_axis(cut, stays));
}

Array diff(const Array& a, std::int64_t n, std::int64_t axis, const DiffOptions& options) {
  const ApiScope scope("diff");
  if (n < 0) fail<ValueError>("the order, {}, is negative", n);
  if (n == 0) return a;
  const std::size_t cut = graph::resolve_axis(axis, a.shape().size());
  const auto margin = [&](const Operand& values) {
    const Array given = values.array()
                            ? *values.array()
                            : ops::as_array(values, ops::common_dtype(a, values), a.device());
    return given.ndim() > 0 ? given : broadcast_to(given, with_extent(a.shape(), cut, 1));
  };
  std::vector<Array> parts{a};
  if (options.prepend) parts.insert(parts.begin(), margin(*options.prepend));
  if (options.append) parts.push_back(margin(*options.append));
  const Array whole = parts.size() > 1 ? concatenate(parts, axis) : a;
  if (n >= whole.shape()[cut]) return take(whole, Slice{0, 0}, axis);

  ops::check_array_count(n, "orders");
  Array steps = ops::in_compute_dtype(whole);
  for (; n > 0; --n) {
    const Array later = take(steps, Slice{1, _}, axis);
    const Array earlier = take(steps, Slice{0, -1}, axis);
    steps = whole.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return steps.astype(whole.dtype());
}

Array diff(const Array& a, const DiffOptions& options) { return diff(a, 1, -1, options); }

Array ediff1d(const Array& a, const DiffOptions& options) {
  const ApiScope scope("ediff1d");
  const auto margin = [&](const Operand& values) {
    const DType dtype = values.array() ? values.array()->dtype() : ops::common_dtype(a, values);
    if (!can_cast(dtype, a.dtype(), Casting::same_kind)) {
      fail<DTypeError>("a margin of {} does not suit {}; convert one with astype", dtype,
                       a.dtype());
    }
    return ops::as_array(values, a.dtype(), a.device());
  };
  std::vector<Array> parts{diff(flatten(a))};
  if (options.prepend) parts.insert(parts.begin(), margin(*options.prepend));
  if (options.append) parts.push_back(margin(*options.append));
  return parts.size() > 1 ? concatenate(parts, all_axes) : parts[0];
}

Array trim_zeros(const Array& a, const TrimOptions& options) {
  const ApiScope scope("trim_zeros");
  const std::vector<std::size_t> axes = ops::listed_axes(options.axes, a.shape().size());
  if (axes.empty() || (!options.front && !options.back)) return a;
  std::vector<Subscript> kept(a.shape().size(), _);
  if (a.size() == 0) {
    for (const std::size_t axis : axes) kept[axis] = Slice{0, 0};
    return a(kept);
  }
  eval(a);
  std::vector<Array> ends;
  for (const std::size_t axis : axes) {
    const std::int64_t extent = a.shape()[axis];
    const Array is_used = any(ops::as_rows(a, ~graph::AxisSet().set(axis)), 1);
    const Array position = ops::positions_up_to(extent, a.device());
    ends.push_back(min(where(is_used, position, extent)));
    ends.push_back(max(where(is_used, position + 1, 0)));
  }
  const std::vector found = stack(ends).to_vector<std::int64_t>();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t extent = a.shape()[axes[i]];
    kept[axes[i]] =
        Slice{options.front ? found[2 * i] : 0, options.back ? found[2 * i + 1] : extent};
  }
  return a(kept);
}

}  // namespace sinter
