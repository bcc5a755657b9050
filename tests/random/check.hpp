// Runs programs on the default device, and holds their results against the naive evaluator's.
#pragma once

#include <optional>

#include "tests/random/program.hpp"

namespace sinter::programs {

/// How much was checked. A complex element counts as two numbers.
struct Tally {
  /// How a number that is read is compared.
  enum Strictness : std::uint8_t {
    exactly,         ///< With the naive evaluator's one value.
    within_bound,    ///< With a range no wider than 1/16 of its magnitude, or of 1.
    fused_with_not,  ///< The range is wider, but fused and unfused must agree bit for bit.
    not_at_all,      ///< The range is wider, and rounding may depend on the plan.
  };

  std::size_t programs = 0, replays = 0, arrays = 0;
  std::size_t refused = 0;                  ///< The programs that the emulator could not finish.
  std::size_t differentiated = 0;           ///< Those whose derivatives were compared.
  std::array<std::size_t, 4> numbers = {};  ///< By strictness.
  std::array<double, 4> array_shares = {};  ///< The same, with each array weighing 1 in all.
  std::map<std::string_view, std::size_t> statements;  ///< By kind, in first replays.
  std::map<DType, std::size_t> dtypes;                 ///< Of the arrays read.
  std::map<std::string, std::size_t> loops;            ///< By "fused", or the reason why not.
};

/// The tally as a few lines of text.
std::string summary(const Tally& tally);

/// What went wrong, and where.
struct Failure {
  std::string description;
  bool is_exception = false;
};

/// The elements of an array, exactly.
naive::Tensor tensor_in(const Array& array);

/// Runs each replay fused and, if the program asks, unfused. Gives the first wrong result or
/// exception, if there is one.
std::optional<Failure> check(const Program& program, Tally& tally);

}  // namespace sinter::programs
