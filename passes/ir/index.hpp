#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/sym_int.hpp"

namespace sinter::passes {

using graph::SymInt;

/// The integers from `low` to `high`, both included.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

/// Variables below this are axes. The rest stand for indices that a kernel computes or loads.
inline constexpr std::size_t first_runtime_variable = 1024;

/// An integer function of a kernel's axes, in a canonical form: a constant plus multiples of
/// variables and of floored quotients. A remainder is written `x - c * (x / c)`, so taking an index
/// apart and putting it together again cancels without any rule for it.
class Index {
 public:
  struct Quotient;

  /// `coefficient` times a quotient if there is one, else times a variable in `[0, extent)`.
  struct Term {
    std::int64_t coefficient = 1;
    std::size_t variable = 0;
    std::int64_t extent = 0;
    std::shared_ptr<const Quotient> quotient = {};

    bool is_axis() const { return !quotient && variable < first_runtime_variable; }
  };

  Index(std::int64_t constant = 0) : constant_(constant) {}
  Index(SymInt constant) : constant_(constant) {}

  /// A variable that runs over `[0, extent)`; simply 0 if that is its only value.
  static Index variable(std::size_t id, std::int64_t extent);

  SymInt constant() const { return constant_; }
  const std::vector<Term>& terms() const { return terms_; }

  /// Whether its terms are all axes.
  bool is_affine() const;
  /// Whether it is affine but for the carries of rolls, which are of affine indices.
  bool is_shallow() const;

  /// Bounds on what the terms add to the constant, though they may not be reached.
  Range reach() const;

  /// Whether it is sure to be in `[0, extent)`, or sure not to be. The plan is tied to the answer.
  std::optional<bool> is_within(SymInt extent) const;

  /// This index, which is in `[0, extent)`, moved by `shift` and wrapped round into that range.
  Index rolled(SymInt shift, std::int64_t extent) const;

  /// This index with each axis `i` replaced by `values[i]`.
  Index substitute(std::span<const Index> values) const;

  /// Calls `visit` with every term that is an axis, those inside quotients included.
  template <class Visit>
  void for_each_axis(Visit&& visit) const;

  Index& operator+=(const Index& other);
  friend Index operator+(Index a, const Index& b) { return a += b; }
  friend Index operator*(Index a, std::int64_t factor);
  /// Floored division by a positive constant.
  friend Index operator/(const Index& a, std::int64_t divisor);

  friend std::strong_ordering operator<=>(const Index& a, const Index& b);
  friend bool operator==(const Index& a, const Index& b) { return std::is_eq(a <=> b); }

 private:
  void add(const Term& term);
  Index carry(std::int64_t extent) const;

  SymInt constant_;
  std::vector<Term> terms_;  // Sorted, distinct, and with no coefficient of zero.
};

struct Index::Quotient {
  Index numerator;  ///< Unless it is a carry, its constant is in `[0, divisor)` and never varies.
  std::int64_t divisor;
  Range range;
  bool is_carry = false;  ///< It is 0 or 1, and so takes only a comparison.
};

template <class Visit>
void Index::for_each_axis(Visit&& visit) const {
  for (const Term& term : terms_) {
    if (term.quotient) {
      term.quotient->numerator.for_each_axis(visit);
    } else if (term.is_axis()) {
      visit(term);
    }
  }
}

}  // namespace sinter::passes
