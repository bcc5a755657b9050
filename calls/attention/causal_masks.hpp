#pragma once

#include <optional>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// A constant as a real number. The plan is not tied to it.
double real_number(const passes::Value& constant);

/// Ties the plan to the number that a constant now has.
void pin(const passes::Program& program, ValueId constant);

/// Whether a mask of `scores` is a formula of positions that equals `shown` for just the keys which
/// a causal query sees. If so, the plan is tied to the numbers in it.
bool is_causal(const passes::Program& program, ValueId mask, bool shown, const Shape& scores);

}  // namespace sinter::calls
