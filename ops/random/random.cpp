#include <cmath>

#include <sinter/eval.hpp>
#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/random.hpp>
#include <sinter/statistics.hpp>

#include "graph/base/wide.hpp"
#include "graph/recording.hpp"
#include "ops/core/argsort_by_bits.hpp"
#include "ops/core/precision.hpp"
#include "ops/random/next_stream.hpp"

namespace sinter::random {
namespace {

using graph::ApiScope;
using graph::fail;
using ops::next_of;
using ops::RandomStream;
using ops::state_of;

// Beyond this many items, a key for each costs more than waiting to see which draws repeat.
constexpr std::int64_t most_to_rank = 1 << 22;

std::uint64_t known(const graph::Counter::Word& word) {
  return word.number + (word.unknown ? word.unknown->item<std::uint64_t>() : 0);
}

void require_inexact(DType dtype) {
  if (!graph::is_inexact(dtype)) {
    fail<DTypeError>("needs a floating-point dtype, not {}; for integers call integers", dtype);
  }
}

void require_count(std::int64_t n) {
  if (n < 0) fail<ValueError>("n is negative: {}", n);
}

graph::Wide whole_number(const Scalar& bound) {
  if (graph::category(bound) != graph::Category::integer) {
    fail<DTypeError>("the bound {} is of type {}, not an integer", graph::describe(bound),
                     graph::default_dtype(bound));
  }
  return graph::to_wide(bound);
}

bool holds(DType dtype, graph::Wide number) {
  return number < 0 ? graph::fits(static_cast<std::int64_t>(number), dtype)
                    : graph::fits(static_cast<std::uint64_t>(number), dtype);
}

Array shuffled_positions(const RandomStream& stream, std::int64_t n) {
  return ops::argsort_by_bits(stream.bits({n}, uint64), 64);
}

// The odds as float64, scaled so that the largest is 1.
Array checked_odds(const Array& p, std::int64_t n, std::int64_t distinct) {
  if (p.shape() != Shape{n}) {
    fail<ShapeError>("p has shape {}, but needs one element for each of {} items", p.shape(), n);
  }
  Array odds = ops::real_only(p).astype(float64);
  if (n == 0) return odds;
  const auto [least, most] = minmax(odds);
  Array scaled = odds / most;
  const Array possible = count_nonzero(scaled);
  eval(least, most, scaled, possible);
  const auto [low, high] = std::pair(least.item<double>(), most.item<double>());
  const bool are_odds = low >= 0 && high > 0 && std::isfinite(high);
  if (!are_odds) {
    fail<ValueError>("p runs from {} to {}, but must be finite, not negative, and not all zero",
                     low, high);
  }
  if (possible.item<std::int64_t>() < distinct) {
    fail<ValueError>("cannot choose {} without replacement, since p allows only {}", distinct,
                     possible.item<std::int64_t>());
  }
  return scaled;
}

Array chosen_positions(const RandomStream& stream, std::int64_t n, const Shape& shape,
                       const ChoiceOptions& options) {
  graph::check_shape(shape);
  const std::int64_t count = graph::element_count(shape);
  const std::int64_t distinct = options.replace ? std::min<std::int64_t>(count, 1) : count;
  if (distinct > n) {
    fail<ValueError>("cannot choose {} from {} items{}", count, n,
                     options.replace ? "" : " without replacement");
  }
  const std::optional<Array> odds =
      options.p ? std::optional(checked_odds(*options.p, n, distinct)) : std::nullopt;
  if (count == 0) return ops::fill(shape, 0, int64, stream.device);
  if (!options.replace) {
    if (!odds && n > most_to_rank && count < n / 16) {
      return reshape(ops::first_distinct(stream, count, n), shape);
    }
    const Array keys = odds ? ops::weighted_keys(stream, *odds) : stream.bits({n}, uint64);
    return reshape(topk(keys, count, {.smallest = true}).indices, shape);
  }
  if (odds) return ops::weighted_positions(stream, shape, *odds);
  return ops::integers_through(stream, shape, static_cast<std::uint64_t>(n - 1)).astype(int64);
}

}  // namespace

Generator::Generator(std::uint64_t seed, std::uint64_t stream)
    : counter_(std::make_shared<graph::Counter>(graph::Counter::State{{seed}, {stream}})) {}

Generator::Generator(const Generator& other)
    : counter_(std::make_shared<graph::Counter>(state_of(other.counter_))) {}

Generator& Generator::operator=(const Generator& other) {
  const ApiScope scope("Generator");
  if (this == &other) return *this;
  if (const auto* recording = graph::Recording::current();
      recording && !recording->has_made(*counter_)) {
    fail<ValueError>(
        "a recorded body cannot assign to a generator from outside it; make one inside the body");
  }
  counter_->state = state_of(other.counter_);
  return *this;
}

Generator::~Generator() = default;

std::uint64_t Generator::seed() const {
  const ApiScope scope("seed");
  return known(graph::Recording::current() ? state_of(counter_).seed : counter_->state.seed);
}

std::uint64_t Generator::stream() const {
  const ApiScope scope("stream");
  return known(state_of(counter_).stream);
}

Array Generator::advanced_past(Array draw) {
  ++counter_->state.stream.number;
  return draw;
}

Array Generator::bits(const Shape& shape, DType dtype) {
  const ApiScope scope("bits");
  if (dtype != uint32 && dtype != uint64) fail<DTypeError>("needs uint32 or uint64, not {}", dtype);
  return advanced_past(next_of(counter_).bits(shape, dtype));
}

Array Generator::uniform(const Shape& shape, DType dtype) {
  const ApiScope scope("uniform");
  require_inexact(dtype);
  return advanced_past(ops::unit_uniform(next_of(counter_), shape, dtype));
}

Array Generator::uniform(double low, double high, const Shape& shape, DType dtype) {
  const ApiScope scope("uniform");
  if (graph::category(dtype) != graph::Category::floating) {
    fail<DTypeError>("bounds need a real floating-point dtype, not {}", dtype);
  }
  const DType wide = graph::compute_dtype(dtype);
  const bool is_a_range = low <= high && std::max(-low, high) <= ops::largest_finite(dtype) &&
                          high - low <= ops::largest_finite(wide);
  if (!is_a_range) {
    fail<ValueError>("the range {} to {} must ascend, and be finite in {}", low, high, dtype);
  }
  const Array x =
      (low + (high - low) * ops::unit_uniform(next_of(counter_), shape, wide)).astype(dtype);
  // Rounding can reach the end that is left out.
  return advanced_past(minimum(x, nextafter(ops::constant(high, dtype, x.device()), low)));
}

Array Generator::normal(const Shape& shape, DType dtype) {
  const ApiScope scope("normal");
  require_inexact(dtype);
  return advanced_past(ops::standard_normal(next_of(counter_), shape, dtype).astype(dtype));
}

Array Generator::normal(double mean, double stddev, const Shape& shape, DType dtype) {
  const ApiScope scope("normal");
  require_inexact(dtype);
  if (!(stddev >= 0)) fail<ValueError>("stddev is {}, but must be 0 or more", stddev);
  return advanced_past(
      (mean + stddev * ops::standard_normal(next_of(counter_), shape, dtype)).astype(dtype));
}

Array Generator::integers(Scalar low, Scalar high, const Shape& shape, DType dtype) {
  const ApiScope scope("integers");
  if (graph::category(dtype) != graph::Category::integer) {
    fail<DTypeError>("needs an integer dtype, not {}", dtype);
  }
  const graph::Wide first = whole_number(low);
  const graph::Wide last = whole_number(high) - 1;
  if (first > last || !holds(dtype, first) || !holds(dtype, last)) {
    fail<ValueError>("the range from {} up to {} must not be empty, nor reach beyond {}",
                     graph::describe(low), graph::describe(high), dtype);
  }
  const Array offsets =
      ops::integers_through(next_of(counter_), shape, static_cast<std::uint64_t>(last - first));
  return advanced_past((offsets + static_cast<std::uint64_t>(first)).astype(dtype));
}

Array Generator::permutation(std::int64_t n) {
  const ApiScope scope("permutation");
  require_count(n);
  return advanced_past(shuffled_positions(next_of(counter_), n));
}

Array Generator::permutation(const Array& a, std::int64_t axis) {
  const ApiScope scope("permutation");
  return advanced_past(
      take(a, shuffled_positions(next_of(counter_, a.device()), a.shape(axis)), axis));
}

Array Generator::choice(std::int64_t n, const Shape& shape, const ChoiceOptions& options) {
  const ApiScope scope("choice");
  require_count(n);
  const Device device = options.p ? options.p->device() : default_device();
  return advanced_past(chosen_positions(next_of(counter_, device), n, shape, options));
}

Array Generator::choice(const Array& a, const Shape& shape, const ChoiceOptions& options) {
  const ApiScope scope("choice");
  const Array positions =
      chosen_positions(next_of(counter_, a.device()), a.shape(options.axis), shape, options);
  return advanced_past(take(a, positions, options.axis));
}

}  // namespace sinter::random
