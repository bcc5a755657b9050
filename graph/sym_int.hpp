// Offsets that may differ each time a plan runs. The passes work with the values at hand, and each
// question that they ask about one is noted, so the plan suits any values that answer alike.
#pragma once

#include <compare>
#include <cstdint>
#include <span>

namespace sinter::graph {

class Guards;
struct Variation;

/// An integer that is a constant plus multiples of a program's variable offsets, and of quotients.
class SymInt {
 public:
  constexpr SymInt(std::int64_t value = 0) : value_(value) {}

  /// The value for one run's variables.
  std::int64_t at(std::span<const std::int64_t> variables) const {
    return variation_ ? value_ + change(variables) : value_;
  }

  /// The value at hand. Nothing is noted, so a plan's correctness must not rest on it.
  std::int64_t planned() const { return value_; }
  bool varies() const { return variation_ != nullptr; }

  /// The value at hand, which the plan is then tied to.
  std::int64_t pinned() const;

  bool is_multiple_of(std::int64_t unit) const { return ask(Question::is_multiple, unit) != 0; }
  /// The remainder, in `[0, unit)`.
  std::int64_t residue(std::int64_t unit) const { return ask(Question::residue, unit); }

  friend bool operator==(SymInt a, SymInt b) { return (a - b).ask(Question::is_zero) != 0; }
  friend bool operator<(SymInt a, SymInt b) { return (a - b).ask(Question::is_negative) != 0; }
  friend bool operator>=(SymInt a, SymInt b) { return !(a < b); }

  /// An order for containers. Only whether the two are equal is noted.
  friend std::strong_ordering any_order(SymInt a, SymInt b) {
    return a == b ? std::strong_ordering::equal : a.value_ <=> b.value_;
  }

  friend SymInt operator+(SymInt a, SymInt b) { return a.plus(b, 1); }
  friend SymInt operator-(SymInt a, SymInt b) { return a.plus(b, -1); }
  friend SymInt operator*(SymInt a, std::int64_t factor) { return SymInt().plus(a, factor); }
  /// Floored division by a positive constant.
  friend SymInt operator/(SymInt a, std::int64_t divisor) { return a.divided_by(divisor); }

 private:
  friend class Guards;
  enum class Question : std::uint8_t { is_zero, is_negative, is_multiple, residue };

  SymInt(std::int64_t value, const Variation* variation) : value_(value), variation_(variation) {}

  static std::int64_t answer(Question question, std::int64_t value, std::int64_t unit) {
    switch (question) {
      case Question::is_zero: return value == 0;
      case Question::is_negative: return value < 0;
      case Question::is_multiple: return value % unit == 0;
      case Question::residue: break;
    }
    return (value % unit + unit) % unit;
  }

  std::int64_t ask(Question question, std::int64_t unit = 1) const {
    if (variation_) note(question, unit);
    return answer(question, value_, unit);
  }

  SymInt plus(SymInt other, std::int64_t times) const {
    return {value_ + other.value_ * times,
            other.variation_ ? combined(other.variation_, times) : variation_};
  }

  void note(Question question, std::int64_t unit) const;
  std::int64_t change(std::span<const std::int64_t> variables) const;
  const Variation* combined(const Variation* other, std::int64_t times) const;
  SymInt divided_by(std::int64_t divisor) const;

  std::int64_t value_;
  const Variation* variation_ = nullptr;  // Owned by the plan's `Guards`.
};

}  // namespace sinter::graph
