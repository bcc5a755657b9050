// Once sorted, equal elements form runs, and everything follows from where those start.
#include <sinter/cutting.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/eval.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/scan.hpp>
#include <sinter/sets.hpp>

#include "ops/core/lookup.hpp"
#include "ops/core/map.hpp"
#include "ops/core/update.hpp"
#include "ops/reduce/tally.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using ops::look_up;

enum class Nans : std::uint8_t { distinct, equal };

Array starts_a_run(const Array& sorted, Nans nans) {
  if (sorted.size() == 0) return sorted.astype(bool_);
  const Array previous = sorted(Slice{0, -1});
  Array differs = sorted(Slice{1, sorted.size()}) != previous;
  // Only NaN follows a NaN.
  if (nans == Nans::equal && graph::is_inexact(sorted.dtype())) differs &= !isnan(previous);
  return concatenate({ops::fill({1}, true, bool_, sorted.device()), differs});
}

// The number of runs must be waited for. What led up to it is kept, so that nothing sorts twice.
Array evaluated(const Array& a) {
  eval(a);
  return a;
}

class Runs {
 public:
  explicit Runs(const Array& sorted, Nans nans = Nans::distinct)
      : sorted_(evaluated(sorted)),
        is_start_(starts_a_run(sorted_, nans)),
        starts_(flatnonzero(is_start_)) {}

  Array values() const { return at_starts(sorted_); }
  Array at_starts(const Array& vector) const { return look_up(vector, starts_); }

  Array lengths() const {
    return diff(concatenate({starts_, ops::fill({1}, sorted_.size(), int64, sorted_.device())}));
  }

  // The run of each element, put back where `order` took the element from.
  Array memberships(const Array& order) const {
    if (order.size() == 0) return order;
    return ops::write(make_leaf(graph::Blank{}, int64, order.shape(), order.device()),
                      ops::select_in_vector(order, false), cumsum(is_start_) - 1);
  }

 private:
  Array sorted_;
  Array is_start_;
  Array starts_;
};

// Integers from a short range need no sort: a count of each says which are there.
class Census {
 public:
  static std::optional<Census> of(const Array& a) {
    constexpr std::int64_t worth_a_wait = 1 << 14;
    if (graph::is_inexact(a.dtype()) || a.size() < worth_a_wait) return std::nullopt;
    const auto [low, high] = ops::evaluated_ends(a);
    const auto least = low.item<std::uint64_t>();
    const std::uint64_t spread = high.item<std::uint64_t>() - least;
    if (spread >= static_cast<std::uint64_t>(a.size() / 4)) return std::nullopt;
    return Census(a, least, static_cast<std::int64_t>(spread) + 1);
  }

  Array values() const { return (present_.astype(uint64) + least_).astype(dtype_); }
  Array counts() const { return look_up(counts_, present_); }
  // Later, the caller's memory might hold other elements.
  Array memberships() const { return evaluated(look_up(cumsum(counts_ > 0) - 1, places_)); }

 private:
  Census(const Array& a, std::uint64_t least, std::int64_t range)
      : dtype_(a.dtype()),
        least_(least),
        places_((a.astype(uint64) - least).astype(int64)),
        counts_(evaluated(ops::tally(flatten(places_), range))),
        present_(flatnonzero(counts_)) {}

  DType dtype_;
  std::uint64_t least_;
  Array places_;
  Array counts_;
  Array present_;
};

}  // namespace

Array unique(const Array& a) {
  const ApiScope scope("unique");
  if (const std::optional census = Census::of(a)) return census->values();
  return Runs(sort(a, all_axes), Nans::equal).values();
}

Array unique_values(const Array& a) {
  const ApiScope scope("unique_values");
  if (const std::optional census = Census::of(a)) return census->values();
  return Runs(sort(a, all_axes)).values();
}

UniqueCountsResult unique_counts(const Array& a) {
  const ApiScope scope("unique_counts");
  if (const std::optional census = Census::of(a)) return {census->values(), census->counts()};
  const Runs runs(sort(a, all_axes));
  return {runs.values(), runs.lengths()};
}

UniqueInverseResult unique_inverse(const Array& a) {
  const ApiScope scope("unique_inverse");
  if (const std::optional census = Census::of(a)) return {census->values(), census->memberships()};
  const UniqueAllResult all = unique_all(a);
  return {all.values, all.inverse_indices};
}

UniqueAllResult unique_all(const Array& a) {
  const ApiScope scope("unique_all");
  const Array order = argsort(a, all_axes);
  const Array sorted = look_up(flatten(a), order);
  eval(order, sorted);
  const Runs runs(sorted);
  return {runs.values(), runs.at_starts(order), reshape(runs.memberships(order), a.shape()),
          runs.lengths()};
}

}  // namespace sinter
