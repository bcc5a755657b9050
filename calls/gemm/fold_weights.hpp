#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// On the CPU, lets products read weights as they are stored, where they were to be widened or
/// scaled first: `w.astype(dtype)`, or for int8 also `w.astype(dtype) * scales`. Those then become
/// the third operand.
bool fold_weights(passes::Program& program, const Options& options,
                  const passes::Hardware& hardware);

/// Whether `fold_weights` will take over all the work on a factor that is one scaled int8 matrix.
bool is_scaled_int8_matrix(const passes::Program& program, ValueId factor);

}  // namespace sinter::calls
