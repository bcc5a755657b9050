#include "ops/core/selection.hpp"

#include <algorithm>
#include <limits>

#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/view.hpp"

namespace sinter::ops {
namespace {

std::size_t axes_consumed(const Subscript& subscript) {
  if (const Array* mask = array_in(subscript); mask && mask->dtype() == bool_)
    return mask->shape().size();
  return holds<indexing::NewAxis>(subscript) || holds<indexing::Ellipsis>(subscript) ? 0 : 1;
}

// Calls `visit` with each subscript that is not a run, without copying any.
template <class Visit>
void for_each_opened(const Subscript& subscript, Visit&& visit) {
  const auto* run = std::get_if<std::vector<Subscript>>(&subscript.value());
  if (!run) return visit(subscript);
  for (const Subscript& part : *run) for_each_opened(part, visit);
}

template <class Visit>
void for_each_opened(detail::Subscripts subscripts, Visit&& visit) {
  for (const Subscript* subscript : subscripts) for_each_opened(*subscript, visit);
}

// How many axes an ellipsis stands for.
std::size_t axes_left_over(detail::Subscripts subscripts, const Shape& shape) {
  std::size_t consumed = 0;
  int ellipses = 0;
  for_each_opened(subscripts, [&](const Subscript& subscript) {
    consumed += axes_consumed(subscript);
    ellipses += holds<indexing::Ellipsis>(subscript) ? 1 : 0;
  });
  if (consumed > shape.size()) {
    fail<IndexError>("{} axes are subscripted, but shape {} has only {}", consumed, shape,
                     shape.size());
  }
  if (ellipses > 1) {
    fail<IndexError>("the subscripts of shape {} have more than one ellipsis", shape);
  }
  return shape.size() - consumed;
}

std::int64_t checked(std::int64_t index, const Shape& shape, std::size_t axis) {
  const std::int64_t extent = shape[axis];
  if (index < -extent || index >= extent) {
    fail<IndexError>("index {} is out of range for axis {} with size {}", index, axis, extent);
  }
  return index < 0 ? index + extent : index;
}

struct Stretch {
  std::int64_t start, step, count;
};

Stretch resolve(const Slice& slice, const Shape& shape, std::size_t axis) {
  const std::int64_t extent = shape[axis];
  // Any step beyond the extent takes one element, and clamping it keeps products from overflowing.
  const std::int64_t step = std::clamp(slice.step.value_or(1), -extent - 1, extent + 1);
  if (step == 0)
    fail<ValueError>("the slice of axis {} with size {} has a step of zero", axis, extent);
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto place = [&](const Slice::Part& part, std::int64_t if_open) {
    return part ? std::clamp(*part < 0 ? *part + extent : *part, low, high) : if_open;
  };
  const std::int64_t start = place(slice.start, step > 0 ? low : high);
  const std::int64_t stop = place(slice.stop, step > 0 ? high : low);
  const std::int64_t distance = std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0);
  return {start, step, step == 1 ? distance : ceil_div(distance, std::abs(step))};
}

// Takes the subscripts left to right. Slices claim axes of the result as they come; index arrays
// broadcast together, and their axes are put in at the end.
class Selector {
 public:
  explicit Selector(const Array& a) : array_(a), source_(a.shape()) {
    picks_.view.picks.reserve(source_.size());
  }

  Selection run(detail::Subscripts subscripts) {
    left_to_ellipsis_ = axes_left_over(subscripts, source_);
    for_each_opened(subscripts, [&](const Subscript& subscript) {
      const bool is_basic = holds<Slice>(subscript) || holds<indexing::NewAxis>(subscript) ||
                            holds<indexing::Ellipsis>(subscript);
      note_place(is_basic);
      std::visit([&](const auto& held) { add(held); }, subscript.value());
    });
    while (axis() < source_.size()) add(Slice{});
    return finish();
  }

 private:
  std::size_t axis() const { return picks_.view.picks.size(); }

  // The index arrays' axes stand where the arrays did, unless something comes between them.
  void note_place(bool is_basic) {
    if (!is_basic && !place_) place_ = sliced_.size();
    if (!is_basic && interrupted_) place_ = 0;
    if (is_basic && place_) interrupted_ = true;
  }

  void add(std::int64_t index) {
    picks_.view.picks.push_back({.start = checked(index, source_, axis())});
  }

  void add(const Slice& slice) {
    const auto [start, step, count] = resolve(slice, source_, axis());
    picks_.view.picks.push_back({start, step, sliced_.size()});
    sliced_.push_back(count);
  }

  void add(indexing::NewAxis /*axis*/) { sliced_.push_back(1); }

