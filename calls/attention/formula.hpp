// Reading attention that is written by hand: `matmul(softmax(mask(matmul(q, kᵀ) * scale)), v)`.
#pragma once

#include <optional>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// The parts of one such formula in a program.
struct Formula {
  /// Keys are seen where `flags` equals `shown`.
  struct Condition {
    ValueId flags;
    bool shown;
  };

  ValueId first_product = {};
  Shape scores = {};  ///< At the softmax.
  double scale = 1;
  std::optional<ValueId> addend = {};
  std::vector<Condition> conditions = {};
  std::vector<ValueId> numbers = {};  ///< The constants that the reading rests on.
  std::string obstacle = {};  ///< Why it cannot be one call, in words that can follow "because".
};

/// The formula that ends in the value `last`, if that is a product of a softmax of a product.
std::optional<Formula> read_formula(const passes::Program& program,
                                    const passes::PerValue<int>& uses, ValueId last);

/// Whether a view has the elements of its operand, in their order.
bool keeps_order(const passes::Program& program, const passes::Value& view);

}  // namespace sinter::calls
