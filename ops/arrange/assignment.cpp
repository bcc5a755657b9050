// The public ways to write to part of an array.
#include <algorithm>

#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "graph/view.hpp"
#include "ops/core/lift.hpp"
#include "ops/core/map.hpp"
#include "ops/core/masked_region.hpp"
#include "ops/core/update.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using graph::Op;
using ops::Selection;

// The right side, in the dtype in which it meets `target`.
Array typed(const Array& target, const Operand& values, Op op) {
  const bool is_alike = values.array() && values.array()->dtype() == target.dtype() &&
                        graph::is_inexact(target.dtype());
  if (op == Op::copy || is_alike) return ops::as_array(values, target.dtype(), target.device());
  const Array element = ops::constant(0, target.dtype(), target.device());
  const DType result = ops::map(ApiScope::name(), op, element, values).dtype();
  graph::require_within_kind(result, target.dtype());
  // Only the result of arithmetic is rounded to a half type, and not a number that goes into it.
  return ops::as_array(values, values.scalar() ? graph::compute_dtype(result) : result,
                       target.device());
}

// Like NumPy, this lets the right side have spare leading axes of extent 1.
Array fitted(const Array& values, const Shape& region) {
  const Shape& own = values.shape();
  if (own == region || own.empty()) return values;
  const std::int64_t* first = own.begin();
  while (own.end() - first > std::ssize(region) && *first == 1) ++first;
  const Shape trimmed = std::span(first, own.end());
  if (graph::try_broadcast(trimmed, region) != region) {
    fail<ShapeError>("values of shape {} do not broadcast to the region's shape {}", own, region);
  }
  return reshape(values, trimmed);
}

Array assign(const Array& target, const Selection& selection, const Array& values, Op op) {
  const Array shaped = fitted(values, selection.shape);
  // Integers wrap alike before and after such arithmetic, and their own width is the fastest.
  const bool wraps = !graph::is_inexact(target.dtype()) && op != Op::minimum && op != Op::maximum;
  return ops::write(target, selection, wraps ? shaped.astype(target.dtype()) : shaped, op);
}

// The right side for every element of the region, if the mask's positions are not needed for that.
std::optional<Array> spread(const Array& target, const ops::MaskedRegion& masked,
                            const Array& values) {
  if (!ops::masked(values) && values.size() == 1) return reshape(values, {});
  if (!ops::can_stay_whole(target, masked)) return std::nullopt;
  std::optional full = ops::in_full_shape(values, masked.mask, masked.trailing);
  const Shape& region = masked.region.shape;
  if (!full || graph::try_broadcast(full->shape(), region) != region) return std::nullopt;
  return full;
}

// Such a write needs no wait: it is a `where` over the region.
std::optional<Array> assign_under_mask(const Array& target, const Subscript& subscripts,
                                       const Array& values, Op op) {
  const std::optional masked = ops::masked_region(target, subscripts);
  if (!masked) return std::nullopt;
  const std::optional right = spread(target, *masked, values);
  if (!right) return std::nullopt;
  const Array old = ops::read(target, masked->region);
  const Array changed = op == Op::copy ? *right : ops::map(ApiScope::name(), op, old, *right);
  const Array kept = ops::with_trailing_axes(masked->mask, masked->trailing);
  return ops::write(target, masked->region, where(kept, changed.astype(target.dtype()), old));
}

}  // namespace

struct Region::Write {
  static void apply(const char* name, Op op, const Region& region, const Values& values) {
    const ApiScope scope(name);
    Array& target = region.target_;
    const Array right = typed(
        target, values.from_host_ ? values.operand_.array()->to(target.device()) : values.operand_,
        op);
    if (region.flat_ && target.ndim() != 1) {
      const Array whole = target.ndim() == 0 ? reshape(target, {1}) : target;
      const Selection selection = ops::select_flat(whole, region.subscripts_);
      target = reshape(assign(whole, selection, right, op), target.shape());
    } else if (const auto masked = assign_under_mask(target, region.subscripts_, right, op)) {
      target = *masked;
    } else {
      target = assign(target, ops::select(target, region.subscripts_), right, op);
    }
  }
};

void Region::operator=(const Values& values) && { Write::apply("at", Op::copy, *this, values); }
void Region::operator+=(const Values& values) && { Write::apply("at +=", Op::add, *this, values); }
void Region::operator-=(const Values& values) && {
  Write::apply("at -=", Op::subtract, *this, values);
}
void Region::operator*=(const Values& values) && {
  Write::apply("at *=", Op::multiply, *this, values);
}
void Region::operator/=(const Values& values) && {
  Write::apply("at /=", Op::divide, *this, values);
}
void Region::minimum(const Values& values) && {
  Write::apply("at minimum", Op::minimum, *this, values);
}
void Region::maximum(const Values& values) && {
  Write::apply("at maximum", Op::maximum, *this, values);
}

Region Array::flat_at(const Subscript& subscript) & { return {*this, subscript, true}; }

void Array::fill(const Operand& value) & {
  const ApiScope scope("fill");
  at() = value;
}

void put_along_axis(Array& a, const Array& indices, const Operand& values, std::int64_t axis) {
  const ApiScope scope("put_along_axis");
  a = assign(a, ops::select_along_axis(a, indices, axis), typed(a, values, Op::copy), Op::copy);
}

void fill_diagonal(Array& a, const Operand& values) {
  const ApiScope scope("fill_diagonal");
  const Shape& shape = a.shape();
  if (a.ndim() < 2 || (a.ndim() > 2 && std::ranges::count(shape, shape[0]) != a.ndim())) {
    fail<ShapeError>("needs a matrix, or more axes of one extent, but the shape is {}", shape);
  }
  const std::int64_t length = std::min(shape[0], shape[1]);
  const Array given = typed(a, values, Op::copy);
  if (given.size() == 0) return;
  const Array line =
      tile(reshape(given, {-1}), graph::ceil_div(length, given.size()))(Slice{0, length});
  const graph::View diagonal{graph::View::List(shape.size(), graph::View::Pick{0, 1, 0})};
  a = ops::write(a, {{length}, {graph::canonical(diagonal, {length}), {}}}, line);
}

}  // namespace sinter
