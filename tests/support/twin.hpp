// An array beside its elements on the host, so that a program that is written once runs both in
// Sinter and in plain loops.
#pragma once

#include "tests/support/samples.hpp"

namespace sinter::testing {

/// One place along an axis, or a range. Below zero they count from the end, which is a `stop` of 0.
struct Cut {
  Cut(std::int64_t place) : start(place) {}  // NOLINT(google-explicit-constructor)
  Cut(std::int64_t from, std::int64_t to) : start(from), stop(to) {}

  std::int64_t start;
  std::optional<std::int64_t> stop;
};

/// A cut for each of the leading axes.
using Cuts = std::vector<Cut>;

inline const Cut whole{0, 0}, in{1, -1}, lo{0, -2}, hi{2, 0}, head{0, -1}, tail{1, 0};

/// `cut` along `axis`, and `rest` along the others.
Cuts along(std::size_t rank, std::size_t axis, const Cut& cut, const Cut& rest = whole);

/// The host's arithmetic is exact, so elements must stay integers that the dtype holds.
struct Twin {
  Array array;
  Values host;  ///< Empty if the test only counts.

  std::size_t rank() const { return array.shape().size(); }
  Twin operator()(const Cuts& cuts) const;
  void write(const Cuts& cuts, const Twin& part);
  void write(const Cuts& cuts, int number);
  /// `at(cuts) -= part`
  void take_away(const Cuts& cuts, const Twin& part);
};

/// Evaluated pseudo-random integers from 0 to 3.
Twin twin(const Shape& shape, DType dtype = float32, unsigned seed = 1);

/// Evaluated zeros with no elements on the host, for tests that count rather than compare.
Twin counted(const Shape& shape, DType dtype = float32);

Twin operator+(const Twin& a, const Twin& b);
Twin operator-(const Twin& a, const Twin& b);
Twin operator*(const Twin& a, const Twin& b);
Twin operator*(int factor, const Twin& a);

/// A roll along the leading axes.
Twin roll(const Twin& a, const std::vector<std::int64_t>& shifts);

/// The sum of each inner point's two neighbours along every axis.
Twin neighbours(const Twin& a);

/// Whether the array has just the host's elements.
::testing::AssertionResult agrees(const Twin& a);

}  // namespace sinter::testing
