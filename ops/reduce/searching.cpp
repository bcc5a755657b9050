#include <limits>

#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/reduction.hpp>
#include <sinter/sets.hpp>

#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

Array sorts_before(const Array& a, const Array& b) {
  // Promotion would round a pair of int64 and uint64.
  if (!graph::is_inexact(a.dtype()) && !graph::is_inexact(b.dtype())) return a < b;
  return ops::map(ApiScope::name(), graph::Op::sorts_before, a, b);
}

// Every value takes the same steps, so the search is one elementwise expression.
Array bisect(const Array& sorted, const Array& values, Side side) {
  Array first = ops::fill(values.shape(), 0, int64, values.device());
  const auto goes_after = [&](const Array& position) {
    const Array element = ops::look_up(sorted, position);
    return side == Side::left ? sorts_before(element, values) : !sorts_before(values, element);
  };
  for (std::int64_t places = sorted.size() + 1; places > 1; places -= places / 2) {
    const Array middle = first + places / 2;
    first = where(goes_after(middle - 1), middle, first);
  }
  return first;
}

Array is_member(const Array& elements, const Array& members) {
  constexpr std::int64_t most_to_compare = 32;
  if (members.size() <= most_to_compare) return any(expand_dims(elements, 1) == members, 1);
  const DType common = result_type(elements.dtype(), members.dtype());
  if (graph::is_inexact(common) && !graph::is_inexact(elements.dtype()) &&
      !graph::is_inexact(members.dtype())) {
    // No dtype holds both uint64 and signed integers, but their bits agree where both have a value.
    const Array bits = elements.astype(uint64);
    return is_member(bits, members.astype(uint64)) &
           (bits <= std::numeric_limits<std::int64_t>::max());
  }
  const Array sorted = sort(members.astype(common));
  const Array found = bisect(sorted(Slice{0, -1}), elements, Side::left);
  return ops::look_up(sorted, found) == elements;
}

}  // namespace

Array searchsorted(const Array& sorted, const Operand& values, const SearchOptions& options) {
  const ApiScope scope("searchsorted");
  if (sorted.ndim() != 1) {
    fail<ShapeError>("the array to search has shape {}, but must have one axis", sorted.shape());
  }
  const Array sought = ops::in_own_dtype(values, sorted.device());
  graph::require_same_device(sorted, sought);
  if (!options.sorter) return bisect(sorted, sought, options.side);
  if (options.sorter->shape() != sorted.shape()) {
    fail<ShapeError>("the sorter has shape {}, but needs the array's shape {}",
                     options.sorter->shape(), sorted.shape());
  }
  if (graph::category(options.sorter->dtype()) != graph::Category::integer) {
    fail<DTypeError>("the sorter must hold integers, not {}", options.sorter->dtype());
  }
  return bisect(take(sorted, *options.sorter), sought, options.side);
}

Array digitize(const Operand& x, const Array& edges, DigitizeOptions options) {
  const ApiScope scope("digitize");
  if (ops::real_only(edges).ndim() != 1) {
    fail<ShapeError>("edges of shape {} must have one axis", edges.shape());
  }
  const Array sought = ops::real_only(ops::in_own_dtype(x, edges.device()));
  const SearchOptions search{.side = options.right ? Side::left : Side::right};
  if (edges.size() < 2) return searchsorted(edges, sought, search);
  const Array earlier = edges(Slice{0, -1}), later = edges(Slice{1, edges.size()});
  const Array descends = edges(0) > edges(-1);
  const Array found = searchsorted(where(descends, flip(edges), edges), sought, search);
  return ops::require(all(where(descends, earlier >= later, earlier <= later)),
                      "the edges must ascend or descend, and none may be NaN",
                      where(descends, edges.size() - found, found));
}

Array isin(const Operand& elements, const Operand& members, IsinOptions options) {
  const ApiScope scope("isin");
  const Device device = ops::device_of({&elements, &members});
  const Array sought = ops::in_own_dtype(elements, device);
  const Array found = is_member(flatten(sought), flatten(ops::in_own_dtype(members, device)));
  return reshape(options.invert ? !found : found, sought.shape());
}

}  // namespace sinter
