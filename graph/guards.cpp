#include "graph/guards.hpp"

#include <algorithm>

#include "graph/base/shapes.hpp"

namespace sinter::graph {
namespace {

using Term = Variation::Term;

// Each slice of a slice adds a term to an offset, so following them all would be quadratic.
constexpr std::size_t most_terms = 32;

// A collision can only hide that two values differ, and so make a plan that is not needed.
std::uint64_t hash(const VariableList& list, const Variables& variables) {
  std::uint64_t seed = 0;
  const auto mix = [&](std::uint64_t word) {
    seed = (seed ^ word) * 0x9e3779b97f4a7c15;
    seed ^= seed >> 32;
  };
  for (const auto& variable : list) {
    if (const auto* offset = std::get_if<SymInt>(&variable)) {
      mix(static_cast<std::uint64_t>(offset->at(variables.offsets)));
    } else {
      std::ranges::for_each(variables[std::get<NumberId>(variable)].bits, mix);
    }
  }
  return seed;
}

std::size_t count_distinct(const std::vector<VariableList>& lists, const Variables& variables) {
  if (lists.size() == 2) return hash(lists[0], variables) == hash(lists[1], variables) ? 1 : 2;
  std::vector<std::uint64_t> hashes;
  hashes.reserve(lists.size());
  for (const VariableList& list : lists) hashes.push_back(hash(list, variables));
  std::ranges::sort(hashes);
  return hashes.size() - std::ranges::unique(hashes).size();
}

}  // namespace

std::int64_t SymInt::pinned() const {
  (*this - value_).ask(Question::is_zero);
  return value_;
}

void SymInt::note(Question question, std::int64_t unit) const {
  const auto moves_by_units = [&](const Term& term) { return term.coefficient % unit == 0; };
  if (question >= Question::is_multiple && std::ranges::all_of(variation_->terms, moves_by_units))
    return;
  variation_->owner->asked_.insert({variation_, value_, question, unit});
}

std::int64_t SymInt::change(std::span<const std::int64_t> variables) const {
  std::int64_t total = 0;
  for (const auto [factor, coefficient] : variation_->terms) {
    const auto& [planned, variable, numerator, divisor] = variation_->owner->factors_[factor];
    const std::int64_t now =
        divisor == 0 ? variables[variable] : floor_div(numerator.at(variables), divisor);
    total += coefficient * (now - planned);
  }
  return total;
}

const Variation* SymInt::combined(const Variation* other, std::int64_t times) const {
  if (!variation_ && times == 1) return other;
  std::vector<Term> terms = variation_ ? variation_->terms : std::vector<Term>();
  for (const auto [factor, coefficient] : other->terms) {
    auto place = std::ranges::lower_bound(terms, factor, {}, &Term::factor);
    if (place == terms.end() || place->factor != factor) place = terms.insert(place, {factor, 0});
    place->coefficient += coefficient * times;
    if (place->coefficient == 0) terms.erase(place);
  }
  const Variation* sum = other->owner->intern(std::move(terms));
  if (!sum || sum->terms.size() <= most_terms) return sum;
  SymInt(0, sum).pinned();
  return nullptr;
}

// Multiples of the divisor come out whole.
SymInt SymInt::divided_by(std::int64_t divisor) const {
  if (!variation_) return floor_div(value_, divisor);
  std::vector<Term> whole;
  std::vector<Term> rest;
  for (const auto [factor, coefficient] : variation_->terms) {
    const bool divides = coefficient % divisor == 0;
    (divides ? whole : rest).push_back({factor, divides ? coefficient / divisor : coefficient});
  }
  Guards& owner = *variation_->owner;
  return SymInt(0, owner.intern(std::move(whole))) +
         owner.quotient({value_, owner.intern(std::move(rest))}, divisor);
}

const Variation* Guards::intern(std::vector<Term> terms) {
  return terms.empty() ? nullptr : &*variations_.insert({this, std::move(terms)}).first;
}

SymInt Guards::add_factor(const Factor& factor) {
  factors_.push_back(factor);
  return {factor.planned, intern({{factors_.size() - 1, 1}})};
}

SymInt Guards::quotient(SymInt numerator, std::int64_t divisor) {
  const std::int64_t planned = floor_div(numerator.value_, divisor);
  if (!numerator.varies()) return planned;
  const auto [known, is_new] =
      quotients_.try_emplace({numerator.variation_, numerator.value_, divisor});
  if (is_new)
    known->second = add_factor({.planned = planned, .numerator = numerator, .divisor = divisor});
  return known->second;
}

NumberId Guards::add_number(const Literal& value) {
  planned_.numbers.push_back(value);
  return static_cast<NumberId>(planned_.numbers.size() - 1);
}

SymInt Guards::add_offset(std::int64_t value, bool can_vary) {
  planned_.offsets.push_back(value);
  return can_vary ? add_factor({.planned = value, .variable = planned_.offsets.size() - 1}) : value;
}

bool Guards::ask(NumberId id, const BitPattern& pattern) {
  asked_numbers_.emplace_back(id, pattern);
  return pattern.matches(planned_[id]);
}

void Guards::assume_distinct(std::vector<VariableList> lists) {
  const std::size_t count = count_distinct(lists, planned_);
  distinct_.emplace_back(std::move(lists), count);
}

bool Guards::hold_for(const Variables& variables) const {
  const auto answers_alike = [&](const Asked& asked) {
    const std::int64_t now = SymInt(asked.value, asked.variation).at(variables.offsets);
    return SymInt::answer(asked.question, now, asked.unit) ==
           SymInt::answer(asked.question, asked.value, asked.unit);
  };
  const auto still_equal = [&](const auto& pair) {
    return variables[pair.first] == variables[pair.second];
  };
  const auto matches_alike = [&](const auto& asked) {
    const auto& [id, pattern] = asked;
    return pattern.matches(variables[id]) == pattern.matches(planned_[id]);
  };
  const auto still_distinct = [&](const auto& lists) {
    return count_distinct(lists.first, variables) == lists.second;
  };

  const bool same_offsets = has_offsets(variables.offsets);
  if (same_offsets && variables.numbers == planned_.numbers) return true;
  return (same_offsets || std::ranges::all_of(asked_, answers_alike)) &&
         std::ranges::all_of(equal_numbers_, still_equal) &&
         std::ranges::all_of(asked_numbers_, matches_alike) &&
         std::ranges::all_of(distinct_, still_distinct);
}

}  // namespace sinter::graph
