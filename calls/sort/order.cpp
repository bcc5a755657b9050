#include <bit>
#include <cmath>
#include <limits>

#include <sinter/elementwise.hpp>
#include <sinter/eval.hpp>
#include <sinter/joining.hpp>
#include <sinter/order.hpp>
#include <sinter/reduction.hpp>

#include "backend/api/traced.hpp"
#include "calls/sort/call.hpp"
#include "ops/core/argsort_by_bits.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/rows.hpp"

namespace sinter {
namespace {

using calls::Sort;
using graph::ApiScope;
using graph::fail;
using indexing::_;

// The lines that a caller's axis picks, as rows.
class Lines {
 public:
  Lines(const Array& a, const Axes& axis) : shape_(axis.is_all() ? Shape{a.size()} : a.shape()) {
    if (!axis.is_all()) {
      if (axis.end() - axis.begin() != 1) {
        fail<ShapeError>("{} axes are listed; give one, or all_axes", axis.end() - axis.begin());
      }
      axis_ = graph::resolve_axis(*axis.begin(), shape_.size());
    }
    rows_ = ops::as_rows(reshape(a, shape_), graph::AxisSet().set(axis_));
  }

  const Array& rows() const { return rows_; }
  Array restored(const Array& rows) const { return ops::from_rows(rows, shape_, axis_); }

 private:
  Shape shape_;
  std::size_t axis_ = 0;
  Array rows_;
};

int width(DType dtype) { return dtype == bool_ ? 1 : 8 * static_cast<int>(itemsize(dtype)); }
std::uint64_t top_bit(DType dtype) { return std::uint64_t{1} << (width(dtype) - 1); }
std::uint64_t all_bits(DType dtype) { return 2 * top_bit(dtype) - 1; }

// The bits that, flipped, leave an integer in the wanted order as an unsigned one.
std::uint64_t flips(DType integer, bool descending) {
  return (graph::is_signed(integer) ? top_bit(integer) : 0) ^ (descending ? all_bits(integer) : 0);
}

// Unsigned integers, as wide as the real elements of `a`, that ascend in the order of
// `sorts_before`.
Array ordered_keys(const Array& a, bool descending) {
  const DType dtype = a.dtype();
  const DType word = ops::word_dtype(itemsize(dtype));
  if (!graph::is_inexact(dtype)) return a.astype(word) ^ flips(dtype, descending);
  const Array bits = bit_cast(where(a == 0, 0, a), word);
  const Array ascending = where(bits >= top_bit(dtype), ~bits, bits | top_bit(dtype));
  return where(isnan(a), all_bits(dtype), descending ? ~ascending : ascending);
}

Array call(Sort::Settings how, const Array& rows) { return graph::make_call(Sort(how), {rows})[0]; }

// Sorts unsigned `keys` of at most `bits` bits, in the narrowest word that holds them.
Array by_radix(const Array& keys, int bits, bool gives_positions) {
  return call({.gives_positions = gives_positions, .radix_bits = bits},
              keys.astype(bits <= 32 ? uint32 : uint64));
}

// A radix sort makes fewer passes over a long row than merging does, but takes one row at a time.
bool suits_radix(const Array& rows) {
  constexpr std::int64_t always_radix = 1 << 22;
  constexpr std::int64_t radix_per_row = 1 << 18;
  const std::int64_t length = rows.shape(1);
  const bool is_long = length >= always_radix || length / radix_per_row >= rows.shape(0);
  return is_long && length <= std::numeric_limits<std::uint32_t>::max() &&
         !graph::is_complex(rows.dtype());
}

// Keys for a radix sort, less the bits that are the same in them all.
class RadixKeys {
 public:
  RadixKeys(const Array& rows, bool descending)
      : keys_(ordered_keys(rows, descending)), word_(keys_.dtype()), bits_(width(rows.dtype())) {
    constexpr std::int64_t worth_a_wait = 1 << 22;
    if (graph::is_inexact(rows.dtype()) || bits_ < 32 || rows.size() < worth_a_wait) return;
    if (backend::is_traced(rows)) return;
    // Computed anew, an element might differ from the one that was measured.
    eval(rows);
    // The caller's memory may have changed by the time of the sort.
    if (graph::Access::node(rows)->buffer->owner != graph::Owner::sinter) return;
    const Array gap = keys_ - keys_(0, 0);
    const auto ends =
        stack({min(keys_), max(keys_), min((gap - 1) & ~gap)}).to_vector<std::uint64_t>();
    least_ = ends[0];
    shift_ = ends[0] == ends[1] ? 0 : std::popcount(ends[2]);
    const auto varying = static_cast<int>(std::bit_width((ends[1] - least_) >> shift_ | 1));
    bits_ = (varying + 7) / 8 * 8;  // A pass takes eight.
    keys_ = (keys_ - least_) >> shift_;
  }

  Array positions() const { return by_radix(keys_, bits_, true); }
  Array sorted() const {
    const Array keys = by_radix(keys_, bits_, false).astype(word_);
    return least_ == 0 && shift_ == 0 ? keys : (keys << shift_) + least_;
  }

