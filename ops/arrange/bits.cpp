#include <sinter/bits.hpp>
#include <sinter/joining.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rows.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using indexing::_;

void require_whole(const Array& a) {
  if (graph::is_inexact(a.dtype())) {
    fail<DTypeError>("needs integers or booleans, not {}; convert with astype", a.dtype());
  }
}

// How far up its byte each of eight bits lies.
Array places_in_a_byte(BitOrder order, Device device) {
  const Array places = ops::positions_up_to(8, device).astype(uint8);
  return order == BitOrder::big ? 7 - places : places;
}

// `change` takes the lines along `axis` as rows, and may give them another length.
template <class Change>
Array on_lines(const Array& a, std::optional<std::int64_t> axis, Change change) {
  const Array whole = axis ? atleast_1d(a) : flatten(a);
  const std::size_t along = graph::resolve_axis(axis.value_or(0), whole.shape().size());
  return ops::from_rows(change(ops::as_rows(whole, graph::AxisSet().set(along))), whole.shape(),
                        along);
}

}  // namespace

// The counts of pairs of bits are added into fours and into bytes, which one product then sums.
Array bitwise_count(const Array& a) {
  const ApiScope scope("bitwise_count");
  require_whole(a);
  const std::int64_t bytes = itemsize(a.dtype());
  const std::uint64_t all = UINT64_MAX >> (64 - 8 * bytes);
  Array x = abs(a).astype(ops::word_dtype(bytes));
  x = x - ((x >> 1) & (all / 3));
  x = (x & (all / 5)) + ((x >> 2) & (all / 5));
  x = (x + (x >> 4)) & (all / 17);
  return ((x * (all / 255)) >> (8 * bytes - 8)).astype(uint8);
}

Array packbits(const Array& a, PackbitsOptions options) {
  const ApiScope scope("packbits");
  require_whole(a);
  return on_lines(a, options.axis, [&](const Array& rows) {
    const std::int64_t bytes = graph::ceil_div(rows.shape(1), 8);
    const Array bits = pad(rows.astype(bool_), {{0, 0}, {0, 8 * bytes - rows.shape(1)}});
    const Array places = places_in_a_byte(options.bitorder, a.device());
    return sum(reshape(bits, {rows.shape(0), bytes, 8}) << places, 2, {.dtype = uint8});
  });
}

Array unpackbits(const Array& a, UnpackbitsOptions options) {
  const ApiScope scope("unpackbits");
  if (a.dtype() != uint8) fail<DTypeError>("needs uint8, not {}; convert with bit_cast", a.dtype());
  return on_lines(a, options.axis, [&](const Array& rows) {
    const std::int64_t there = 8 * rows.shape(1);
    const std::int64_t count = options.count.value_or(there);
    if (count < -there) fail<ValueError>("a count of {} drops more than {} bits", count, there);
    const Array places = places_in_a_byte(options.bitorder, a.device());
    const Array bits = reshape((expand_dims(rows, 2) >> places) & 1, {rows.shape(0), there});
    return count > there ? pad(bits, {{0, 0}, {0, count - there}}) : bits(_, Slice{0, count});
  });
}

}  // namespace sinter
