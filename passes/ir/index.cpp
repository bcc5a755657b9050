#include "passes/ir/index.hpp"

#include <algorithm>

#include "graph/base/shapes.hpp"

namespace sinter::passes {
namespace {

using graph::floor_div;

// Orders what two terms multiply: variables by number, and then quotients.
std::strong_ordering compare_factors(const Index::Term& a, const Index::Term& b) {
  if (a.quotient == b.quotient) return a.variable <=> b.variable;
  if (!a.quotient || !b.quotient) return (a.quotient != nullptr) <=> (b.quotient != nullptr);
  const auto kind = [](const Index::Quotient& any) { return std::pair(any.divisor, any.is_carry); };
  if (kind(*a.quotient) != kind(*b.quotient)) return kind(*a.quotient) <=> kind(*b.quotient);
  return a.quotient->numerator <=> b.quotient->numerator;
}

}  // namespace

Index Index::variable(std::size_t id, std::int64_t extent) {
  Index index;
  if (extent > 1) index.terms_.push_back({.variable = id, .extent = extent});
  return index;
}

Range Index::reach() const {
  Range total;
  for (const Term& term : terms_) {
    const Range factor = term.quotient ? term.quotient->range : Range{0, term.extent - 1};
    total.low += term.coefficient * (term.coefficient > 0 ? factor.low : factor.high);
    total.high += term.coefficient * (term.coefficient > 0 ? factor.high : factor.low);
  }
  return total;
}

bool Index::is_affine() const { return std::ranges::all_of(terms_, &Term::is_axis); }

bool Index::is_shallow() const {
  return std::ranges::all_of(terms_, [](const Term& term) {
    return term.quotient ? term.quotient->is_carry && term.quotient->numerator.is_affine()
                         : term.is_axis();
  });
}

std::optional<bool> Index::is_within(SymInt extent) const {
  const auto [low, high] = reach();
  if (high - low < extent && constant_ + low >= 0 && constant_ + high < extent) return true;
  if (constant_ + high < 0 || constant_ + low >= extent) return false;
  return std::nullopt;
}

// The quotient of an index that is in `[0, 2 * extent)`.
Index Index::carry(std::int64_t extent) const {
  if (const std::optional<bool> within = is_within(extent)) return *within ? 0 : 1;
  Index result;
  result.add({.quotient = std::make_shared<const Quotient>(Quotient{*this, extent, {0, 1}, true})});
  return result;
}

Index Index::rolled(SymInt shift, std::int64_t extent) const {
  const auto reduced = [&](SymInt any) { return any - any / extent * extent; };
  // Whole turns make no difference, so dropping them gives rolls of rolls the form of one.
  Index moved = *this;
  std::erase_if(moved.terms_, [&](const Term& term) { return term.coefficient % extent == 0; });
  if (const auto [low, high] = moved.reach(); high - low < extent) {
    moved.constant_ = reduced(constant_ + shift + low) - low;
  } else {
    moved = *this + reduced(shift);
  }
  return moved + moved.carry(extent) * -extent;
}

Index Index::substitute(std::span<const Index> values) const {
  Index result = constant_;
  for (const Term& term : terms_) {
    if (term.quotient) {
      const auto& [numerator, divisor, range, is_carry] = *term.quotient;
      const Index above = numerator.substitute(values);
      result += (is_carry ? above.carry(divisor) : above / divisor) * term.coefficient;
    } else if (term.is_axis()) {
      result += values[term.variable] * term.coefficient;
    } else {
      result.add(term);
    }
  }
  return result;
}

void Index::add(const Term& term) {
  const auto place = std::ranges::partition_point(
      terms_, [&](const Term& other) { return std::is_lt(compare_factors(other, term)); });
  if (place == terms_.end() || std::is_neq(compare_factors(*place, term))) {
    terms_.insert(place, term);
    return;
  }
  place->coefficient += term.coefficient;
  if (place->coefficient == 0) terms_.erase(place);
}

Index& Index::operator+=(const Index& other) {
  constant_ = constant_ + other.constant_;
  for (const Term& term : other.terms_) add(term);
  return *this;
}

Index operator*(Index a, std::int64_t factor) {
  if (factor == 0) return 0;
  a.constant_ = a.constant_ * factor;
  for (Index::Term& term : a.terms_) term.coefficient *= factor;
  return a;
}

Index operator/(const Index& a, std::int64_t divisor) {
  // Multiples of the divisor come out whole, and only the rest needs dividing.
  Index whole = a.constant_ / divisor;
  const std::int64_t left_over = (a.constant_ - whole.constant_ * divisor).pinned();
  Index rest = left_over;
  for (Index::Term term : a.terms_) {
    const bool divides = term.coefficient % divisor == 0;
    if (divides) term.coefficient /= divisor;
    (divides ? whole : rest).terms_.push_back(std::move(term));
  }

  const auto [low, high] = rest.reach();
  const Range range{floor_div(left_over + low, divisor), floor_div(left_over + high, divisor)};
  if (range.low == range.high) return whole + range.low;
  if (const Index::Term& only = rest.terms_[0]; rest.terms_.size() == 1 && only.quotient &&
                                                !only.quotient->is_carry && only.coefficient == 1) {
    const auto& inner = *only.quotient;
    return whole + (inner.numerator + left_over * inner.divisor) / (inner.divisor * divisor);
  }
  whole.add({.quotient = std::make_shared<const Index::Quotient>(
                 Index::Quotient{std::move(rest), divisor, range})});
  return whole;
}

std::strong_ordering operator<=>(const Index& a, const Index& b) {
  const std::strong_ordering by_terms = std::lexicographical_compare_three_way(
      a.terms_.begin(), a.terms_.end(), b.terms_.begin(), b.terms_.end(),
      [](const Index::Term& x, const Index::Term& y) {
        return x.coefficient != y.coefficient ? x.coefficient <=> y.coefficient
                                              : compare_factors(x, y);
      });
  return std::is_neq(by_terms) ? by_terms : any_order(a.constant_, b.constant_);
}

}  // namespace sinter::passes