 private:
  Array keys_;
  DType word_;
  int bits_;
  std::uint64_t least_ = 0;
  int shift_ = 0;
};

Array sorted_positions(const Array& rows, bool descending) {
  if (rows.shape(1) == 1) return ops::fill(rows.shape(), 0, int64, rows.device());
  if (suits_radix(rows)) return RadixKeys(rows, descending).positions();
  return call({.gives_positions = true, .descending = descending}, rows);
}

Array sorted_values(const Array& rows, bool descending) {
  const DType dtype = rows.dtype();
  if (rows.shape(1) == 1) return rows;
  if (!suits_radix(rows)) return call({.descending = descending}, rows);
  if (!graph::is_inexact(dtype)) {
    return (RadixKeys(rows, descending).sorted() ^ flips(dtype, descending)).astype(dtype);
  }
  // Keys would lose the signs of zeros.
  const auto oriented = [&](const Array& x) { return descending ? -x : x; };
  const Array wide = oriented(ops::in_compute_dtype(rows));
  return oriented(call({.radix_bits = width(wide.dtype())}, wide)).astype(dtype);
}

// Short rows sort in a warp, and a few longer ones in a single launch.
bool sorts_quickly(const Array& rows) {
  return rows.shape(1) < 256 || (rows.shape(1) <= 4096 && rows.size() <= 1 << 21);
}

// The first `k` of `sorted_positions`. Cut a row into groups, and its first `k` elements lie in
// the `k` groups whose own first elements come first. So one sweep discards most of it.
Array leading_positions(const Array& rows, std::int64_t k, bool descending) {
  constexpr std::int64_t least_discarded = 64;  // For each element that is kept.
  const auto [count, length] = std::pair(rows.shape(0), rows.shape(1));
  const DType dtype = rows.dtype();
  if (k == 0 || sorts_quickly(rows) || length / k < least_discarded || graph::is_complex(dtype)) {
    return sorted_positions(rows, descending)(_, Slice{0, k});
  }
  const auto group =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::sqrt(length / k))));
  const std::int64_t groups = graph::ceil_div(length, group);
  Array keys = ordered_keys(rows, descending);
  if (const std::int64_t spare = groups * group - length; spare > 0) {
    keys = concatenate(
        {keys, ops::fill({count, spare}, all_bits(dtype), keys.dtype(), rows.device())}, 1);
  }
  const Array firsts = min(reshape(keys, {count, groups, group}), 2);
  // Groups stay in the order of the row, which decides ties.
  const Array kept = sorted_values(leading_positions(firsts, k, false), false);
  const Array candidates =
      reshape(expand_dims(kept, 2) * group + ops::positions_up_to(group, rows.device()),
              {count, k * group});
  const Array elements = ops::look_up_in_rows(rows, minimum(candidates, length - 1));
  const Array their_keys =
      where(candidates < length, ordered_keys(elements, descending), all_bits(dtype));
  return ops::look_up_in_rows(candidates, leading_positions(their_keys, k, false));
}

}  // namespace

Array ops::argsort_by_bits(const Array& keys, int bits) {
  const Array row = reshape(keys, {1, keys.size()});
  if (!suits_radix(row)) return argsort(keys);
  return flatten(by_radix(row, bits, true));
}

Array sort(const Array& a, const Axes& axis, SortOptions options) {
  const ApiScope scope("sort");
  const Lines lines(a, axis);
  return lines.restored(sorted_values(lines.rows(), options.descending));
}

Array argsort(const Array& a, const Axes& axis, SortOptions options) {
  const ApiScope scope("argsort");
  const Lines lines(a, axis);
  return lines.restored(sorted_positions(lines.rows(), options.descending));
}

// Each sort is stable, and so leaves its ties in the order of the keys before it.
Array lexsort(const std::vector<Array>& keys, std::int64_t axis) {
  const ApiScope scope("lexsort");
  if (keys.empty()) fail<ValueError>("needs at least one key");
  const Lines first(keys[0], axis);
  Array order = sorted_positions(first.rows(), false);
  for (const Array& key : std::span(keys).subspan(1)) {
    if (key.shape() != keys[0].shape()) {
      fail<ShapeError>("keys of shapes {} and {} must have one shape", keys[0].shape(),
                       key.shape());
    }
    const Array so_far = ops::look_up_in_rows(Lines(key, axis).rows(), order);
    order = ops::look_up_in_rows(order, sorted_positions(so_far, false));
  }
  return first.restored(order);
}

TopkResult topk(const Array& a, std::int64_t k, const Axes& axis, TopkOptions options) {
  const ApiScope scope("topk");
  const Lines lines(a, axis);
  if (k < 0 || k > lines.rows().shape(1)) {
    fail<ValueError>("k is {}, but must be from 0 to the length of a line, {}", k,
                     lines.rows().shape(1));
  }
  const Array positions = leading_positions(lines.rows(), k, !options.smallest);
  return {lines.restored(ops::look_up_in_rows(lines.rows(), positions)), lines.restored(positions)};
}

}  // namespace sinter