  void add(indexing::Ellipsis /*rest*/) {
    for (std::size_t i = 0; i < left_to_ellipsis_; ++i) add(Slice{});
  }

  void add(const Subscript::List& list) {
    std::vector<std::int64_t> indices = list.indices;
    for (std::int64_t& index : indices) index = checked(index, source_, axis());
    Array uploaded = upload_to(array_.device(), indices, list.shape);
    std::ranges::sort(indices);
    add_indices(std::move(uploaded), std::ranges::adjacent_find(indices) == indices.end());
  }

  void add(const std::vector<bool>& mask) {
    check_extents({mask.size()});
    add(host_indices(mask).value());
  }

  void add(const std::shared_ptr<const Array>& array) {
    if (array->dtype() != bool_) {
      // Once a range is in memory, another library may have been given it.
      const bool distinct = Access::node(*array)->is_range && !array->is_evaluated();
      return add_indices(checked_indices(*array, source_, axis()), distinct);
    }
    check_extents(array->shape());
    const Array positions = flatnonzero(*array);
    broadcast_with(positions.shape());
    for (Array& coordinates : unravel(positions, array->shape()))
      add_indices(std::move(coordinates), true);
  }

  void add(const std::vector<Subscript>& /*already_opened*/) {}

  // As the array API has it, an extent of 0 suits any axis, and selects nothing.
  void check_extents(Shape mask) const {
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] == 0) mask[i] = source_[axis() + i];
    }
    check_mask(mask, array_, axis());
  }

  void broadcast_with(const Shape& shape) {
    const auto common = try_broadcast(indexed_, shape);
    if (!common) {
      fail<IndexError>(
          "index arrays of shapes {} and {} do not broadcast; for every pair of them use ix_",
          indexed_, shape);
    }
    indexed_ = *common;
  }

  void add_indices(Array indices, bool distinct) {
    broadcast_with(indices.shape());
    if (distinct) distinct_.push_back(indices.shape());
    picks_.indexed.push_back(axis());
    picks_.view.picks.emplace_back();
    indices_.push_back(std::move(indices));
  }

  Selection finish() {
    if (indices_.empty() && indexed_.empty())
      return {sliced_, {canonical(std::move(picks_.view), sliced_), {}}};
    const std::size_t place = place_.value_or(0);
    const auto with_indexed = [&](const Shape& around, const Shape& inside) {
      Shape shape;
      for (std::size_t axis = 0; axis < place; ++axis) shape.push_back(around[axis]);
      for (std::size_t axis = inside.size(); axis < indexed_.size(); ++axis) shape.push_back(1);
      shape = extended(shape, inside);
      for (std::size_t axis = place; axis < around.size(); ++axis) shape.push_back(around[axis]);
      return shape;
    };
    const Shape shape = with_indexed(sliced_, indexed_);
    for (View::Pick& pick : picks_.view.picks) {
      if (pick.axis >= place) pick.axis += indexed_.size();
    }
    picks_.view = canonical(std::move(picks_.view), shape);
    for (Array& indices : indices_) {
      indices = reshape(indices, with_indexed(filled(sliced_.size(), 1), indices.shape()));
    }
    // No element comes twice if the arrays that have no repeats span all the indexed axes.
    Shape spanned;
    for (const Shape& distinct : distinct_) spanned = broadcast(spanned, distinct);
    return {shape, std::move(picks_), std::move(indices_),
            element_count(spanned) != element_count(indexed_)};
  }

  const Array& array_;
  const Shape& source_;
  std::size_t left_to_ellipsis_ = 0;
  Picks picks_;
  Shape sliced_;
  Shape indexed_;
  std::vector<Array> indices_;
  std::vector<Shape> distinct_;
  std::optional<std::size_t> place_;
  bool interrupted_ = false;
};

}  // namespace

Array checked_indices(const Array& indices, const Shape& shape, std::size_t axis,
                      Negatives negatives) {
  const std::int64_t extent = shape[axis];
  if (category(indices.dtype()) != Category::integer) {
    fail<IndexError>("indices must be integers, not {}; convert them with astype", indices.dtype());
  }
  if (extent == 0 && indices.size() > 0) {
    fail<IndexError>("every index is out of range for axis {} with size 0", axis);
  }
  using Limits = std::numeric_limits<std::int64_t>;
  Array wide =
      (indices.dtype() == uint64 ? minimum(indices, Limits::max()) : indices).astype(int64);
  const bool lowers = negatives == Negatives::refused && is_signed(indices.dtype());
  if (lowers) wide = where(wide < 0, maximum(wide, Limits::min() + extent) - extent, wide);
  return make_node(CheckIndex{axis, extent, lowers}, int64, indices.shape(), {wide});
}

