// From random bits to distributions. Arguments are taken to be valid.
#pragma once

#include <cstdint>

#include <sinter/array.hpp>

#include "graph/counter.hpp"
#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// The bits that one call of a generator may use.
struct RandomStream {
  graph::Counter::State state;
  Device device;
  bool is_twin = false;

  /// The stream's first words, as uint32 or uint64.
  Array bits(const Shape& shape, DType word) const;
  /// A second stream for the same call, from the far end of the seed's streams.
  RandomStream twin() const { return {state, device, !is_twin}; }
};

/// Multiples of the dtype's spacing just below 1, in [0, 1).
Array unit_uniform(const RandomStream& stream, const Shape& shape, DType dtype);

/// A uniform draw, measured from the nearer end, since floats are dense near 0 and sparse near 1.
struct NearerTail {
  Array share;     ///< In (0, 0.5].
  Array is_upper;  ///< Nonzero where the end is 1.

  /// The draw from a symmetric distribution, whose lower tail of that `share` ends at `below`.
  Array mirrored(const Array& below) const;
};

/// These three are in the dtype that `dtype` is computed in.
NearerTail nearer_tail(const RandomStream& stream, const Shape& shape, DType dtype);
Array standard_normal(const RandomStream& stream, const Shape& shape, DType dtype);
Array standard_exponential(const RandomStream& stream, const Shape& shape, DType dtype);

/// Integers from 0 to `last`, as uint64.
Array integers_through(const RandomStream& stream, const Shape& shape, std::uint64_t last);

/// The first `count` distinct integers that are drawn from those below `n`, as int64. Waits.
Array first_distinct(const RandomStream& stream, std::int64_t count, std::int64_t n);

/// Positions in `odds`, a float64 vector whose largest element is 1.
Array weighted_positions(const RandomStream& stream, const Shape& shape, const Array& odds);

/// Keys whose ascending order is that of drawing the positions in `odds` without replacement.
Array weighted_keys(const RandomStream& stream, const Array& odds);

}  // namespace sinter::ops
