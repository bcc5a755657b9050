#include "graph/assumptions.hpp"

#include <algorithm>

#include "graph/shapes.hpp"

namespace sinter::graph {
namespace {

using Term = Variation::Term;

}  // namespace

std::int64_t Offset::pinned() const {
  (*this - value_).ask(Question::is_zero);
  return value_;
}

void Offset::note(Question question, std::int64_t unit) const {
  const auto moves_by_units = [&](const Term& term) { return term.coefficient % unit == 0; };
  if (question >= Question::is_multiple && std::ranges::all_of(variation_->terms, moves_by_units))
    return;
  variation_->owner->asked_.insert({variation_, value_, question, unit});
}

std::int64_t Offset::change(std::span<const std::int64_t> variables) const {
  std::int64_t total = 0;
  for (const auto [variable, coefficient] : variation_->terms) {
    total += coefficient * (variables[variable] - variation_->owner->planned_[variable]);
  }
  return total;
}

const Variation* Offset::combined(const Variation* other, std::int64_t times) const {
  if (!variation_ && times == 1) return other;
  std::vector<Term> terms = variation_ ? variation_->terms : std::vector<Term>();
  for (const auto [variable, coefficient] : other->terms) {
    auto place = std::ranges::lower_bound(terms, variable, {}, &Term::variable);
    if (place == terms.end() || place->variable != variable) {
      place = terms.insert(place, {variable, 0});
    }
    place->coefficient += coefficient * times;
    if (place->coefficient == 0) terms.erase(place);
  }
  return other->owner->intern(std::move(terms));
}

Offset Offset::divided_by(std::int64_t divisor) const {
  if (!variation_) return floor_div(value_, divisor);
  std::vector<Term> whole;
  std::vector<Term> rest;
  for (const auto [variable, coefficient] : variation_->terms) {
    const bool divides = coefficient % divisor == 0;
    (divides ? whole : rest).push_back({variable, divides ? coefficient / divisor : coefficient});
  }
  Assumptions& owner = *variation_->owner;
  return {floor_div(Offset(value_, owner.intern(std::move(rest))).pinned(), divisor),
          owner.intern(std::move(whole))};
}

const Variation* Assumptions::intern(std::vector<Term> terms) {
  return terms.empty() ? nullptr : &*variations_.insert({this, std::move(terms)}).first;
}

Offset Assumptions::add_offset(std::int64_t value, bool can_vary) {
  planned_.push_back(value);
  return {value, can_vary ? intern({{planned_.size() - 1, 1}}) : nullptr};
}

bool Assumptions::hold_for(const Variables& variables) const {
  const auto still_equal = [&](const auto& pair) {
    return variables[pair.first] == variables[pair.second];
  };
  const auto answers_alike = [&](const Asked& asked) {
    const std::int64_t now = Offset(asked.value, asked.variation).at(variables.offsets);
    return Offset::answer(asked.question, now, asked.unit) ==
           Offset::answer(asked.question, asked.value, asked.unit);
  };
  return std::ranges::all_of(equal_numbers_, still_equal) &&
         (variables.offsets == planned_ || std::ranges::all_of(asked_, answers_alike));
}

}  // namespace sinter::graph
