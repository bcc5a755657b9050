#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "graph/literal.hpp"
#include "graph/offset.hpp"

namespace sinter::graph {

/// Which of a program's numbers.
enum class NumberId : std::uint32_t {};

/// All that may differ between two programs that share a plan, but for their buffers.
struct Variables {
  std::vector<Literal> numbers;
  std::vector<std::int64_t> offsets;

  const Literal& operator[](NumberId id) const { return numbers[static_cast<std::size_t>(id)]; }
};

/// How an `Offset` changes with the variables.
struct Variation {
  struct Term {
    std::size_t variable;
    std::int64_t coefficient;
    friend auto operator<=>(const Term&, const Term&) = default;
  };

  Assumptions* owner;
  std::vector<Term> terms;  ///< By variable, and with no coefficient of zero.

  friend bool operator<(const Variation& a, const Variation& b) { return a.terms < b.terms; }
};

/// What a plan takes for granted about its program's variables. It must outlive the plan.
class Assumptions {
 public:
  Assumptions() = default;
  Assumptions(const Assumptions&) = delete;
  Assumptions& operator=(const Assumptions&) = delete;

  /// The next of the variable offsets. One that the program's structure fixes need not be followed.
  Offset add_offset(std::int64_t value, bool can_vary);

  void assume_equal(NumberId a, NumberId b) { equal_numbers_.emplace_back(a, b); }

  /// Whether the plan is right for `variables` too.
  bool hold_for(const Variables& variables) const;

 private:
  friend class Offset;

  struct Asked {
    const Variation* variation;
    std::int64_t value;
    Offset::Question question;
    std::int64_t unit;
    friend auto operator<=>(const Asked&, const Asked&) = default;
  };

  const Variation* intern(std::vector<Variation::Term> terms);

  std::vector<std::int64_t> planned_;
  std::set<Variation> variations_;
  std::set<Asked> asked_;
  std::vector<std::pair<NumberId, NumberId>> equal_numbers_;
};

}  // namespace sinter::graph
