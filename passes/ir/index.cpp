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
  if (a.quotient->divisor != b.quotient->divisor)
    return a.quotient->divisor <=> b.quotient->divisor;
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

Index Index::substitute(std::span<const Index> values) const {
  Index result = constant_;
  for (const Term& term : terms_) {
    if (term.quotient) {
      result +=
          term.quotient->numerator.substitute(values) / term.quotient->divisor * term.coefficient;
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
  if (const Index::Term& only = rest.terms_[0];
      rest.terms_.size() == 1 && only.quotient && only.coefficient == 1) {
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
