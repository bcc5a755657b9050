#include "tests/support/twin.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace sinter::testing {
namespace {

using std::int64_t;
using Places = std::vector<int64_t>;

// The row-major positions of every combination of a place along each axis.
std::vector<std::size_t> positions(const Shape& shape, const std::vector<Places>& places) {
  std::vector<std::size_t> found{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::size_t> longer(found.size() * places[axis].size());
    std::size_t* next = longer.data();
    for (const std::size_t outer : found) {
      const std::size_t first = outer * static_cast<std::size_t>(shape[axis]);
      for (const int64_t place : std::span(places[axis]))
        *next++ = first + static_cast<std::size_t>(place);
    }
    found = std::move(longer);
  }
  return found;
}

Places places_of(const Cut& cut, int64_t extent) {
  const int64_t start = cut.start < 0 ? cut.start + extent : cut.start;
  const int64_t stop = cut.stop.value_or(start + 1);
  Places places(static_cast<std::size_t>((stop > 0 ? stop : stop + extent) - start));
  std::iota(places.begin(), places.end(), start);
  return places;
}

std::vector<std::size_t> positions(const Twin& a, const Cuts& cuts) {
  if (a.host.empty()) return {};
  std::vector<Places> places;
  places.reserve(a.rank());
  for (std::size_t axis = 0; axis < a.rank(); ++axis)
    places.push_back(places_of(axis < cuts.size() ? cuts[axis] : whole, a.array.shape()[axis]));
  return positions(a.array.shape(), places);
}

Values picked(const Values& from, const std::vector<std::size_t>& at) {
  Values values(at.size());
  std::ranges::transform(at, values.begin(), [&](std::size_t position) { return from[position]; });
  return values;
}

std::vector<Subscript> subscripts(const Cuts& cuts) {
  std::vector<Subscript> all;
  for (const auto& [start, stop] : cuts) {
    if (!stop) {
      all.emplace_back(start);
    } else {
      all.emplace_back(*stop == 0 ? Slice{start, indexing::_} : Slice{start, *stop});
    }
  }
  return all;
}

template <class Op>
Twin combined(const Twin& a, const Twin& b, Op op) {
  Twin result{op(a.array, b.array), a.host};
  std::ranges::transform(a.host, b.host, result.host.begin(), op);
  return result;
}

}  // namespace

Cuts along(std::size_t rank, std::size_t axis, const Cut& cut, const Cut& rest) {
  Cuts cuts(rank, rest);
  cuts[axis] = cut;
  return cuts;
}

Twin Twin::operator()(const Cuts& cuts) const {
  return {array(subscripts(cuts)), picked(host, positions(*this, cuts))};
}

void Twin::write(const Cuts& cuts, const Twin& part) {
  array.at(subscripts(cuts)) = part.array;
  for (std::size_t i = 0; const std::size_t at : positions(*this, cuts)) host[at] = part.host[i++];
}

void Twin::write(const Cuts& cuts, int number) {
  array.at(subscripts(cuts)) = number;
  for (const std::size_t at : positions(*this, cuts)) host[at] = number;
}

void Twin::take_away(const Cuts& cuts, const Twin& part) {
  array.at(subscripts(cuts)) -= part.array;
  for (std::size_t i = 0; const std::size_t at : positions(*this, cuts)) host[at] -= part.host[i++];
}

Twin twin(const Shape& shape, DType dtype, unsigned seed) {
  std::minstd_rand random(seed);
  const Values host =
      tabulate(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()),
               [&](int64_t) { return static_cast<double>(random() / 64 % 4); });
  return {from_host(host, shape, dtype), host};
}

Twin counted(const Shape& shape, DType dtype) { return {input(shape, dtype), {}}; }

Twin operator+(const Twin& a, const Twin& b) { return combined(a, b, std::plus()); }
Twin operator-(const Twin& a, const Twin& b) { return combined(a, b, std::minus()); }
Twin operator*(const Twin& a, const Twin& b) { return combined(a, b, std::multiplies()); }

Twin operator*(int factor, const Twin& a) {
  Twin result{factor * a.array, a.host};
  for (double& element : result.host) element *= factor;
  return result;
}

Twin roll(const Twin& a, const std::vector<int64_t>& shifts) {
  Places axes(shifts.size());
  std::iota(axes.begin(), axes.end(), 0);
  Twin result{sinter::roll(a.array, shifts, axes), {}};
  if (a.host.empty()) return result;
  std::vector<Places> places;
  for (const int64_t extent : a.array.shape()) {
    const int64_t shift = places.size() < shifts.size() ? shifts[places.size()] % extent : 0;
    for (int64_t& place : places.emplace_back(places_of(whole, extent)))
      place = (place - shift + extent) % extent;
  }
  result.host = picked(a.host, positions(a.array.shape(), places));
  return result;
}

Twin neighbours(const Twin& a) {
  const auto pair = [&](std::size_t axis) {
    return a(along(a.rank(), axis, lo, in)) + a(along(a.rank(), axis, hi, in));
  };
  Twin total = pair(0);
  for (std::size_t axis = 1; axis < a.rank(); ++axis) total = total + pair(axis);
  return total;
}

::testing::AssertionResult agrees(const Twin& a) { return matches(a.array, a.host); }

}  // namespace sinter::testing
