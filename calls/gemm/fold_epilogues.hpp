#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// On a GPU, makes a scaling, added arrays and an activation part of the matrix product that they
/// follow, where nothing else needs the values on the way. Returns whether it found any.
bool fold_epilogues(passes::Program& program, const Options& options,
                    const passes::Hardware& hardware);

}  // namespace sinter::calls
