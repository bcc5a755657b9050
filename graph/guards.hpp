#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <variant>
#include <vector>

#include "graph/base/literal.hpp"
#include "graph/sym_int.hpp"

namespace sinter::graph {

/// Which of a program's numbers.
enum class NumberId : std::uint32_t {};

/// All that may differ between two programs that share a plan, but for their buffers.
struct Variables {
  std::vector<Literal> numbers;
  std::vector<std::int64_t> offsets;

  const Literal& operator[](NumberId id) const { return numbers[static_cast<std::size_t>(id)]; }
};

/// The variables that one value is made with.
using VariableList = std::vector<std::variant<NumberId, SymInt>>;

/// How a `SymInt` changes with the variables.
struct Variation {
  struct Term {
    std::size_t factor;  ///< One of the owner's.
    std::int64_t coefficient;
    friend auto operator<=>(const Term&, const Term&) = default;
  };

  Guards* owner;
  std::vector<Term> terms;  ///< By factor, and with no coefficient of zero.

  friend bool operator<(const Variation& a, const Variation& b) { return a.terms < b.terms; }
};

/// What a plan takes for granted about its program's variables. It must outlive the plan.
class Guards {
 public:
  /// For a program whose structure already has so many plans, none of which suits its variables.
  explicit Guards(std::size_t earlier_plans = 0) : earlier_plans_(earlier_plans) {}
  Guards(const Guards&) = delete;
  Guards& operator=(const Guards&) = delete;

  std::size_t earlier_plans() const { return earlier_plans_; }

  /// The next of the variables. An offset that the program's structure fixes need not be followed.
  NumberId add_number(const Literal& value);
  SymInt add_offset(std::int64_t value, bool can_vary);

  void assume_equal(NumberId a, NumberId b) { equal_numbers_.emplace_back(a, b); }
  /// Whether a number is now as `pattern` has it. The plan is tied to the answer.
  bool ask(NumberId id, const BitPattern& pattern);
  /// Assumes that no more of the lists come to be equal than are now.
  void assume_distinct(std::vector<VariableList> lists);

  /// Whether `offsets` are the very ones that were planned with.
  bool has_offsets(const std::vector<std::int64_t>& offsets) const {
    return offsets == planned_.offsets;
  }

  /// Whether the plan is the one for `variables` too.
  bool hold_for(const Variables& variables) const;

 private:
  friend class SymInt;

  // A variable offset, or the floored quotient of a `SymInt`.
  struct Factor {
    std::int64_t planned;
    std::size_t variable = 0;
    SymInt numerator = 0;
    std::int64_t divisor = 0;
  };

  struct Asked {
    const Variation* variation;
    std::int64_t value;
    SymInt::Question question;
    std::int64_t unit;
    friend auto operator<=>(const Asked&, const Asked&) = default;
  };

  const Variation* intern(std::vector<Variation::Term> terms);
  SymInt add_factor(const Factor& factor);
  SymInt quotient(SymInt numerator, std::int64_t divisor);

  std::size_t earlier_plans_;
  Variables planned_;
  std::vector<Factor> factors_;
  std::set<Variation> variations_;
  std::map<std::tuple<const Variation*, std::int64_t, std::int64_t>, SymInt> quotients_;
  std::set<Asked> asked_;
  std::vector<std::pair<NumberId, NumberId>> equal_numbers_;
  std::vector<std::pair<NumberId, BitPattern>> asked_numbers_;
  std::vector<std::pair<std::vector<VariableList>, std::size_t>> distinct_;  // And how many differ.
};

}  // namespace sinter::graph