std::vector<Subscript> open_runs(detail::Subscripts subscripts) {
  std::vector<Subscript> opened;
  opened.reserve(4);
  for_each_opened(subscripts, [&](const Subscript& subscript) { opened.push_back(subscript); });
  return opened;
}

Subscript along_axis(std::size_t axis, const Subscript& subscript) {
  std::vector<Subscript> run(axis, indexing::_);
  run.push_back(subscript);
  return run;
}

bool is_basic(const Subscript* subscript) {
  bool all = true;
  for_each_opened(*subscript, [&](const Subscript& any) {
    all &= !array_in(any) && !holds<Subscript::List>(any) && !holds<std::vector<bool>>(any);
  });
  return all;
}

const Array* array_in(const Subscript& subscript) {
  const auto* array = std::get_if<std::shared_ptr<const Array>>(&subscript.value());
  return array ? array->get() : nullptr;
}

std::optional<Subscript::List> host_indices(const Subscript& subscript) {
  if (const auto* list = std::get_if<Subscript::List>(&subscript.value())) return *list;
  const auto* mask = std::get_if<std::vector<bool>>(&subscript.value());
  if (!mask) return std::nullopt;
  Subscript::List list;
  for (std::size_t i = 0; i < mask->size(); ++i) {
    if ((*mask)[i]) list.indices.push_back(static_cast<std::int64_t>(i));
  }
  list.shape = {list.indices.size()};
  return list;
}

std::size_t first_axis_of(const std::vector<Subscript>& subscripts, std::ptrdiff_t position,
                          const Shape& shape) {
  const Subscript run = subscripts;
  const std::size_t spare = axes_left_over({&run}, shape);
  std::size_t axis = 0;
  for (const Subscript& earlier : std::span(subscripts.begin(), subscripts.begin() + position)) {
    axis += holds<indexing::Ellipsis>(earlier) ? spare : axes_consumed(earlier);
  }
  return axis;
}

void check_mask(const Shape& mask, const Array& a, std::size_t axis) {
  for (const std::int64_t extent : mask) {
    if (extent != a.shape()[axis]) {
      fail<IndexError>("a mask of shape {} has extent {} for axis {} with size {}", mask, extent,
                       axis, a.shape()[axis]);
    }
    ++axis;
  }
}

std::vector<Array> unravel(const Array& positions, const Shape& shape) {
  std::vector<Array> coordinates(shape.size(), positions);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    coordinates[axis - 1] = floor_divide(coordinates[axis], shape[axis]);
    coordinates[axis] -= coordinates[axis - 1] * shape[axis];
  }
  return coordinates;
}

Selection select(const Array& a, detail::Subscripts subscripts) {
  return Selector(a).run(subscripts);
}

Selection select_along_axis(const Array& a, const Array& indices, std::int64_t axis,
                            Negatives negatives) {
  const std::size_t along = resolve_axis(axis, a.shape().size());
  Shape lines = a.shape();
  lines[along] = 1;
  const auto shape = try_broadcast(lines, indices.shape());
  if (!shape || indices.ndim() != a.ndim()) {
    fail<ShapeError>(
        "indices of shape {} must have as many axes as shape {}, and broadcast with it but for "
        "axis {}",
        indices.shape(), a.shape(), along);
  }
  return {*shape,
          {broadcast_view(lines, *shape), {along}},
          {checked_indices(indices, a.shape(), along, negatives)},
          true};
}

Selection select_flat(const Array& a, const Subscript& subscript) {
  const Array line = make_leaf(Iota{}, int64, {a.size()}, a.device());
  Selection selection = select(line, subscript);
  const Array positions = read(line, selection);
  selection.picks = {{View::List(a.shape().size())}, {}};
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis)
    selection.picks.indexed.push_back(axis);
  selection.indices = unravel(positions, a.shape());
  return selection;
}

Shape varying_shape(const Selection& selection) {
  Shape shape = filled(selection.shape.size(), 1);
  for (const Array& indices : selection.indices) shape = broadcast(shape, indices.shape());
  return shape;
}

Array read(const Array& a, Selection selection) {
  if (selection.indices.empty())
    return make_view(a, std::move(selection.picks.view), selection.shape);
  std::vector<Array> operands{a};
  operands.insert(operands.end(), selection.indices.begin(), selection.indices.end());
  return make_node(Gather{std::move(selection.picks)}, a.dtype(), selection.shape, operands);
}

}  // namespace sinter::ops
